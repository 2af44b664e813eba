import assert from "node:assert/strict";
import { cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import {
  APPLY,
  FIXTURES,
  installPlugin,
  PLATFORM,
  PROJECT,
  pulumiSandbox,
  servePlugin,
  storedOutputs,
  takeCalls,
  writeProgram,
} from "../support/pulumi.ts";

/** As generated SDKs do it, which alone can name checksums. */
const REGISTER_PACKAGE = `
const { RegisterPackageRequest, Parameterization } = require("@pulumi/pulumi/proto/resource_pb");
const registerPackage = ({ name, version, url = "", checksums = {}, parameter }) => new Promise((resolve, reject) => {
  const request = new RegisterPackageRequest().setName(name).setVersion(version).setDownloadUrl(url);
  for (const [platform, sum] of Object.entries(checksums)) request.getChecksumsMap().set(platform, Buffer.from(sum, "hex"));
  if (parameter) request.setParameterization(new Parameterization().setName(parameter.name).setVersion("3.0.0").setValue(Buffer.from(parameter.value)));
  pulumi.runtime.getMonitor().registerPackage(request, (error, answer) => (error ? reject(error) : resolve(answer.getRef())));
});
const packaged = (type, name, inputs, ref) => new pulumi.CustomResource(type, name, inputs, {}, false, ref);
`;

test("two versions of a plugin run side by side, one of them downloaded and held to its checksum", async (t) => {
  const box = await pulumiSandbox(t);
  installPlugin(box, "1.0.0");
  const { url, checksum, requests } = await servePlugin(t, box, "2.0.0");
  const write = (sum: string) =>
    writeProgram(
      box,
      `${REGISTER_PACKAGE}
      const newer = registerPackage({ name: "cloud", version: "2.0.0", url: "${url}/\${VERSION}/", checksums: { "${PLATFORM}": "${sum}" } });
      exports.a = thing("a", {}, { version: "1.0.0" }).version;
      exports.b = thing("b", {}, { version: "1.0.0" }).version;
      exports.c = packaged("cloud:index:Thing", "c", { version: undefined }, newer).version;
      exports.described = pulumi.runtime.invoke("cloud:index:describe", {}, {}, newer);
      exports.caught = pulumi.runtime.invoke("cloud:index:nothing", {}, { version: "1.0.0" }).catch((error) => error.message);`,
    );

  write("0".repeat(64));
  const refused = await box.tufa(APPLY, { status: 1 });
  assert.match(refused.stderr, /Plugin does not match its checksum/);
  assert.deepEqual(readdirSync(box.path(".terraform/pulumi-plugins")), []);
  assert.deepEqual(takeCalls(box), []);

  write(checksum);
  await box.tufa(APPLY);
  const oncePerRun = ["1.0.0", "1.0.0", "2.0.0", "2.0.0"].map((version) => `configure ${version} home`);
  assert.deepEqual(takeCalls(box, /^configure/).sort(), oncePerRun);
  const { caught, ...outputs } = storedOutputs(box);
  assert.deepEqual(outputs, { a: "1.0.0", b: "1.0.0", c: "2.0.0", described: { region: "home", version: "2.0.0" } });
  assert.match(String(caught), /no function cloud:index:nothing/);

  rmSync(box.path(".terraform"), { recursive: true });
  writeProgram(box, "");
  await box.tufa(["init"]);
  assert.deepEqual(requests, Array(3).fill(`/2.0.0/pulumi-resource-cloud-v2.0.0-${PLATFORM}.tar.gz`));
  await box.tufa(["destroy", "-auto-approve"]);
  assert.deepEqual(readdirSync(box.path("cloud/home")), []);
});

test("a download without checksums is held to the one that the state has recorded", async (t) => {
  const box = await pulumiSandbox(t);
  const { url, alter } = await servePlugin(t, box, "2.0.0");
  writeProgram(box, `thing("a", {}, { version: "2.0.0", pluginDownloadURL: "${url}" });`);
  await box.tufa(APPLY);
  rmSync(box.path(".terraform"), { recursive: true });
  alter();
  for (const args of [["init"], ["plan", "-destroy"]]) {
    const { stderr } = await box.tufa([...args, "-no-color"], { status: 1 });
    assert.match(stderr, /does not match its checksum.*recorded\s+in\s+the\s+state/s);
  }
});

test("each parameterization gets a process of its own, from an executable or a plugin in Node", async (t) => {
  const box = await pulumiSandbox(t, {
    "Pulumi.yaml": `${PROJECT}plugins:\n  providers:\n    - { name: greeter, path: ./greeter }\n`,
  });
  installPlugin(box);
  cpSync(path.join(FIXTURES, "node-plugin"), box.path("greeter"), { recursive: true });
  writeProgram(
    box,
    `${REGISTER_PACKAGE}
    const sky = (value) => registerPackage({ name: "cloud", version: "1.0.0", parameter: { name: "sky", value } });
    const french = registerPackage({ name: "greeter", version: "0.1.0", parameter: { name: "french", value: "salut" } });
    exports.day = packaged("sky:index:Thing", "day", { parameter: undefined }, sky("blue")).parameter;
    exports.night = packaged("sky:index:Thing", "night", { parameter: undefined }, sky("black")).parameter;
    exports.text = packaged("french:index:Greeting", "g", { name: "Zoe\\u0308", text: undefined }, french).text.apply(escape);`,
  );
  await box.tufa(APPLY);
  assert.deepEqual(storedOutputs(box), { day: "blue", night: "black", text: "salut%2C%20Zoe%u0308" });
});

test("an object that a new provider configuration cannot reach is deleted through the old one, whose secrets are encrypted", async (t) => {
  const box = await pulumiSandbox(t);
  box.env.PULUMI_CONFIG_PASSPHRASE = "open sesame";
  installPlugin(box);
  const apply = (region: string) => {
    writeProgram(
      box,
      `thing("a", {}, { provider: new pulumi.ProviderResource("cloud", "far", { region: pulumi.secret("${region}") }) });`,
    );
    return box.tufa(APPLY);
  };
  await apply("east");
  const { stdout, stderr } = await apply("west");
  assert.match(stdout + stderr, /Replaced along with its provider/);
  assert.deepEqual([readdirSync(box.path("cloud/east")).length, readdirSync(box.path("cloud/west")).length], [0, 1]);
  const [{ instances }] = JSON.parse(box.read("terraform.tfstate")).resources;
  assert.doesNotMatch(box.read("terraform.tfstate") + atob(instances[0].private), /"west"/);
});

test("a project in Pulumi.yml refuses to store a provider's secret until the state is encrypted", async (t) => {
  const box = await pulumiSandbox(t, { "Pulumi.default.yml": "config:\n  shop:region: east\n" });
  renameSync(box.path("Pulumi.yaml"), box.path("Pulumi.yml"));
  installPlugin(box);
  const settings = `{ region: new pulumi.Config().requireSecret("region") }`;
  writeProgram(box, `thing("a", {}, { provider: new pulumi.ProviderResource("cloud", "far", ${settings}) });`);
  const encrypting = (target: string) => `key_provider "pbkdf2" "k" { passphrase = "a long enough passphrase" }
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
${target} { method = method.aes_gcm.m }`;

  box.env.TF_ENCRYPTION = encrypting("plan");
  assert.match((await box.tufa(APPLY, { status: 1 })).stderr, /Passphrase required.*cloud_index_Thing\.a/s);
  assert.deepEqual(takeCalls(box), []);
  box.env.TF_ENCRYPTION = encrypting("state");
  await box.tufa(APPLY);
  assert.equal(readdirSync(box.path("cloud/east")).length, 1);
});

test("a create that is cancelled after its object exists is recorded, and finished by an update", async (t) => {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  writeProgram(box, `thing("b", { uses: thing("a", { hangs: true }).id });`);
  const running = box.start("tufa", [...APPLY, "-show-sensitive"]);
  await running.waitFor(/waiting to be cancelled/);
  running.child.kill("SIGINT");
  const { status, stderr } = await running.result;
  assert.equal(status, 1);
  assert.match(stderr, /never became healthy/);
  assert.deepEqual(takeCalls(box), ["create a"]);

  await box.tufa(APPLY);
  assert.deepEqual(takeCalls(box), ["update a", "create b"]);
});

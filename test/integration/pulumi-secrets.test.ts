import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { APPLY, FIXTURES, installPlugin, PROJECT, pulumiSandbox, takeCalls, writeProgram } from "../support/pulumi.ts";

const env = { PULUMI_CONFIG_PASSPHRASE: "open sesame" };

/** With what it holds in base64. */
const everythingIn = (text: string) =>
  text + Array.from(text.matchAll(/"private":"([^"]+)"/g), ([, data = ""]) => atob(data)).join();

test("a state with clear secrets opens, is sealed with its backup at the next write, and can be handed back", async (t) => {
  const box = await pulumiSandbox(t);
  cpSync(path.join(FIXTURES, "clear-secrets"), box.dir, { recursive: true });
  installPlugin(box);
  assert.equal((await box.tufa(["output", "-raw", "token"])).stdout, "canary-exported");
  assert.match((await box.tufa(["plan", "-target=other.thing"], { status: 1 })).stderr, /Passphrase required/);

  assert.match((await box.tufa(["plan", "-out=saved"], { env })).stdout, /No changes/);
  assert.doesNotMatch(gunzipSync(readFileSync(box.path("saved"))).toString(), /canary|priorState/);
  await box.tufa(["apply", "saved"], { env });
  assert.doesNotMatch(everythingIn(box.read("terraform.tfstate") + box.read("terraform.tfstate.backup")), /canary/);
  assert.equal((await box.tufa(["output", "-raw", "token"], { env })).stdout, "canary-exported");
  assert.equal((await box.tufa(["output", "-raw", "plain"])).stdout, "open");
  assert.match((await box.tufa(["output", "-raw", "token"], { status: 1 })).stderr, /Secrets stay encrypted/);

  await box.tufa(["state", "push", "terraform.tfstate"], { env });
  const remote =
    'data "terraform_remote_state" "shop" {\n  backend = "local"\n  config = { path = "../terraform.tfstate" }\n}\n';
  box.write({
    "reader/main.tf": `${remote}output "token" { value = data.terraform_remote_state.shop.outputs.token }\n`,
  });
  assert.match((await box.tufa(["-chdir=reader", "plan", "-show-sensitive"], { env })).stdout, /"canary-exported"/);

  const { stdout: exported } = await box.tufa(["state", "export"], { env });
  assert.doesNotMatch(exported, /canary/);
  assert.deepEqual(
    JSON.parse(exported).deployment.resources.map(({ type }: { type: string }) => type),
    ["pulumi:pulumi:Stack", "my:Group", "pulumi:providers:cloud", "cloud:index:Thing"],
  );
  box.write({ "terraform.tfstate": "" });
  await box.tufa(["state", "adopt", "-"], { env, input: exported });
  await box.tufa(["plan", "-detailed-exitcode"], { env });
});

test("a secret that only the create reveals is not stored without a passphrase, and its object is not lost", async (t) => {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  writeProgram(box, `thing("login", { issuesKey: true });`);
  assert.match((await box.tufa(APPLY, { status: 1 })).stderr, /Passphrase required.*next\s+apply\s+replaces it/s);
  assert.doesNotMatch(everythingIn(box.read("terraform.tfstate")), /issued-key/);
  await box.tufa(APPLY, { env });
  assert.deepEqual(takeCalls(box), ["create login", "create login", "delete login"]);
});

test("a reference reads another project's stack, and its secrets only with their passphrase", async (t) => {
  const box = await pulumiSandbox(t);
  const other = path.join(path.dirname(box.dir), "net work");
  mkdirSync(other);
  symlinkSync(box.path("node_modules"), path.join(other, "node_modules"));
  writeFileSync(path.join(other, "Pulumi.yaml"), PROJECT.replace("shop", "network"));
  writeFileSync(
    path.join(other, "index.js"),
    `exports.host = "db"; exports.password = new (require("@pulumi/pulumi").Config)().requireSecret("password");`,
  );
  await box.tufa([`-chdir=${other}`, "config", "set", "password", "--secret"], { env, input: "hunter22\n" });
  await box.tufa([`-chdir=${other}`, ...APPLY], { env });

  writeFileSync(path.join(other, "Pulumi.yaml"), `${PROJECT.replace("shop", "network")}main: dist/unbuilt.js\n`);
  assert.match((await box.tufa([`-chdir=${other}`, "plan"], { env, status: 1 })).stderr, /Program not found/);

  const plan = (name: string, options: object) => {
    writeProgram(
      box,
      `const network = new pulumi.StackReference("${name}");
      exports.both = pulumi.interpolate\`\${network.getOutput("host")} \${network.getOutput("password")}\`;`,
    );
    return box.tufa(["plan", "-no-color", "-show-sensitive"], options);
  };
  assert.match((await plan("acme/network/default", { env })).stdout, /both = "db hunter22"/);
  assert.match((await plan("acme/network/default", {})).stdout, /both = "db undefined".*Secrets stay encrypted/s);
  assert.match((await plan("acme/network/prod", { status: 1 })).stderr, /which\s+has\s+no\s+state/);
  assert.match((await plan("acme/billing/prod", { status: 1 })).stderr, /tufa:projects\.billing/);
});

test("a value that becomes a secret without changing leaves no clear copy", async (t) => {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  const program = (wrap: string) =>
    `thing("login", { password: ${wrap}("canary"), nested: { pin: ${wrap}("canary") } });`;
  writeProgram(box, program(""));
  await box.tufa(APPLY, { env });
  writeProgram(box, program("pulumi.secret"));
  await box.tufa(APPLY, { env });
  assert.doesNotMatch(everythingIn(box.read("terraform.tfstate")), /canary/);
  assert.deepEqual(takeCalls(box), ["create login"]);
});

test("a variable for a secret setting is sealed in a saved plan, even if no resource holds it", async (t) => {
  const box = await pulumiSandbox(t, { "Pulumi.yaml": `${PROJECT}config:\n  token: { secret: true }\n` });
  writeProgram(box, `exports.length = new pulumi.Config().require("token").length;`);
  for (const mode of [["-destroy"], []]) {
    await box.tufa(["plan", ...mode, "-var=token=canary", "-out=saved"], { env });
    assert.match(gunzipSync(readFileSync(box.path("saved"))).toString(), /^\{"format":"tufa-sealed-plan"/);
  }
  assert.match((await box.tufa(["apply", "-no-color", "saved"], { env })).stdout, /length = 6/);
});

test("an id that the program makes secret is not printed as its object is made or deleted", async (t) => {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  writeProgram(box, `exports.id = pulumi.secret(thing("login", {}).id);`);
  const made = await box.tufa(APPLY, { env });
  const { stdout: id } = await box.tufa(["output", "-raw", "id"], { env });
  const deleted = await box.tufa(["destroy", "-auto-approve", "-no-color"], { env });
  assert.match(made.stdout, /Creation complete/);
  assert.ok(id.length >= 4, id);
  assert.doesNotMatch(made.stdout + deleted.stdout, /\[id=/);
});

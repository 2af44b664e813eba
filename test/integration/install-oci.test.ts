// Against the CNCF's Distribution registry. oras pushes the artifacts, and tofu is compared.
import assert from "node:assert/strict";
import { createSign, X509Certificate } from "node:crypto";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { hashSync } from "bcryptjs";
import { pinnedProgram } from "../support/programs.ts";
import { PLATFORM } from "../support/providers.ts";
import {
  lockText,
  Registry,
  realProviderZip,
  requiring,
  sha256,
  standInZip,
  TLS,
  unwrapped,
  zipOf,
} from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";

const MODULE = "application/vnd.opentofu.modulepkg";
const PROVIDER = "application/vnd.opentofu.provider";
const CLEAN = "rm -rf .terraform .terraform.lock.hcl";
const BASIC = Buffer.from("ada:pass:word").toString("base64");

/** A registry that wants a password, or with `tokens` a token from that service. */
async function ociRegistry(t: TestContext, tokens?: Registry) {
  const box = await sandbox(t, { "../ca.pem": TLS.cert, "../key.pem": TLS.key, "../cli.tfrc": "" });
  const auth = tokens
    ? { token: { realm: `https://${tokens.host}/token`, service: "oci", issuer: "test", rootcertbundle: "../ca.pem" } }
    : { htpasswd: { realm: "test", path: "../htpasswd" } };
  const http = { addr: "127.0.0.1:0", tls: { certificate: "../ca.pem", key: "../key.pem" } };
  box.write({
    "../htpasswd": `ada:${hashSync("pass:word", 4)}\n`,
    "../registry.yml": JSON.stringify({ version: "0.1", storage: { inmemory: {} }, http, auth }),
  });
  Object.assign(box.env, { SSL_CERT_FILE: box.path("../ca.pem"), TF_CLI_CONFIG_FILE: box.path("../cli.tfrc") });
  const server = box.start(await pinnedProgram("docker-registry"), ["serve", "../registry.yml"]);
  const [, host] = await server.waitFor(/listening on (127\.0\.0\.1:\d+)/);
  const program = await pinnedProgram("oras", "oras=1.2.3");
  const oras = (...args: string[]) =>
    box.run(program, [...args, "--ca-file=ca.pem", "--username=ada", "--password=pass:word"], { cwd: ".." });
  const pushModule = async (reference: string, files: Record<string, string>, type = MODULE) => {
    box.write({ "../module.zip": zipOf(files) });
    const { stdout } = await oras("push", `--artifact-type=${type}`, `${host}/${reference}`, "module.zip:archive/zip");
    return /^Digest: (\S+)/m.exec(stdout)[1];
  };
  const login = `oci_credentials "${host}" {\n  username = "ada"\n  password = "pass:word"\n}\n`;
  const init = async (source: string, status = 0) => {
    box.write({ "main.tf": `module "m" { source = "oci://${host}/${source}" }` });
    return unwrapped((await box.tufa(["init", "-upgrade"], { status })).stderr);
  };
  return { box, host, oras, pushModule, login, init };
}

test("a module comes by tag, by digest or as latest, and tofu accepts what was installed", async (t) => {
  const { box, pushModule, login, init } = await ociRegistry(t);
  box.write({ "../cli.tfrc": login });
  const digest = await pushModule("acme/vpc:v1", { "main.tf": "# first", "inner/main.tf": "# inner" });
  await pushModule("acme/vpc:latest", { "main.tf": "# second" });
  await pushModule("acme/vpc:chart", { "main.tf": "" }, "application/example");

  const installed = { "acme/vpc": "# second", "acme/vpc?tag=v1": "# first", [`acme/vpc?digest=${digest}`]: "# first" };
  for (const [source, content] of Object.entries(installed)) {
    await init(source);
    assert.equal(box.read(".terraform/modules/m/main.tf"), content);
  }
  await init("acme/vpc//inner?tag=v1");
  await box.tofu(["validate"]);

  assert.match(await init("acme/vpc?tag=chart", 1), /has the type application\/example, not application\/vnd.opentofu/);
  assert.match(await init("acme/vpc?tag=v9", 1), /manifests\/v9 answered 404/);
  assert.match(await init(`acme/vpc?tag=v1&digest=${digest}`, 1), /one parameter/);
  assert.match(await init("acme/vpc?digest=v1", 1), /"v1" is not a digest/);
});

test("credentials come from the most specific of the CLI configuration, Docker's files and helpers", async (t) => {
  const { box, host, pushModule, login, init } = await ociRegistry(t);
  await pushModule("acme/vpc:latest", { "main.tf": "" });
  const docker = (json) => box.write({ "../home/.docker/config.json": JSON.stringify(json) });
  assert.match(await init("acme/vpc", 1), /401 Unauthorized. Log in to the registry/);

  docker({ auths: { [`${host}/acme`]: { auth: BASIC }, [`${host}/acme/v`]: { auth: btoa("ada:wrong") } } });
  box.write({ "../cli.tfrc": login.replace("pass:word", "wrong") });
  await init("acme/vpc");

  box.write({ "../cli.tfrc": "oci_default_credentials { discover_ambient_credentials = false }" });
  await init("acme/vpc", 1);

  box.write({ "../cli.tfrc": "" });
  docker({ auths: { [host]: {} }, credsStore: "test" });
  assert.match(await init("acme/vpc", 1), /docker-credential-test failed: it is not installed/);
  const answer = JSON.stringify({ Username: "ada", Secret: "pass:word" });
  box.addCommand("docker-credential-test", ["sh", "-c", `[ "$0 $(cat)" = "get ${host}" ] && echo '${answer}'`]);
  await init("acme/vpc");
});

/** A JSON Web Token that the registry accepts, signed with the key of the tests' certificate. */
function tokenFor(scopes: readonly string[]): string {
  const access = scopes
    .map((scope) => scope.split(":"))
    .map(([type, name, actions]) => ({ type, name, actions: actions.split(",") }));
  const header = { typ: "JWT", alg: "ES256", x5c: [new X509Certificate(TLS.cert).raw.toString("base64")] };
  const claims = { iss: "test", sub: "ada", aud: "oci", exp: Math.floor(Date.now() / 1000) + 3600, access };
  const signed = [header, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${createSign("sha256").update(signed).sign({ key: TLS.key, dsaEncoding: "ieee-p1363" }, "base64url")}`;
}

test("a registry with a token service takes a password or a refresh token, and gives a token for each repository", async (t) => {
  const tokens = await Registry.start(t);
  tokens.routes.set("/token", async (request, response) => {
    const given = new URLSearchParams(request.method === "POST" ? await text(request) : request.url.split("?")[1]);
    const isKnown = request.headers.authorization === `Basic ${BASIC}` || given.get("refresh_token") === "refresh";
    if (isKnown) response.end(JSON.stringify({ access_token: tokenFor(given.getAll("scope")) }));
    else response.writeHead(401).end();
  });
  const { box, host, pushModule, login, init } = await ociRegistry(t, tokens);
  await pushModule("acme/inner:latest", { "main.tf": "" });
  await pushModule("acme/vpc:latest", { "main.tf": `module "n" { source = "oci://${host}/acme/inner" }` });
  assert.match(await init("acme/vpc", 1), /Log in to the registry/);
  for (const config of [login, `oci_credentials "${host}" { refresh_token = "refresh" }`]) {
    box.write({ "../cli.tfrc": config });
    await init("acme/vpc");
  }
});

test("a provider installs from an oci_mirror with tofu's lock file, and providers lock adds other platforms", async (t) => {
  const { box, host, oras, login } = await ociRegistry(t);
  const zips = { [PLATFORM]: await realProviderZip("null"), plan9_arm: standInZip("null", "other") };
  const repository = `${host}/mirror/hashicorp/null`;
  const manifests = [];
  for (const [platform, zip] of Object.entries(zips)) {
    box.write({ "../package.zip": zip });
    const pushed = [`${repository}:${platform}`, "package.zip:archive/zip"];
    const { stdout } = await oras("push", `--artifact-type=${PROVIDER}-target`, "--format=json", ...pushed);
    const { mediaType, artifactType, digest, size } = JSON.parse(stdout);
    const [os, architecture] = platform.split("_");
    manifests.push({ mediaType, artifactType, digest, size, platform: { os, architecture } });
  }
  const mediaType = "application/vnd.oci.image.index.v1+json";
  box.write({ "../index.json": JSON.stringify({ schemaVersion: 2, mediaType, artifactType: PROVIDER, manifests }) });
  await oras("manifest", "push", `${repository}:3.3.0,latest`, "index.json");
  const mirror = (template: string) =>
    `${login}provider_installation {\n  oci_mirror {\n    repository_template = "${template}"\n    include = ["registry.opentofu.org/*/*"]\n  }\n}\n`;
  box.write({
    "../cli.tfrc": mirror(`${host}/mirror/\${namespace}/\${type}`),
    "main.tf": `${requiring({ "hashicorp/null": "~> 3.0" })}resource "null_resource" "a" {}`,
  });
  await box.tofu(["init"]);
  const expected = lockText(box);
  await box.shell(CLEAN);
  await box.tufa(["init"]);
  assert.equal(lockText(box), expected);
  await box.tufa(["apply", "-auto-approve"]);

  await box.tufa(["providers", "lock", `-oci-mirror=${host}/mirror/{namespace}/{type}`, "-platform=plan9_arm"]);
  assert.ok(lockText(box).includes(`zh:${sha256(zips.plan9_arm)}`));

  box.write({ "other.tf": 'resource "random_pet" "p" {}' });
  assert.match(
    unwrapped((await box.tufa(["init"], { status: 1 })).stderr),
    /not found in the OCI repository \S+\/random/,
  );
  box.write({ "../cli.tfrc": mirror(`${host}/mirror/\${type}`) });
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /must use \$\{namespace\}/);
});

// A folder stays Terraform's or OpenTofu's. The real terraform and tofu are the colleagues here.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { terraformProgram } from "../support/programs.ts";
import { PLATFORM } from "../support/providers.ts";
import {
  Registry,
  realProviderZip,
  registrySandbox,
  requiring,
  sha256,
  signatureOf,
  signingKey,
  standInZip,
  unwrapped,
} from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";

const LOCK = ".terraform.lock.hcl";
const OURS = ".tufa.lock.json";
const NULL = 'resource "null_resource" "a" {}\n';
const THEIR_HASH = "h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";

const locking = (source: string, hash = THEIR_HASH) =>
  `provider "${source}" {\r\n  version = "3.3.0"\r\n  hashes = ["${hash}"]\r\n}\r\n`;
const TERRAFORMS_LOCK = `\uFEFF# Ours.\r\n${locking("registry.terraform.io/hashicorp/null")}`;

const stateOn = (host: string) =>
  JSON.stringify({
    version: 4,
    terraform_version: "1.5.7",
    serial: 1,
    lineage: "x",
    resources: [
      {
        mode: "managed",
        type: "null_resource",
        name: "a",
        provider: `provider["${host}/hashicorp/null"]`,
        instances: [{ schema_version: 0, attributes: { id: "1", triggers: null } }],
      },
    ],
  });

/** Loopback servers stand for both public registries. Only OpenTofu's has anything. */
async function withPublicRegistries(t: TestContext, metadata = {}) {
  const [{ registry, box }, terraforms] = await Promise.all([registrySandbox(t), Registry.start(t)]);
  const host = (name: string, { host }: Registry) =>
    `host "${name}" {\n  services = {\n    "providers.v1" = "https://${host}/providers/"\n    "modules.v1" = "https://${host}/modules/"\n  }\n}\n`;
  const zips = { [PLATFORM]: await realProviderZip("null"), plan9_arm: standInZip("null", "other") };
  const routes = await registry.publishProvider("hashicorp/null", "3.3.0", zips, metadata);
  box.write({
    "../cli.tfrc": host("registry.opentofu.org", registry) + host("registry.terraform.io", terraforms),
    "main.tf": NULL,
    [LOCK]: TERRAFORMS_LOCK,
  });
  return { registry, terraforms, box, zips, routes, host };
}

test("the lock file decides the dialect, then the state, then TUFA_DIALECT", async (t) => {
  const tofus = locking("registry.opentofu.org/hashicorp/tls");
  const inPrivate = locking("example.com/acme/widget");
  const state = stateOn("registry.terraform.io");
  const cases = [
    [{}, "", "opentofu, by default"],
    [{}, "terraform", "terraform, by TUFA_DIALECT"],
    [{ [LOCK]: TERRAFORMS_LOCK + inPrivate }, "opentofu", "terraform, by the lock file"],
    [{ [LOCK]: tofus, "terraform.tfstate": state }, "terraform", "opentofu, by the lock file"],
    [{ [LOCK]: inPrivate, "terraform.tfstate": state }, "opentofu", "terraform, by the state"],
    [{ [LOCK]: TERRAFORMS_LOCK + tofus, "terraform.tfstate": state }, "", "opentofu, by default"],
    [{ [LOCK]: TERRAFORMS_LOCK + tofus }, "terraform", "terraform, by TUFA_DIALECT"],
  ];
  for (const [files, TUFA_DIALECT, expected] of cases) {
    const { stdout } = await (await sandbox(t, files)).tufa(["version"], { env: { TUFA_DIALECT } });
    assert.equal(/^dialect: (.*)$/m.exec(stdout)?.[1], expected);
  }
  const refused = await (await sandbox(t)).tufa(["validate"], { env: { TUFA_DIALECT: "tofu" }, status: 1 });
  assert.match(refused.stderr, /must be opentofu or terraform/);
});

test("an OpenTofu folder whose sources all name Terraform's registry goes on reading its .tofu files", async (t) => {
  for (const first of ["tofu", "tufa"]) {
    const files = { "main.tf": requiring({ "registry.terraform.io/hashicorp/null": "" }), "more.tofu": NULL };
    const box = await sandbox(t, files);
    await box[first](["init"]);
    assert.match((await box.tufa(["plan"])).stdout, /1 to add/);
  }
});

test("without a lock file, init finds Terraform's addresses in any workspace of the backend", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `terraform {\n  backend "local" { workspace_dir = "spaces" }\n}\n${NULL}`,
    "spaces/prod/terraform.tfstate": stateOn("registry.terraform.io"),
  });
  await box.tufa(["init"]);
  assert.doesNotMatch(box.read(LOCK), /opentofu/);
  await box.run(await terraformProgram(), ["plan", "-detailed-exitcode"], { env: { TF_WORKSPACE: "prod" } });
});

test("state that names the other registry is carried over to the folder's, in both directions", async (t) => {
  const hosts = ["registry.terraform.io", "registry.opentofu.org"];
  for (const [locked, stored] of [hosts, hosts.toReversed()]) {
    const box = await sandbox(t, {
      "main.tf": `${NULL}resource "null_resource" "b" {}\n`,
      [LOCK]: `provider "${locked}/hashicorp/null" { version = "3.3.0" }\n`,
      "terraform.tfstate": stateOn(stored),
    });
    await box.tufa(["init"]);
    assert.match((await box.tufa(["apply", "-auto-approve"])).stdout, /1 added, 0 changed, 0 destroyed/);
    assert.equal(box.read("terraform.tfstate").includes(stored), false);
  }
});

test("a provider under both registries' names is one in Terraform's folder, and is refused in OpenTofu's", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `${requiring({ "registry.terraform.io/hashicorp/null": "" })}module "m" { source = "./m" }\n`,
    "m/main.tf": NULL,
  });
  const { stderr } = await box.tufa(["init"], { status: 1 });
  assert.match(unwrapped(stderr), /One provider has two addresses on main.tf line 3.*Remove the host name/);
  await box.tufa(["init"], { env: { TUFA_DIALECT: "terraform" } });
  assert.equal(box.read(LOCK).match(/^provider /gm).length, 1);

  box.write({ "m/other.tf": requiring({ "registry.opentofu.org/hashicorp/random": "" }) });
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /would no longer count as Terraform's/);
});

test("OpenTofu's signed build stands in for Terraform's, whose lock file and registry are left alone", async (t) => {
  const { registry, terraforms, box, zips } = await withPublicRegistries(t);
  registry.publishModule("acme/empty/null", "1.0.0", { "main.tf": "" });
  box.write({ "module.tf": 'module "m" { source = "acme/empty/null" }\n' });
  await box.shell("mkdir ../cache");
  box.env.TF_PLUGIN_CACHE_DIR = box.path("../cache");

  assert.match((await box.tufa(["init"])).stdout, /v3.3.0 \(signed/);
  await box.tufa(["apply", "-auto-approve"]);
  assert.equal(box.read(LOCK), TERRAFORMS_LOCK);
  assert.doesNotMatch(box.read("terraform.tfstate") + box.read(".terraform/modules/modules.json"), /opentofu/);
  assert.ok(box.read(OURS).includes(`zh:${sha256(zips.plan9_arm)}`));
  assert.ok(!box.exists("../cache/registry.terraform.io") && !box.exists(".terraform/providers/registry.terraform.io"));

  registry.requests.length = 0;
  await box.tufa(["init"]);
  assert.deepEqual([...registry.requests, ...terraforms.requests], []);

  // From now on a signature is not enough.
  await registry.publishProvider("hashicorp/null", "3.3.0", { [PLATFORM]: standInZip("null", "changed") });
  await box.shell("rm -r .terraform ../cache/*");
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /matches none from the dependency lock/);
});

test("a read-only init runs the substitute, and writes no lock file", async (t) => {
  const { box } = await withPublicRegistries(t);
  await box.tufa(["init", "-lockfile=readonly"]);
  await box.tufa(["plan"]);
  assert.equal(box.exists(OURS), false);
  await box.shell("cd .terraform/providers/*/*/*/*/* && touch added");
  assert.match((await box.tufa(["plan"], { status: 1 })).stderr, /does not match its checksums/);
});

test("a substitute needs a valid signature, unless it is the very package that Terraform locked", async (t) => {
  const forged = await withPublicRegistries(t);
  forged.registry.serve(forged.routes.signature, await signatureOf(forged.routes.sumsText, await signingKey()));
  assert.match(unwrapped((await forged.box.tufa(["init"], { status: 1 })).stderr), /signature .* is not valid/);

  const { box, zips } = await withPublicRegistries(t, { signing_keys: {} });
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /no signature vouches for it/);
  box.write({ [LOCK]: locking("registry.terraform.io/hashicorp/null", `zh:${sha256(zips[PLATFORM])}`) });
  await box.tufa(["init"]);
  await box.tufa(["plan"]);
});

test("a provider that Tufa adds is locked without the substitute's checksums, so Terraform accepts its own", async (t) => {
  const { box, terraforms } = await withPublicRegistries(t);
  await terraforms.publishProvider("hashicorp/null", "3.3.0", { [PLATFORM]: standInZip("null", "theirs") });
  await box.shell(`rm ${LOCK}`);
  await box.tufa(["init"], { env: { TUFA_DIALECT: "terraform" } });
  assert.deepEqual(terraforms.requests, []);
  assert.match(box.read(LOCK), /"registry.terraform.io\/hashicorp\/null" {\n {2}version = "3.3.0"\n}/);

  await box.tufa(["providers", "mirror", "../mirror"]);
  await box.shell("rm -r .terraform");
  await box.tufa(["init", "-plugin-dir=../mirror"]);
  await box.tufa(["plan"]);
});

test("Terraform's registry is asked where a source names it, or where only it is sent to another server", async (t) => {
  const { box, terraforms, registry, zips, host } = await withPublicRegistries(t);
  await terraforms.publishProvider("hashicorp/null", "3.3.0", zips);
  const locked = locking("registry.terraform.io/hashicorp/null", `zh:${sha256(zips[PLATFORM])}`);
  box.write({ [LOCK]: locked, "named.tf": requiring({ "registry.terraform.io/hashicorp/null": "" }) });
  await box.tufa(["init"]);

  await box.shell("rm -r named.tf .terraform");
  // Any other host would have to be reached through this proxy, which is no proxy.
  box.env.HTTPS_PROXY = `https://${registry.host}`;
  box.write({ "../cli.tfrc": host("registry.terraform.io", terraforms) });
  await box.tufa(["init"]);
  assert.deepEqual(registry.requests, []);
  assert.equal(box.exists(OURS), false);
});

test("a saved plan keeps its dialect", async (t) => {
  const box = await sandbox(t, { "main.tf": 'resource "terraform_data" "a" {}\n' });
  await box.tufa(["apply", "-auto-approve"]);
  box.write({ "main.tf": "removed { from = terraform_data.a }\n" });
  await box.tufa(["plan", "-out=saved"], { env: { TUFA_DIALECT: "terraform" } });
  const { stdout, stderr } = await box.tufa(["apply", "saved"]);
  assert.match(stdout, /1 destroyed/);
  assert.doesNotMatch(stdout + stderr, /Missing lifecycle/);
});

test("a program in Terraform's folder gets Terraform's providers", async (t) => {
  const { box, terraforms } = await withPublicRegistries(t);
  box.write({
    "main.tf": `${NULL}module "app" { source = "./app" }\n`,
    "app/main.tufa.ts": `
      import { defineModule } from "tufa";
      export default defineModule({
        providers: { none: { source: "hashicorp/null" } },
        run({ providers }) { providers.none.resource("null_resource", "b", {}); },
      });`,
  });
  await box.shell("tufa init && tufa apply -auto-approve");
  assert.equal(box.read(LOCK), TERRAFORMS_LOCK);
  assert.doesNotMatch(box.read("terraform.tfstate"), /opentofu/);
  assert.deepEqual(terraforms.requests, []);
});

test("what only Terraform has is refused by name", async (t) => {
  const box = await sandbox(t);
  for (const args of [
    ["test", "-cloud-run=x"],
    ["console", "-plan"],
    ["validate", "-query"],
    ["state", "identities"],
    ["modules"],
    ["rpcapi"],
  ]) {
    const { stderr } = await box.tufa(args, { status: 1 });
    assert.match(unwrapped(stderr), /Terraform/);
    assert.doesNotMatch(stderr, /Did you mean/);
  }
  box.write({ "main.tf": 'terraform {\n  state_store "acme_bucket" {}\n}\n' });
  assert.match(unwrapped((await box.tufa(["init"], { status: 1 })).stderr), /Terraform's experiment state_store/);
});

test("what else Tufa lacks is refused as another tool's feature", async (t) => {
  const output = (value: string) => ({ "main.tf": `output "o" { value = ${value} }` });
  const kubeconfig = (user: object) => ({
    "main.tf": 'terraform {\n  backend "kubernetes" {\n secret_suffix = "a"\n config_path = "config"\n }\n}',
    config: JSON.stringify({
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
      clusters: [{ name: "a", cluster: { server: "https://127.0.0.1:9" } }],
      users: [{ name: "a", user }],
    }),
  });
  const cases = [
    [{ "main.tf": 'terraform {\n  backend "oci" {}\n}' }, ["init"], /"oci" backend of Terraform.*terraform init/],
    [output('textencodebase64("a", "IBM037")'), ["validate"], /Terraform have the encoding "IBM037"/],
    [output('textencodebase64("a", "cp037")'), ["validate"], /Terraform have the encoding "cp037"/],
    [{}, ["apply", "--continue-on-error"], /Pulumi's flag -continue-on-error/],
    [{}, ["plan", "--policy-pack=rules"], /Pulumi's flag -policy-pack/],
    [{}, ["import", "-config=other", "a_b.c", "id"], /Terraform can read the configuration from another folder/],
    [kubeconfig({ "auth-provider": { name: "oidc" } }), ["init"], /Terraform, Tufa cannot use "auth-provider"/],
    [kubeconfig({ "as-groups": ["ops"] }), ["init"], /Terraform, Tufa cannot use "as-groups"/],
    [output('regex("(?P<a>x)|(?P<a>y)", "x")'), ["validate"], /Terraform allow two groups named "a"/],
    [{ "../all/a/main.tf": 'module "b" { source = "../b" }' }, ["init", "-from-module=../all/a"], /outside the copied/],
  ];
  for (const [files, args, message] of cases) {
    assert.match(unwrapped((await (await sandbox(t, files)).tufa(args, { status: 1 })).stderr), message);
  }
});

test("init -backend=false does without a state that it cannot read", async (t) => {
  const box = await sandbox(t, {
    "main.tf": NULL,
    "terraform.tfstate": '{"encrypted_data": "", "encryption_version": "v0"}',
  });
  await box.tufa(["init"], { status: 1 });
  await box.tufa(["init", "-backend=false"]);
});

test("test -parallelism limits the operations of a run", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "a" {
        count = 4
        provisioner "local-exec" { command = "mkdir turn && sleep 0.1 && rmdir turn" }
      }`,
    "a.tftest.hcl": 'run "one_at_a_time" {}\n',
  });
  assert.match((await box.tufa(["test", "-parallelism=1"])).stdout, /1 passed/);
});

test("in Terraform's folder, a plan's JSON says whether it is applyable and complete, as Terraform's does", async (t) => {
  const box = await sandbox(t, { "main.tf": 'resource "terraform_data" "a" {}' });
  box.env.TUFA_DIALECT = "terraform";
  for (const flag of ["-lock", "-target=terraform_data.a", "-destroy", "-refresh-only"]) {
    const verdictsOf = async (program: string) => {
      const { stdout } = await box.shell(
        `"${program}" plan ${flag} -out=saved >/dev/null && "${program}" show -json saved`,
      );
      const { applyable, complete } = JSON.parse(stdout);
      return { applyable, complete };
    };
    assert.deepEqual(await verdictsOf("tufa"), await verdictsOf(await terraformProgram()), flag);
  }
});

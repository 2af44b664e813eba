import assert from "node:assert/strict";
import { it, type TestContext } from "node:test";
import { standInContract } from "../support/backends/stand-in-contract.ts";
import { HCP, HcpTerraform } from "../support/backends/stand-ins/hcp.ts";
import { terraformProgram } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";
import { dataObject, LOCKED, open, store, stored } from "../support/states.ts";

const TOKEN = { TF_TOKEN_hcp_example_test: "token-of-ada" };
const APPLY = ["apply", "-auto-approve", "-no-color"];
const MAIN = 'resource "terraform_data" "a" {}\noutput "where" { value = { name = terraform.workspace } }';

const hcp = new HcpTerraform();
const { project, server } = standInContract(hcp.services, {
  type: "remote",
  arguments: (name) => ({ ...HCP, workspaces: { name } }),
  env: () => TOKEN,
  lacksWorkspaces: true,
});

const settings = (terraform: object) => ({ "backend.tf.json": JSON.stringify({ terraform }) });
const cloud = (workspaces?: object) => settings({ cloud: { ...HCP, workspaces } });
const remote = (workspaces?: object) => settings({ backend: { remote: { ...HCP, workspaces } } });

async function folder(t: TestContext, files: object = {}) {
  const box = await sandbox(t, { "main.tf": MAIN, ...files });
  Object.assign(box.env, server().env(), TOKEN);
  const refusal = async (args: string[], env = {}) =>
    (await box.tufa(args, { status: 1, env })).stderr.replace(/\s+/g, " ");
  return { box, refusal };
}

it("shares a cloud block's named workspace, and its outputs, with OpenTofu", async (t) => {
  const { box, refusal } = await folder(t, cloud({ name: "shop", project: "Web & more" }));
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  assert.equal(hcp.workspaces.get("shop")?.project, "prj-Web & more");
  assert.equal((await box.tofu(["output", "-json", "where"])).stdout, '{"name":"shop"}\n');
  await box.tofu([...APPLY, "-replace=terraform_data.a"]);
  await box.tufa(["plan", "-detailed-exitcode"]);
  assert.equal((await box.tufa(["workspace", "list"])).stdout.trim(), "* shop");
  assert.match(await refusal(["workspace", "new", "other"]), /holds one state: the workspace "shop"/);
  assert.match(await refusal(["plan"], { TF_WORKSPACE: "other" }), /is "shop", but TF_WORKSPACE is "other"/);
});

it("follows Terraform's init of a cloud block with tags", async (t) => {
  hcp.add("tagged", { tags: ["theirs-too"] });
  const { box } = await folder(t, cloud({ tags: ["theirs-too"] }));
  await box.run(await terraformProgram(), ["init", "-input=false"]);
  assert.match((await box.tufa(APPLY)).stdout, /"name" = "tagged"/);
  assert.equal((await box.run(await terraformProgram(), ["state", "list"])).stdout, "terraform_data.a\n");
  const { stderr } = await box.tufa(["output"], { env: { TF_LOG: "debug" } });
  assert.match(stderr, /GET https:\/\/archive\.example\.test: /);
});

it("finds, creates and adopts workspaces by tags with values, beside Terraform", async (t) => {
  hcp.add("staging", { bindings: new Map([["env", "staging"]]) });
  const { box, refusal } = await folder(t, cloud({ tags: { env: "live", team: "a&b" } }));
  const terraform = async (...args: string[]) => (await box.run(await terraformProgram(), args)).stdout;
  await box.tufa(["init"], { status: 1 });
  await box.tufa(["workspace", "new", "live"]);
  await box.tufa(["plan", "-out=saved"]);
  await box.tufa(["apply", "saved"]);
  await terraform("init", "-input=false");
  assert.equal((await terraform("workspace", "list")).trim(), "* live");
  await terraform("workspace", "new", "theirs");
  assert.equal((await box.tufa(["workspace", "list"])).stdout.trim(), "live\n* theirs");
  assert.match(await refusal(["plan"], { TF_WORKSPACE: "staging" }), /lacks the tags env=live, team=a&b/);
  await box.tufa(["workspace", "new", "staging"]);
  await box.tufa(["plan"]);
});

it("takes localterraform.com for the backend's host, with its token, and for no other", async (t) => {
  const call = 'module "net" { source = "localterraform.com/acme/net/aws" }';
  const { box, refusal } = await folder(t, { "main.tf": call });
  assert.match(await refusal(["init"]), /localterraform\.com stands for the host of a cloud block/);
  box.write(settings({ backend: { remote: { ...HCP, token: "token-of-bo", workspaces: { name: "modular" } } } }));
  await box.tufa(["init"], { env: { TF_TOKEN_hcp_example_test: "" } });
  assert.match(box.read(".terraform/modules/net/main.tf"), /registry/);
  box.write(cloud({ name: "modular" }));
  await box.tufa(["init", "-reconfigure", "-upgrade"]);
  await box.tofu(["plan"]);
});

it("takes a whole cloud block from the environment", async (t) => {
  const { box } = await folder(t, settings({ cloud: {} }));
  Object.assign(box.env, { TF_CLOUD_HOSTNAME: HCP.hostname, TF_CLOUD_ORGANIZATION: "acme", TF_WORKSPACE: "given" });
  await box.tufa(["init"]);
  assert.match((await box.tufa(APPLY)).stdout, /"name" = "given"/);
});

for (const [kind, files, fullName] of [
  ["a prefix", remote({ prefix: "net-" }), (name: string) => `net-${name}`],
  ["tags", cloud({ tags: ["app", "eu"] }), (name: string) => name],
] as const) {
  it(`finds workspaces by ${kind}, and has no default one`, async (t) => {
    hcp.add(`not-net-${kind.length}`, { tags: ["app"] });
    const { box, refusal } = await folder(t, files);
    assert.match(await refusal(["init"]), /no default workspace.*workspace new/);
    for (const name of ["red", "green", "blue"]) await box.tufa(["workspace", "new", name]);
    await box.tufa(APPLY);
    assert.equal((await box.tofu(["workspace", "list"])).stdout.trim(), "* blue\n  green\n  red");
    assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
    await box.tufa(["workspace", "delete", "red"]);
    assert.equal((await box.tufa(["workspace", "list"])).stdout.trim(), "* blue\n  green");
    assert.deepEqual(
      ["blue", "red"].map((name) => hcp.workspaces.has(fullName(name))),
      [true, false],
    );
  });
}

it("refuses to plan in a workspace that lacks the tags, until it is given them", async (t) => {
  hcp.add("foreign", { tags: ["theirs"] });
  const { box, refusal } = await folder(t, cloud({ tags: ["ours"] }));
  await box.tufa(["init"], { env: { TF_WORKSPACE: "foreign" } });
  assert.match(await refusal(["plan"], { TF_WORKSPACE: "foreign" }), /lacks the tags ours/);
  await box.tufa(["workspace", "new", "foreign"]);
  await box.tufa(["plan"]);
  assert.deepEqual(hcp.workspaces.get("foreign")?.tags, ["theirs", "ours"]);
});

it("refuses to plan in a workspace that runs remotely, but reads its state", async (t) => {
  const { box, context, name } = await project(t);
  await store(context, dataObject("a"));
  await box.tufa(["plan", "-out=saved"]);
  hcp.workspaces.get(name).mode = "remote";
  for (const args of [["plan", "-lock=false"], APPLY, ["apply", "saved"], ["import", "terraform_data.first", "id"]]) {
    assert.match((await box.tufa(args, { status: 1 })).stderr.replace(/\s+/g, " "), /set the mode to Local/);
  }
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
  await box.tufa(["plan"], { env: { TF_FORCE_LOCAL_BACKEND: "1" } });
});

it("migrates to it and back, asking for a name for the default workspace", async (t) => {
  const { box, refusal } = await folder(t);
  await box.tufa(APPLY);
  box.write({ ...remote(), "moved.hcl": 'workspaces {\n prefix = "moved-"\n}' });
  const init = ["init", "-force-copy", "-backend-config=moved.hcl"];
  assert.match(await refusal([...init, "-input=false"]), /needs a name/);
  await box.tufa(init, { input: "main\n" });
  assert.equal((await box.tufa(["workspace", "show"])).stdout, "main\n");
  box.write(cloud({ name: "moved-again" }));
  await box.tufa(["init", "-force-copy"]);
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
  box.write(settings({}));
  await box.tufa(["init", "-force-copy"]);
  assert.equal((await box.tufa(["state", "list"])).stdout, "terraform_data.a\n");
  assert.match(box.read("terraform.tfstate.d/moved-again/terraform.tfstate"), /terraform_data/);
});

it("forces only a push that is forced", async (t) => {
  const { box, context } = await project(t);
  await store(context, dataObject("a"));
  box.write({ other: JSON.stringify({ version: 4, serial: 0, lineage: "other", resources: [] }) });
  await box.tufa(["state", "push", "other"], { status: 1 });
  await box.tufa(["state", "push", "-force", "other"]);
  assert.deepEqual(await stored(context), []);
});

it("gives the host no outputs of an encrypted state, and another host no token", async (t) => {
  const { box } = await folder(t, cloud({ name: "sealed" }));
  box.env.TF_ENCRYPTION = `
    key_provider "pbkdf2" "main" {
      passphrase = "seven ravens over the mill"
      iterations = 200000
    }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
    state { method = method.aes_gcm.main }`;
  const authorized = new Set<string>();
  server().fault = ({ url, headers }) => void (headers.authorization && authorized.add(url.hostname));
  t.after(() => delete server().fault);
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  assert.match((await box.tufa(["output"])).stdout, /sealed/);
  assert.deepEqual([hcp.workspaces.get("sealed")?.versions.at(-1)?.outputs, [...authorized]], [{}, [HCP.hostname]]);
});

it("never takes what the token may not see for an empty state", async (t) => {
  await assert.rejects(project(t, { organization: "other" }), /no organization "other"/);
  await assert.rejects(project(t, { token: "expired" }), /401.*tufa login hcp\.example\.test/);
  await assert.rejects(project(t, { workspaces: {} }), /either a "name" or a "prefix"/);
  const { context } = await project(t);
  await assert.rejects(stored({ ...context, env: server().env() }), /no token for hcp\.example\.test/);
  await store(context, dataObject("a"));
  server().fault = ({ url }) => (url.pathname.endsWith("current-state-version") ? { status: 404 } : undefined);
  t.after(() => delete server().fault);
  await assert.rejects(open(context, LOCKED), /token may not read it/);
});

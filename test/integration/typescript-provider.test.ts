import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const lab = readFileSync(new URL("../fixtures/providers/lab.provider.ts", import.meta.url), "utf8");
const requiring = (entries) => `terraform {\n  required_providers {\n    ${entries}\n  }\n}\n`;
const APPLY = ["apply", "-auto-approve"];

async function example(t) {
  const box = await sandbox(t);
  cpSync(new URL("../../examples/custom-provider", import.meta.url), box.dir, { recursive: true });
  return box;
}

test("the example creates, updates, repairs and destroys, in state that OpenTofu can list", async (t) => {
  const box = await example(t);
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  assert.equal(box.read("hello.txt"), "Hello\n=====\n");
  await box.tufa(["plan", "-detailed-exitcode"]);
  assert.match((await box.tufa([...APPLY, "-var=title=Bye"])).stdout, /0 added, 1 changed/);
  rmSync(box.path("hello.txt"));
  assert.match((await box.tufa(APPLY)).stdout, /1 added, 0 changed/);

  box.write({ "elsewhere/terraform.tfstate": box.read("terraform.tfstate") });
  assert.equal((await box.tofu(["state", "list"], { cwd: "elsewhere" })).stdout, "notes_file.hello\n");

  box.write({ "main.tf": "" });
  await box.tufa(["init"]);
  await box.tufa(APPLY);
  assert.equal(box.exists("hello.txt"), false);
});

test("a saved plan is refused once the provider's file has changed", async (t) => {
  const box = await example(t);
  const original = box.read("notes.provider.ts");
  await box.tufa(["plan", "-out=saved"]);
  box.write({ "notes.provider.ts": original.replace("text.length", "1 + text.length") });
  assert.match((await box.tufa(["apply", "saved"], { status: 1 })).stderr, /notes/);
  assert.equal(box.exists("hello.txt"), false);
  box.write({ "notes.provider.ts": original });
  await box.tufa(["apply", "saved"]);
  assert.equal(box.exists("hello.txt"), true);
});

test("what a handler throws is shown at its own line, from a child module too", async (t) => {
  const box = await sandbox(t, {
    "main.tf": 'module "a" { source = "./a" }',
    "a/lab.provider.ts": lab,
    "a/main.tf": `${requiring('lab = { source = "./lab.provider.ts" }')}resource "lab_server" "a" {\nname = "a"\nfail = "before"\n}`,
  });
  await box.tufa(["init"]);
  const { stderr } = await box.tufa(APPLY, { status: 1 });
  const line = lab.split("\n").findIndex((text) => text.includes("no capacity")) + 1;
  assert.match(
    stderr,
    new RegExp(`Cannot create lab_server.*module.a.lab_server.a.*on a/lab.provider.ts line ${line}:`, "s"),
  );
});

test("a handler that never settles fails its own resource, and the rest is saved", async (t) => {
  const box = await example(t);
  box.write({
    "notes.provider.ts": box.read("notes.provider.ts").replace(/async create.*/, "$& await new Promise(() => {});"),
    "other.tf": 'resource "null_resource" "a" {}',
  });
  await box.tufa(["init"]);
  assert.match(
    (await box.tufa(APPLY, { status: 1 })).stderr,
    /Cannot create notes_file.*notes.provider.ts: It waits for a promise/s,
  );
  assert.deepEqual(
    JSON.parse(box.read("terraform.tfstate")).resources.map(({ type }) => type),
    ["null_resource"],
  );
});

test("each parameterization is a provider of its own, and two different ones cannot share a name", async (t) => {
  const entry = (local, name, value) =>
    `${local} = { source = "./lab.provider.ts", parameterization = { name = "${name}", value = "${value}" } }`;
  const uses = `data "sun_greeting" "a" {}\ndata "moon_greeting" "a" {}
    output "both" { value = "\${data.sun_greeting.a.text}, \${data.moon_greeting.a.text}" }`;
  const box = await sandbox(t, {
    "lab.provider.ts": lab,
    "main.tf": requiring(`${entry("sun", "sun", "sun")}\n${entry("moon", "moon", "moon")}`) + uses,
  });
  assert.match((await box.tufa(APPLY)).stdout, /both = "hello sun, hello moon"/);
  box.write({ "main.tf": requiring(`${entry("sun", "sun", "sun")}\n${entry("moon", "sun", "moon")}`) + uses });
  assert.match((await box.tufa(["plan"], { status: 1 })).stderr, /Two providers have one name/);
});

test("OpenTofu creates, updates and destroys through a served provider", async (t) => {
  const box = await example(t);
  box.write({ "main.tf": box.read("main.tf").replace("./notes.provider.ts", "hashicorp/notes") });
  const server = box.start("tufa", ["providers", "serve", "notes.provider.ts"]);
  const env = { TF_REATTACH_PROVIDERS: (await server.waitFor(/^TF_REATTACH_PROVIDERS='(.*)'$/m))[1] };
  await box.tofu(["init"], { env });
  await box.tofu(APPLY, { env });
  assert.equal(box.read("hello.txt"), "Hello\n=====\n");
  assert.match((await box.tofu([...APPLY, "-var=title=Bye"], { env })).stdout, /0 added, 1 changed/);
  assert.equal(box.read("hello.txt"), "Bye\n===\n");
  await box.tofu(["destroy", "-auto-approve"], { env });
  assert.equal(box.exists("hello.txt"), false);

  server.child.kill("SIGINT");
  assert.equal((await server.result).status, 0);
  assert.equal(box.exists(JSON.parse(env.TF_REATTACH_PROVIDERS)["hashicorp/notes"].Addr.String), false);
});

test("a served provider keeps the configurations of aliases apart, under OpenTofu and under Tufa", async (t) => {
  const item = (name, zone, after) =>
    `resource "ledger_item" "${name}" {\n provider = ledger.${zone}\n name = "${name}"\n note = ${after}\n}\n`;
  const main = ["east", "west"].map((zone) => `provider "ledger" {\n alias = "${zone}"\n zone = "${zone}"\n}\n`);
  main.push(item("a", "east", "null"), item("b", "west", "ledger_item.a.id"), item("c", "east", "ledger_item.b.id"));
  const ledger = readFileSync(new URL("../fixtures/ledger.provider.ts", import.meta.url));
  const box = await sandbox(t, { "main.tf": main.join(""), "ledger.provider.ts": ledger });
  const server = box.start("tufa", ["providers", "serve", "ledger.provider.ts"]);
  const env = { TF_REATTACH_PROVIDERS: (await server.waitFor(/^TF_REATTACH_PROVIDERS='(.*)'$/m))[1] };
  await box.tofu(["init"], { env });
  await box.tofu(APPLY, { env });
  await box.tufa(["destroy", "-auto-approve"], { env });
  const created = ["a east", "b west", "c east"];
  const expected = [
    ...created.map((each) => `create ${each}`),
    ...created.toReversed().map((each) => `delete ${each}`),
  ];
  assert.deepEqual(box.read("ledger.log").trimEnd().split("\n"), expected);
});

import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { program } from "../support/program-bench.ts";
import { unwrapped } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";

const inRepository = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const APPLY = ["apply", "-auto-approve", "-no-color"];

const NETWORK = `variable "name" { type = string }
resource "random_integer" "octet" {
  min     = 1
  max     = 200
  keepers = { name = var.name }
}
output "cidr" { value = "10.\${random_integer.octet.result}.0.0/16" }`;

const PROGRAM = `import { defineModule, interpolate } from "tufa";
export default defineModule({
  providers: {
    random: { source: "hashicorp/random", version: "3.9.0" },
    legacy: { source: "hashicorp/random", version: "3.7.2" },
    local: { source: "hashicorp/local" },
  },
  modules: { network: { source: "./network" } },
  variables: { teams: { type: "list(string)", default: ["web", "data"] } },
  run({ providers: { random, legacy, local }, modules, vars, functions }) {
    const pet = random.resource("random_pet", "name", { length: 2 });
    const token = legacy.resource("random_id", "token", { byte_length: 4 });
    const network = modules.network.call("main", { name: pet.id });
    for (const team of vars.teams) {
      const content = interpolate\`\${team}: \${pet.id}\\n\`;
      local.resource("local_file", "note", { filename: \`\${team}.txt\`, content }, { key: team });
    }
    return { name: pet.id.apply((id) => id.toUpperCase()), token: token.hex, cidr: network.cidr, teams: vars.teams };
  },
});
`;

const EQUIVALENT = `variable "teams" {
  type    = list(string)
  default = ["web", "data"]
}
resource "random_pet" "name" { length = 2 }
resource "random_id" "token" { byte_length = 4 }
module "main" {
  source = "./network"
  name   = random_pet.name.id
}
resource "local_file" "note" {
  for_each = toset(var.teams)
  filename = "\${each.key}.txt"
  content  = "\${each.key}: \${random_pet.name.id}\\n"
}
output "name" { value = upper(random_pet.name.id) }
output "token" { value = random_id.token.hex }
output "cidr" { value = module.main.cidr }
output "teams" { value = var.teams }`;

function rewrite(box, files) {
  for (const name of ["main.tf", "main.tufa.ts", ".terraform", ".terraform.lock.hcl"])
    rmSync(box.path(name), { recursive: true, force: true });
  box.write(files);
}

test("a program with two versions of a provider: every command, OpenTofu's view of its state, and its departure", async (t) => {
  const box = await sandbox(t, { "main.tufa.ts": PROGRAM, "network/main.tf": NETWORK });
  const out = async (...args) => (await box.tufa(args)).stdout;
  await out("init");
  await out("validate");
  await out("plan", "-out=saved", "-var", 'teams=["web","data"]');
  assert.equal(JSON.parse(await out("show", "-json", "saved")).resource_changes.length, 5);
  assert.match(await out("show", "-summary", "saved"), /random_pet/);
  assert.match(await out("show", "-html", "saved"), /module.main.random_integer.octet/);
  await out("apply", "saved");
  assert.equal(box.read("web.txt").toUpperCase(), `WEB: ${await out("output", "-raw", "name")}\n`);
  assert.equal((await out("state", "list")).trim().split("\n").length, 5);
  assert.match(await out("show", "-no-color"), /resource "random_id" "token"/);
  assert.match(await out("providers"), /random-3.7.2 \(default_3_7_2\)\n.* local \(default\)/);
  assert.match(await out("graph"), /module.main.random_integer.octet \(expand\)" -> "\[root\] random_pet.name/);
  const id = JSON.parse(box.read("terraform.tfstate")).resources.find(({ name }) => name === "token").instances[0]
    .attributes.id;
  await out("state", "rm", "random_id.token");
  await out("import", "--", "random_id.token", id);
  const asked = `join(" ", [random_id.token.id, local_file.note["web"].filename, var.teams[1], substr(module.main.cidr, 0, 3)])`;
  assert.equal((await box.tufa(["console"], { input: asked })).stdout, `"${id} web.txt data 10."\n`);
  assert.match((await box.tufa(["console"], { status: 1, input: "random_id.tokn" })).stderr, /mean "random_id.token"/);

  rewrite(box, { "main.tf": EQUIVALENT });
  await box.tofu(["init"]);
  await box.tofu(["plan", "-detailed-exitcode"]);
  await box.tofu(["state", "mv", "random_id.token", "random_id.rewritten"]);

  rewrite(box, { "main.tufa.ts": program("", "providers: {},") });
  await out("init");
  assert.ok(box.exists(".terraform/providers/registry.opentofu.org/hashicorp/random/3.7.2"));
  assert.match(await out(...APPLY), /5 destroyed/);
  assert.deepEqual(JSON.parse(box.read("terraform.tfstate")).resources, []);
});

test("what OpenTofu applied plans no change as a program, nor does a move to a newer provider", async (t) => {
  const box = await sandbox(t, { "main.tf": EQUIVALENT, "network/main.tf": NETWORK });
  await box.tofu(["init"]);
  await box.tofu(APPLY);
  rewrite(box, { "main.tufa.ts": PROGRAM });
  await box.tufa(["init"]);
  assert.match((await box.tufa(APPLY)).stdout, /No changes/);
  assert.match(box.read("terraform.tfstate"), /default_3_7_2/);
  box.write({ "main.tufa.ts": PROGRAM.replace("legacy.resource", "random.resource") });
  assert.match((await box.tufa(APPLY)).stdout, /No changes/);
  assert.doesNotMatch(box.read("terraform.tfstate"), /default_3_7_2/);

  box.write({ "main.tufa.ts": PROGRAM.replace('"3.7.2"', `"3.7.2", checksums: ["h1:${"A".repeat(43)}="]`) });
  for (const command of ["init", "plan"]) assert.match((await box.tufa([command], { status: 1 })).stderr, /checksum/);
});

const WRONG = {
  argument: ["length: 2", "lenght: 2"],
  type: ["length: 2", 'length: "two"'],
  "output-type": ["byte_length: 4", "byte_length: pet.id"],
  missing: ["{ byte_length: 4 }", "{}"],
  computed: ["length: 2", 'id: "x"'],
  attribute: ["token.hex", "token.hexx"],
  "resource-type": ['"random_pet"', '"random_pets"'],
  "module-argument": ["name: pet.id }", "nam: pet.id }"],
  "module-output": ["network.cidr", "network.cid"],
  variable: ["of vars.teams", "of vars.team"],
  function: ["length: 2", 'length: functions.cidrhost("10.0.0.0/8", 1)'],
  config: ['"hashicorp/local"', '"hashicorp/local", config: { region: "x" }'],
};

test("after init, plain tsc passes a right program and fails each wrong one", async (t) => {
  const child = `import { defineModule, sensitive } from "tufa";
export default defineModule({
  providers: { ledger: { source: "../ledger.provider.ts", config: (vars) => ({ zone: vars.zone, token: vars.token }) } },
  variables: { zone: { type: "string" }, token: { type: "string", sensitive: true, default: "" } },
  async run({ providers: { ledger } }) {
    const item = ledger.configure("b", { token: sensitive("x") }).resource("ledger_item", "a", { name: ledger.call("twice", "a"), rule: [{ port: 1 }] }, { ignoreChanges: ["note"] });
    ledger.resource("ledger_item", "one", { name: "one", rule: { port: item.name.length } });
    return { port: item.rule[0].port };
  },
});`;
  const main = PROGRAM.replace("modules: {", 'modules: { child: { source: "./child" },').replace(
    "    return {",
    '    modules.child.call("c", { zone: network.cidr }, { providers: { local }, dependsOn: [pet] }).port.apply((port) => port.toFixed());\n    return {',
  );
  const wrong = Object.entries(WRONG).map(([name, [right, mistake]]) => [
    `wrong/${name}.ts`,
    PROGRAM.replace(right, mistake),
  ]);
  const box = await sandbox(t, {
    "main.tufa.ts": main,
    "network/main.tf": NETWORK,
    "child/main.tufa.ts": child,
    "parts.ts": `import { type ProviderHandle, type Resource, type ResourceArgs, type RunContext, read } from "tufa";
const anywhere = (provider: ProviderHandle) => provider.resource("any", "a", { b: provider.call("f", 1) }).c.d;
export async function pet(random: ProviderHandle<"hashicorp/random">, { component, functions }: RunContext) {
  const args: ResourceArgs<"hashicorp/random", "random_pet"> = { prefix: functions.cidrhost("10.0.0.0/8", 1).trim() };
  const made: Resource<"hashicorp/random", "random_pet"> = component("c", () => random.resource("random_pet", "p", args));
  anywhere(random);
  (random as ProviderHandle).call("offered_once_configured", "a");
  return (await read(functions.upper(made.id))).trim();
}`,
    ...Object.fromEntries(wrong),
  });
  cpSync(inRepository("test/fixtures/ledger.provider.ts"), box.path("ledger.provider.ts"));
  await box.tufa(["init"]);
  rmSync(box.path("ledger.provider.ts"));
  const { stdout } = await box.run(process.execPath, [inRepository("node_modules/@typescript/native/bin/tsc")], {
    status: "any",
  });
  assert.deepEqual(
    [...new Set(stdout.match(/^\S+(?=\(\d+,\d+\): error)/gm))].sort(),
    wrong.map(([name]) => name).sort(),
    stdout,
  );
  assert.match(stdout, /argument.ts.*RandomPetArgs/);
  assert.match(stdout, /resource-type.ts.*Argument of type '"random_pets"' is not assignable.*"random_/);
});

test("a program that never settles is reported, and its backend and prompts work as in HCL", async (t) => {
  const declarations = `providers: {}, backend: { type: "local", path: "elsewhere.tfstate" }, variables: { a: { type: "number" }, b: {} },`;
  const box = await sandbox(t, {
    "main.tufa.ts": program("return { ...vars };", declarations),
    "terraform.tfvars": "a = 1",
  });
  await box.tufa(["init"]);
  await box.tufa(APPLY, { input: "typed\n" });
  assert.deepEqual(
    Object.values(JSON.parse(box.read("elsewhere.tfstate")).outputs).map(({ value }) => value),
    [1, "typed"],
  );
  box.write({ "main.tufa.ts": program("await new Promise(() => {});", declarations) });
  const { stderr } = await box.tufa([...APPLY, "-var", "b=x"], { status: 1 });
  assert.match(stderr, /main.tufa.ts line 2.*never resolved/s);
  box.write({
    "main.tufa.ts": program('void Promise.reject(new Error("stray")); await new Promise(setImmediate);', declarations),
  });
  assert.match((await box.tufa([...APPLY, "-var", "b=x"], { status: 1 })).stderr, /main.tufa.ts line 4.*stray/s);
});

const ledgerBox = (t, files) =>
  sandbox(t, { "ledger.provider.ts": readFileSync(inRepository("test/fixtures/ledger.provider.ts")), ...files });

test("a program cannot end the process, log into JSON or declare late", async (t) => {
  const box = await ledgerBox(t, { "main.tufa.ts": program(`console.log("chatter"); item("a");`) });
  await box.tufa(["init"]);
  const { stdout, stderr } = await box.tufa([...APPLY, "-json"]);
  assert.doesNotMatch(stdout, /chatter/);
  assert.match(stderr, /chatter/);
  box.write({ "main.tufa.ts": program("process.exit(0);") });
  assert.match((await box.tufa(APPLY, { status: 1 })).stderr, /main.tufa.ts line 4.*process.exit cannot/s);
  box.write({ "main.tufa.ts": program("try { process.exit(0); } catch {}") });
  await box.tufa(APPLY, { status: 1 });
  box.write({ "main.tufa.ts": program(`new Promise((go) => setTimeout(go, 50)).then(() => item("a"));`) });
  assert.equal((await box.tufa(APPLY, { status: 1 })).stderr.match(/Error: Declaration too late/g).length, 1);
  assert.deepEqual([box.read("ledger.log"), box.exists(".terraform.tfstate.lock.info")], ["create a\n", false]);
});

test("what only HCL can do is refused by name in a program", async (t) => {
  const box = await ledgerBox(t, {
    "main.tufa.ts": program(`item("a");`),
    "caller/main.tf": `module "p" { source = "../" }\nimport {\nto = module.p.ledger_item.a\nid = "a"\n}`,
  });
  const refusal = async (args, input?) => unwrapped((await box.tufa(args, { status: 1, input })).stderr);
  await box.tufa(["-chdir=caller", "init"]);
  assert.match(await refusal(["-chdir=caller", "plan"]), /cannot reach into a program.*importId/);
  for (const call of ['provider::ledger::twice("a")', 'try(provider::ledger::twice("a"), "hidden")'])
    assert.match(await refusal(["console"], call), /only the program can call provider::ledger::twice/);
  box.write({ "main.tufa.ts": program(`item("a", {}, { provisioners: [] });`) });
  assert.match(await refusal(["plan"]), /provisioners, which only HCL has/);
});

test("tufa test runs a program, and HCL that calls one", async (t) => {
  const check = (condition) => `assert {\ncondition = ${condition}\nerror_message = "No."\n}`;
  const body = `return { id: item("a", { name: vars.name }, { key: 0 }).id };`;
  const box = await ledgerBox(t, {
    "main.tufa.ts": program(body, `variables: { name: { type: "string", default: "x" } },`),
    "caller/main.tf": `module "p" {\nsource = "../"\nname = "y"\n}`,
    "a.tftest.hcl": `run "own" {\n${check('output.id == "id-x" && ledger_item.a[0].name == var.name')}\n}
run "called" {\nmodule { source = "./caller" }\n${check('module.p.id == "id-y" && run.own.id == "id-x"')}\n}
run "wrong" {\ncommand = plan\n${check('ledger_item.a[0].name == "z"')}\n}`,
    "b.tftest.hcl": `provider "ledger" {}\nrun "configured" {}`,
  });
  await box.tufa(["init"]);
  const { stdout, stderr } = await box.tufa(["test", "-no-color"], { status: 1 });
  assert.match(stdout, /"own"... pass.*"called"... pass.*"wrong"... fail.*"configured"... fail/s, stdout + stderr);
  assert.match(stdout + stderr, /Test assertion failed.*Unsupported test block/s);
  assert.equal(box.read("ledger.log"), "create x\ncreate y\ndelete y\ndelete x\n");
});

test("tufa test mocks a program's providers, in every version and alias, and overrides its resources and calls", async (t) => {
  const body = `const pet = providers.legacy.resource("random_pet", "name", {});
  const a = component("web", () => ledger.configure("west", {}).resource("ledger_item", "a", { name: pet.id }));
  const b = item("b", {}, { preconditions: [{ condition: vars.fine, message: "No." }] });
  return { ids: [a.id, b.id, modules.net.call("main", {}).cidr, modules.child.call("kid", {}).id, modules.child.call("real", {}).id] };`;
  const declarations = `variables: { fine: { default: true } }, modules: { net: { source: "./net" }, child: { source: "./child" } },
  providers: { ledger: { source: "./ledger.provider.ts" }, legacy: { source: "hashicorp/random", version: "3.7.2" } },`;
  const override = (kind, target, values) =>
    `override_${kind} {\ntarget = ${target}\n${kind === "module" ? "outputs" : "values"} = ${values}\n}`;
  const box = await ledgerBox(t, {
    "main.tufa.ts": program(body, declarations),
    "net/main.tf": `output "cidr" { value = "real" }`,
    "child/main.tufa.ts": program(`return { id: item("c").id };`, "", ".."),
    "a.tftest.hcl": `mock_provider "ledger" {\nmock_resource "ledger_item" { defaults = { id = "any" } }\n}
mock_provider "random" {\nmock_resource "random_pet" { defaults = { id = "cat" } }\n}
${override("resource", "module.web.ledger_item.a", '{ id = "own" }')}
${override("module", "module.main", '{ cidr = "net" }')}
${override("module", "module.kid", '{ id = "kid" }')}
run "mocked" {\nassert {
condition = join(" ", output.ids) == "own any net kid any" && module.web.ledger_item.a.name == "cat"
error_message = join(" ", output.ids)\n}\n}
run "refused" {\ncommand = plan\nvariables { fine = false }\nexpect_failures = [ledger_item.b]\n}`,
    "b.tftest.hcl": `${override("module", "module.main", '{ cidr = "" }')}\n${override("resource", "ledger_item.typo", "{}")}\nrun "misspelt" {}`,
  });
  await box.tufa(["init"]);
  const env = { TF_LOG: "trace", TF_LOG_PATH: "run.log" };
  await box.tufa(["validate", "-no-tests"], { env: { ...env, TF_LOG_PATH: "first.log" } });
  await box.tufa(["test", "-filter=a.tftest.hcl"], { env });
  assert.match(box.read("first.log"), /plugin address/);
  assert.doesNotMatch(box.read("run.log"), /plugin address/);
  const { stdout, stderr } = await box.tufa(["test", "-filter=b.tftest.hcl"], { status: 1 });
  assert.match(stdout + stderr, /Override matches nothing.*ledger_item.typo/s);
  assert.equal(box.exists("ledger.log"), false);
});

test("the static site example is applied, and the library example runs silently to its end", async (t) => {
  const box = await sandbox(t);
  for (const name of ["main.tufa.ts", "site.provider.ts"])
    cpSync(inRepository(`examples/static-site/${name}`), box.path(name));
  await box.tufa(["init", "-input=false"]);
  assert.match((await box.tufa(APPLY)).stdout, /open_in_a_browser = "file:.*public\/index.html"/);
  assert.match(box.read("public/index.html"), /style.css\?[0-9a-f]{8}/);
  await box.run(process.execPath, [inRepository("node_modules/@typescript/native/bin/tsc")]);

  const { stdout, stderr } = await box.run(process.execPath, [inRepository("examples/library/previews.mjs")]);
  assert.equal(stderr, "");
  assert.deepEqual(
    stdout
      .trimEnd()
      .split("\n")
      .filter((line) => !/^(main|redesign): /.test(line)),
    [],
  );
  assert.equal(stdout.match(/: 4 destroyed/g).length, 2);
});

test("a closed workspace leaves no handle and no process behind", async (t) => {
  const script = `import { openWorkspace } from ${JSON.stringify(inRepository("dist/index.js"))};
import { execFileSync } from "node:child_process";
const list = () => process.getActiveResourcesInfo().filter((name) => !["Timeout", "CloseReq"].includes(name));
// Node opens its own standard error whenever a socket closes.
void process.stderr;
const before = list().length;
const workspace = await openWorkspace({ dir: "." });
await workspace.init();
await workspace.apply(await workspace.plan());
await workspace.close();
await new Promise((resolve) => setTimeout(resolve));
const handles = list().length - before;
const children = execFileSync("ps", ["-o", "args=", "--ppid", String(process.pid)], { encoding: "utf8" });
console.log(JSON.stringify({ handles, children: children.match(/terraform-provider-|call.js/g) }));`;
  const box = await sandbox(t, { "main.tufa.ts": PROGRAM, "network/main.tf": NETWORK, "run.mjs": script });
  const { stdout, stderr } = await box.run(process.execPath, ["run.mjs"]);
  assert.deepEqual([JSON.parse(stdout), stderr], [{ handles: 0, children: null }, ""]);
});

test("an ephemeral resource or variable reaches a provider, and no plan or state", async (t) => {
  const body = `const password = providers.random.ephemeral("random_password", "p", { length: 24, special: false });
  const token = interpolate\`\${vars.prefix}\${password.result}\`;
  ledger.configure("signed", { token }).resource("ledger_item", "a", { name: "a", note: process.env.LEAK && token });`;
  const declarations = `variables: { prefix: { ephemeral: true } },
  providers: { random: { source: "hashicorp/random" }, ledger: { source: "./ledger.provider.ts" } },`;
  const ledger = readFileSync(inRepository("test/fixtures/ledger.provider.ts"));
  const box = await sandbox(t, { "main.tufa.ts": program(body, declarations), "ledger.provider.ts": ledger });
  await box.tufa(["init"]);
  await box.tufa(["plan", "-out=saved", "-var=prefix=planned-"]);
  await box.tufa(["apply", "-var=prefix=applied-", "saved"]);
  assert.match(box.read("ledger.log"), /^create a applied-\w{24}\n$/);
  assert.doesNotMatch(box.read("terraform.tfstate") + gunzipSync(readFileSync(box.path("saved"))), /planned-|applied-/);
  const { stderr } = await box.tufa(["plan", "-var=prefix=x"], { env: { LEAK: "1" }, status: 1 });
  assert.match(stderr, /ephemeral/i);
});

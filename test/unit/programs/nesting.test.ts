import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench, requireLedger } from "../../support/program-bench.ts";

const MIDDLE = `${requireLedger("..")}
variable "seed" { type = string }
variable "label" { default = "m" }
resource "ledger_item" "mid" {
  name = var.label
  note = var.seed
}
resource "ledger_item" "aside" { name = "\${var.label}-aside" }
module "inner" {
  source   = "../leaf"
  for_each = toset(["k"])
  late     = ledger_item.mid.id
  label    = "\${ledger_item.mid.name}-leaf"
}
output "deep" { value = module.inner["k"].id }
`;
const leaf = (body = `item("leaf", { name: vars.label, note: vars.late })`) =>
  program(
    `item("spare", { name: vars.label + "-spare" }); return { id: ${body}.id };`,
    `variables: { late: { type: "string", deferred: true }, label: { type: "string" } },`,
    "..",
  );
const ROOT_DECLARATIONS = `modules: { middle: { source: "./middle" } },
  providers: { ledger: { source: "./ledger.provider.ts", config: { zone: "z", token: "t" } } },`;
const root = (call = `"main", { seed: top.id }`) =>
  program(
    `const top = item("top"); const made = modules.middle.call(${call}); return { end: item("end", { note: made.deep }).note };`,
    ROOT_DECLARATIONS,
  );
const FILES = { "main.tufa.ts": root(), "middle/main.tf": MIDDLE, "leaf/main.tufa.ts": leaf() };
const LEAF = 'module.main.module.inner["k"].ledger_item';

test("values, dependencies and providers pass from a program through HCL to a program and back", async (t) => {
  const bench = await programBench(t, FILES);
  assert.deepEqual((await bench.apply()).outputs, { end: "id-m-leaf" });
  assert.deepEqual(bench.dependencies("end"), [
    "ledger_item.top",
    "module.main.ledger_item.mid",
    "module.main.module.inner.ledger_item.leaf",
  ]);
  assert.deepEqual(bench.dependencies("aside"), []);
  assert.ok(bench.operations().every((line) => line.endsWith(" z t")));
  assert.deepEqual(await bench.actions(), {});

  bench.write("main.tufa.ts", root(`"main", { seed: top.id, label: "n" }`));
  assert.deepEqual((await bench.apply()).outputs, { end: "id-n-leaf" });
  const replaced = bench.operations();
  assert.ok(replaced.indexOf("delete m-leaf z t") < replaced.indexOf("delete m z t"));

  await bench.workspace.destroy();
  const chain = ["end", "n-leaf", "n", "top"].map((name) => `delete ${name} z t`);
  assert.deepEqual(
    bench.operations().filter((line) => chain.includes(line)),
    chain,
  );
});

test("targets and exclusions reach across languages, and never delete what they pass over", async (t) => {
  const bench = await programBench(t, FILES);
  const planned = async (request) => Object.keys(await bench.actions(request));
  const chain = ["ledger_item.top", "module.main.ledger_item.mid", `${LEAF}.leaf`];
  assert.deepEqual(await planned({ target: [`${LEAF}.leaf`] }), chain);
  assert.deepEqual(await planned({ target: ["ledger_item.end"] }), ["ledger_item.end", ...chain]);
  assert.deepEqual(await planned({ exclude: ["ledger_item.top"] }), ["module.main.ledger_item.aside"]);
  assert.equal((await planned({ exclude: [`${LEAF}.leaf`] })).length, 4);
  await bench.apply();
  for (const address of ["ledger_item.top", "module.main", "module.main.ledger_item.mid", `${LEAF}.leaf`]) {
    assert.deepEqual(await planned({ target: [address] }), []);
    assert.deepEqual(await planned({ exclude: [address] }), []);
  }
  assert.deepEqual(await planned({ mode: "destroy", target: [`${LEAF}.leaf`] }), ["ledger_item.end", `${LEAF}.leaf`]);
});

test("moves hold at any depth", async (t) => {
  const bench = await programBench(t, FILES);
  await bench.apply();
  bench.write("main.tufa.ts", root(`"other", { seed: top.id }, { key: "a", movedFrom: "module.main" }`));
  assert.deepEqual(await bench.actions(), {});
  await bench.apply();
  bench.write(
    "middle/main.tf",
    `${MIDDLE.replace('"aside"', '"beside"')}\nmoved {\n from = ledger_item.aside\n to = ledger_item.beside\n}`,
  );
  bench.write(
    "leaf/main.tufa.ts",
    leaf(`item("twig", { name: vars.label, note: vars.late }, { movedFrom: "ledger_item.leaf" })`),
  );
  assert.deepEqual(await bench.actions(), {});
});

test("HCL passes configurations to a program, and waits for all of it", async (t) => {
  const main = (label) => `${requireLedger(".")}
provider "ledger" {
  alias = "west"
  zone  = "west"
  token = "t"
}
resource "ledger_item" "top" { name = "top" }
module "made" {
  source    = "./leaf"
  providers = { ledger = ledger.west }
  late      = ledger_item.top.id
  label     = ${label}
}
resource "ledger_item" "end" {
  name       = "end"
  depends_on = [module.made]
}
output "id" { value = module.made.id }`;
  const bench = await programBench(t, { "main.tf": main("ledger_item.top.id"), "leaf/main.tufa.ts": leaf() });
  assert.match(
    await failureOf(bench.workspace.plan()),
    /^main.tf:\d+: Unknown value for a plain variable.*deferred: true/,
  );
  bench.write("main.tf", main('sensitive("x")'));
  assert.match(await failureOf(bench.workspace.plan()), /Sensitive value for a plain variable/);

  bench.write("main.tf", main('"x"'));
  assert.deepEqual((await bench.apply()).outputs, { id: "id-x" });
  assert.deepEqual(bench.operations().sort(), ["create end", "create top", "create x west t", "create x-spare west t"]);
  assert.deepEqual(bench.dependencies("end"), [
    "ledger_item.top",
    "module.made.ledger_item.leaf",
    "module.made.ledger_item.spare",
  ]);

  bench.write("main.tf", main('"x"').split('resource "')[0]);
  await bench.apply();
  assert.deepEqual(bench.operations().sort(), ["delete end", "delete top", "delete x west t", "delete x-spare west t"]);
});

test("each instance of a program has its own provider, and an HCL module gets the aliases that it asks for", async (t) => {
  const zoned = program(
    `item("a", { name: vars.zone });`,
    `variables: { zone: {} },
    providers: { ledger: { source: "../ledger.provider.ts", config: (vars) => ({ zone: vars.zone }) } },`,
  );
  const main = (zones, passed) =>
    program(
      `for (const zone of ${JSON.stringify(zones)}) modules.zoned.call("z", { zone }, { key: zone });
      modules.hcl.call("h", {}, { providers: { ${passed} } });`,
      `modules: { zoned: { source: "./zoned" }, hcl: { source: "./hcl" } },`,
    );
  const hcl = `${requireLedger("..", ", configuration_aliases = [ledger.far]")}resource "ledger_item" "h" {\n provider = ledger.far\n name = "h"\n}`;
  const passed = `"ledger.far": ledger.configure("south", { zone: "south" })`;
  const bench = await programBench(t, {
    "main.tufa.ts": main(["p", "q"], ""),
    "zoned/main.tufa.ts": zoned,
    "hcl/main.tf": hcl,
  });
  assert.match(await failureOf(bench.workspace.plan()), /needs "ledger.far"/);
  bench.write("main.tufa.ts", main(["p", "q"], passed));
  await bench.apply();
  assert.deepEqual(bench.operations().sort(), ["create h south", "create p p", "create q q"]);
  // An instance takes its provider's configuration with it, so it is destroyed before it is dropped.
  bench.write("main.tufa.ts", main(["p"], passed));
  assert.match(await failureOf(bench.apply()), /Provider configuration not present/);
  bench.write("main.tufa.ts", main(["p", "q"], passed));
  await bench.workspace.destroy({ target: ['module.z["q"]'] });
  bench.write("main.tufa.ts", main(["p"], passed));
  await bench.apply();
  assert.deepEqual(bench.operations(), ["delete q q"]);
});

test("a replacement under a program whose plain variable comes from the replaced resource does not wait for itself", async (t) => {
  const main = (name) =>
    program(
      `modules.child.call("c", { name: item("top", { name: "${name}" }).name });`,
      `modules: { child: { source: "./child" } },`,
    );
  const child = program(
    `for (const each of ["own", "shared"]) modules[each].call(each, { name: vars.name });`,
    `variables: { name: {} }, modules: { own: { source: "../own" }, shared: { source: "../shared" } },`,
    "..",
  );
  const hcl = (inside) =>
    `${requireLedger("..")}variable "name" {}\nresource "ledger_item" "a" {\n name = var.name\n${inside}}\n`;
  const bench = await programBench(t, {
    "main.tufa.ts": main("one"),
    "child/main.tufa.ts": child,
    "own/main.tf": `${hcl("")}provider "ledger" { zone = "own" }`,
    "shared/main.tf": hcl('provisioner "local-exec" {\n when = destroy\n command = "echo gone > farewell"\n}\n'),
  });
  await bench.apply();
  bench.write("main.tufa.ts", main("two"));
  assert.equal((await bench.apply()).summary.destroy, 3);
  assert.equal(bench.read("farewell"), "gone\n");
});

test("HCL whose keys come from something excluded is left alone, whether or not they are known", async (t) => {
  const main = (name) =>
    program(`modules.m.call("m", { seed: item("${name}").id });`, `modules: { m: { source: "./m" } },`);
  const bench = await programBench(t, {
    "main.tufa.ts": main("a"),
    "m/main.tf": `${requireLedger("..")}
variable "seed" {}
resource "ledger_item" "counted" {
  count = length(var.seed) - 3
  name  = "counted"
}
resource "ledger_item" "free" { name = "free" }
module "each" {
  source   = "./each"
  for_each = toset([var.seed])
}`,
    "m/each/main.tf": `resource "terraform_data" "x" {}`,
  });
  const exclude = ["ledger_item.a", "ledger_item.b"];
  assert.deepEqual(await bench.actions({ exclude }), { "module.m.ledger_item.free": "create" });
  await bench.apply({ exclude });
  await bench.apply({ target: ["ledger_item.a"] });
  assert.equal((await bench.apply()).summary.add, 2);
  bench.write("main.tufa.ts", main("b"));
  assert.deepEqual(await bench.actions({ exclude }), {});
});

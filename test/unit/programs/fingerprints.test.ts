import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const NOW = "String(Math.random())";
const SECRET = `variables: { key: { sensitive: true, default: "k" } },`;
/** Its name is known while planning, and its id is not. */
const FIRST = `const first = item("old", { name: "replaced" });`;

async function withItem(t, files = {}, declarations = "") {
  const bench = await programBench(t, { [MAIN]: program(`item("old");`, declarations), ...files });
  await bench.apply();
  bench.operations();
  return bench;
}

test("an argument that differs in the apply is blamed on its line, before any change", async (t) => {
  const bench = await withItem(t);
  const mistakes = [
    `note: ${NOW}`,
    `note: interpolate\`\${first.id}\${${NOW}}\``,
    `note: jsonencode({ at: [${NOW}], id: first.id })`,
    `note: first.name.apply(async (name) => name + ${NOW})`,
    `note: vars.key.apply(() => ${NOW})`,
    `note: functions.upper(functions.format("%s%s", first.name, ${NOW}))`,
    `note: all([]).apply(() => ${NOW})`,
    `note: first.name.apply(() => functions.upper(first.name).apply((name) => name + ${NOW}))`,
    `rule: [{ port: first.id.length }, { port: first.name.apply(Math.random) }]`,
  ];
  for (const mistake of mistakes) {
    bench.write(MAIN, program(`${FIRST}\nitem("a", { ${mistake} });`, SECRET));
    const message = /^main.tufa.ts:3: Program differs from its plan.*ledger_item.a another "(note|rule)"/;
    assert.match(await failureOf(bench.apply()), message, mistake);
  }
  assert.deepEqual(bench.operations(), []);
});

test("an apply in which the program declares other things than in the plan changes nothing", async (t) => {
  const bench = await withItem(t, { names: "new" });
  bench.write(MAIN, program(`for (const name of functions.file("names").split(" ")) item(name);`));
  const plan = await bench.workspace.plan();
  bench.write("names", "new old");
  assert.match(await failureOf(bench.workspace.apply(plan)), /^main.tufa.ts:3: .*now declares ledger_item.old/);
  const larger = await bench.workspace.plan();
  bench.write("names", "old");
  assert.match(await failureOf(bench.workspace.apply(larger)), /now does not declare ledger_item.new/);
  assert.deepEqual(bench.operations(), []);
});

test("the argument of a module call is compared too", async (t) => {
  const declarations = `modules: { child: { source: "./child" } },`;
  const child = `variable "note" {}\nresource "terraform_data" "a" { input = var.note }`;
  const bench = await withItem(t, { "child/main.tf": child }, declarations);
  bench.write(
    MAIN,
    program(`${FIRST}\nmodules.child.call("c", { note: first.name.apply(() => ${NOW}) });`, declarations),
  );
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:5: Program differs.*module.c another "note"/);
  assert.deepEqual(bench.operations(), []);
});

test("a secret that an argument is computed from is not noted in the plan", async (t) => {
  const bench = await withItem(t);
  const secret = `functions.sensitive(functions.file("key"))`;
  bench.write("key", "hunter2");
  bench.write(MAIN, program(`item("old", { note: ${secret}.apply(() => ${NOW}) });`));
  const plan = await bench.workspace.plan();
  await plan.save("saved");
  assert.doesNotMatch(bench.read("saved"), /hunter2/);
  assert.match(await failureOf(bench.workspace.apply(plan)), /Program differs from its plan.*"note"/);
  assert.deepEqual(bench.operations(), []);
});

test("what the plan did not know, ignores or throws away may differ, and a function is called once", async (t) => {
  const bench = await withItem(t);
  bench.write(MAIN, program(`item("old", { size: 2, note: ${NOW} }, { ignoreChanges: ["note"] });`));
  await bench.apply();
  assert.deepEqual(bench.operations(), ["update old"]);

  const body = `${FIRST} let calls = 0;
item("unknown", { note: first.id.apply((id) => id + ${NOW}) });
item("dropped", { note: first.name.apply((name) => ({ name, at: ${NOW} })).name });
const [upper, lower] = [first.name, item("other").name].map((name) => functions.upper(name).apply(String));
item("alike", { name: upper, note: lower });
item("counted", { size: first.name.apply(() => ++calls) });`;
  bench.write(MAIN, program(body));
  assert.equal((await bench.apply()).summary.add, 6);
});

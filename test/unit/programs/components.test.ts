import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const CHILD = `modules: { child: { source: "./child" } },`;

async function applied(t, body, declarations = "", files = {}) {
  const bench = await programBench(t, { [MAIN]: program(body, declarations), ...files });
  await bench.apply();
  bench.operations();
  return { ...bench, rewrite: (next) => bench.write(MAIN, program(next, declarations)) };
}

/** Applies, and gives the addresses in state. Nothing may have been done to any object. */
async function afterMoving(bench, body) {
  bench.rewrite(body);
  await bench.apply();
  assert.deepEqual([bench.operations(), await bench.actions()], [[], {}]);
  return bench.workspace.state.list();
}

test("a component is a module in state, across awaits and side by side, and can call a module", async (t) => {
  const body = `const first = item("first");
  const web = (key, wait) => component("web", async () => {
    await new Promise((go) => setTimeout(go, wait));
    component("inner", () => modules.child.call("c", {}));
    return item("a", { name: key });
  }, { key, dependsOn: [first] });
  const [x] = await Promise.all([web("x", 20), web("y", 1)]);
  item("last", { note: x.id });`;
  const bench = await applied(t, body, CHILD, { "child/main.tufa.ts": program(`item("leaf");`, "", "..") });
  assert.deepEqual(await bench.workspace.state.list(), [
    "ledger_item.first",
    "ledger_item.last",
    'module.web["x"].ledger_item.a',
    'module.web["y"].ledger_item.a',
    'module.web["x"].module.inner.module.c.ledger_item.leaf',
    'module.web["y"].module.inner.module.c.ledger_item.leaf',
  ]);
  assert.deepEqual(bench.dependencies("leaf"), ["ledger_item.first"]);
  assert.deepEqual(bench.dependencies("last"), ["ledger_item.first", "module.web.ledger_item.a"]);
  const target = ['module.web["y"].module.inner'];
  assert.equal((await bench.workspace.plan({ mode: "destroy", target })).summary.destroy, 1);
  assert.equal((await bench.workspace.destroy()).summary.destroy, 6);
});

test("a resource moves into a component and out again, and renaming one is one move", async (t) => {
  const bench = await applied(t, `item("a"); item("b");`);
  const into = `component("old", () => ["a", "b"].forEach((name) => item(name, {}, { movedFrom: "../ledger_item." + name })));`;
  assert.deepEqual(await afterMoving(bench, into), ["module.old.ledger_item.a", "module.old.ledger_item.b"]);
  const renamed = `component("new", () => [item("a"), item("b")], { key: "k", movedFrom: "module.old" });`;
  assert.deepEqual(await afterMoving(bench, renamed), [
    'module.new["k"].ledger_item.a',
    'module.new["k"].ledger_item.b',
  ]);
  const out = `item("a", {}, { movedFrom: 'module.new["k"].ledger_item.a' });
  component("other", () => item("b", {}, { key: 0, movedFrom: '../module.new["k"].ledger_item.b' }));`;
  assert.deepEqual(await afterMoving(bench, out), ["ledger_item.a", "module.other.ledger_item.b[0]"]);
  const implied = `item("a"); component("other", () => item("b"), { key: 0 });`;
  assert.deepEqual(await afterMoving(bench, implied), ["ledger_item.a", "module.other[0].ledger_item.b"]);

  bench.rewrite(`item("a", {}, { movedFrom: "../ledger_item.z" });`);
  assert.match(await failureOf(bench.apply()), /leads out of the root module/);
});

test("a resource moves into a called program", async (t) => {
  const child = program(`item("a", {}, { movedFrom: "../ledger_item.a" });`, "", "..");
  const bench = await applied(t, `item("a");`, CHILD, { "child/main.tufa.ts": child });
  assert.deepEqual(await afterMoving(bench, `modules.child.call("c", {});`), ["module.c.ledger_item.a"]);
});

test("preventDestroy holds for an instance of a component that is dropped, and names cannot clash", async (t) => {
  const tenants = (keys) =>
    `for (const key of ${keys}) component("t", () => item("db", {}, { preventDestroy: true }), { key });`;
  const bench = await applied(t, tenants(`["a", "b"]`), CHILD, { "child/main.tf": "" });
  bench.rewrite(tenants(`["a"]`));
  assert.match(await failureOf(bench.apply()), /cannot be destroyed.*module.t\["b"\].ledger_item.db/);
  bench.rewrite(`component("t", () => {}); modules.child.call("t", {});`);
  assert.match(await failureOf(bench.apply()), /Duplicate address: module.t is already/);
  bench.rewrite(`component("t", { key: "a" }, () => {});`);
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Invalid component/);
});

test("removed forgets a resource or a component, and refuses one that is still declared", async (t) => {
  const bench = await applied(t, `item("a"); item("b"); component("web", () => item("c"));`);
  bench.rewrite(`item("a"); removed("ledger_item.a");`);
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Removed object is still declared/);
  bench.rewrite(`removed("ledger_item.a"); removed("module.web");`);
  assert.equal((await bench.apply()).summary.forget, 2);
  assert.deepEqual(bench.operations(), ["delete b"]);
});

test("removed without a component's key forgets the object in each of its instances", async (t) => {
  const each = (body) => `for (const key of ["x", "y"]) component("web", () => { ${body} }, { key });`;
  const bench = await applied(t, each(`item("a"); item("b");`));
  bench.rewrite(`${each(`item("a");`)} removed("module.web.ledger_item.a");`);
  assert.match(await failureOf(bench.apply()), /Removed object is still declared/);
  bench.rewrite(`${each("")} removed("module.web.ledger_item.a"); removed('module.web["x"].ledger_item.b');`);
  assert.equal((await bench.apply()).summary.forget, 3);
  assert.deepEqual(bench.operations(), ["delete b"]);
});

test("a component that throws fails the plan even if the program goes on", async (t) => {
  const bench = await applied(t, `component("web", () => item("a"));`);
  const mistakes = [
    `try { component("web", () => { throw new Error("no"); }); } catch {}`,
    `await Promise.allSettled([component("web", async () => { throw new Error("no"); })]);`,
    `await component("outer", async () => component("web", async () => { throw new Error("no"); }));`,
  ];
  for (const mistake of mistakes) {
    bench.rewrite(mistake);
    await assert.rejects(bench.apply(), ({ diagnostics }) => diagnostics.map(({ detail }) => detail).join() === "no");
  }
  assert.deepEqual(bench.operations(), []);
});

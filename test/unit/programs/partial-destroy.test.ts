import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench, requireLedger } from "../../support/program-bench.ts";

const CALLS = 'modules: { inner: { source: "./inner" } },';
const destroying = async (bench, request) => Object.keys(await bench.actions({ mode: "destroy", ...request }));

test("a targeted destroy leaves each instance that the program has untied from the target", async (t) => {
  const config = (tied: string[], keys = ["x", "y"]) =>
    program(`const cache = item("cache");
      for (const key of ${JSON.stringify(keys)}) item("db", { name: key }, { key, dependsOn: ${JSON.stringify(tied)}.includes(key) ? [cache] : [] });
      item("late", { note: item("seed").id.apply(() => cache.id) });`);
  const bench = await programBench(t, { "main.tufa.ts": config(["x", "y"]) });
  await bench.apply();
  bench.write("main.tufa.ts", config(["y"]));
  assert.deepEqual(await destroying(bench, { target: ["ledger_item.cache"] }), [
    "ledger_item.cache",
    'ledger_item.db["y"]',
    "ledger_item.late",
  ]);
  bench.write("main.tufa.ts", config([], ["y"]));
  assert.deepEqual(await destroying(bench, { target: ["ledger_item.cache"] }), [
    "ledger_item.cache",
    "ledger_item.late",
  ]);
});

test("that holds for HCL that a program calls, and an exclusion keeps what is newly used", async (t) => {
  const config = (seed: string) =>
    program(`const [old, next] = [item("old"), item("next")]; modules.inner.call("m", { seed: ${seed}.id });`, CALLS);
  const bench = await programBench(t, {
    "main.tufa.ts": config("old"),
    "inner/main.tf": `${requireLedger("..")}variable "seed" {}
      resource "ledger_item" "db" {
        name = "db"
        note = var.seed
      }`,
  });
  await bench.apply();
  const target = ["ledger_item.old"];
  assert.deepEqual(await destroying(bench, { target }), [...target, "module.m.ledger_item.db"]);
  bench.write("main.tufa.ts", config("next"));
  assert.deepEqual(await destroying(bench, { target }), target);
  assert.deepEqual(await destroying(bench, { exclude: ["module.m"] }), []);
});

test("and for HCL that calls a program", async (t) => {
  const config = (note: string) => `${requireLedger(".")}module "m" { source = "./inner" }
    resource "ledger_item" "db" {
      name = "db"
      note = module.m.${note}
    }`;
  const bench = await programBench(t, {
    "main.tf": config("id"),
    "inner/main.tufa.ts": program('return { id: item("cache").id, fixed: "x" };', "", ".."),
  });
  await bench.apply();
  const target = ["module.m.ledger_item.cache"];
  assert.deepEqual(await destroying(bench, { target }), ["ledger_item.db", ...target]);
  bench.write("main.tf", config("fixed"));
  assert.deepEqual(await destroying(bench, { target }), target);
});

test("a destroy follows the moves of a called module, and so heeds its protection", async (t) => {
  const inner = (name: string, more = "") =>
    `${requireLedger("..")}resource "ledger_item" "${name}" {\n name = "db"\n ${more}\n}\n`;
  const bench = await programBench(t, {
    "main.tufa.ts": program('modules.inner.call("m", {});', CALLS),
    "inner/main.tf": inner("old"),
  });
  await bench.apply();
  const moved = "moved {\n from = ledger_item.old\n to = ledger_item.db\n}";
  bench.write("inner/main.tf", inner("db", "lifecycle { prevent_destroy = true }") + moved);
  assert.match(await failureOf(destroying(bench, {})), /Instance cannot be destroyed/);
});

test("a destroy refuses a move from what the program still declares", async (t) => {
  const bench = await programBench(t, { "main.tufa.ts": program('item("a");') });
  await bench.apply();
  bench.write("main.tufa.ts", program('item("a"); item("b", {}, { movedFrom: "ledger_item.a" });'));
  assert.match(await failureOf(destroying(bench, {})), /Moved object still exists/);
});

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { failureOf, program, programBench, workspaceInProcess } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const ZONED = `variables: { zone: { default: "main" } },
providers: { ledger: { source: "./ledger.provider.ts", config: ({ zone }) => ({ zone }) } },`;
const reopen = ({ dir }, options = {}) => workspaceInProcess({ dir, env: { HOME: dir }, ...options });

test("a plan lists its changes with plain values, and leaves out what stays", async (t) => {
  const bench = await programBench(t, { [MAIN]: program(`item("a"); item("b"); item("c");`) });
  await bench.apply();
  bench.write(
    MAIN,
    program(`item("a"); item("b", { name: "new" }); item("d", { name: "c" }, { movedFrom: "ledger_item.c" });`),
  );
  const plan = await bench.workspace.plan();
  const { changes, drift } = plan;
  assert.doesNotMatch(inspect(plan, { depth: 9 }), /id-b/);
  const brief = changes.map((each) => [
    each.address,
    each.previousAddress,
    each.actions,
    each.before.id,
    each.after.id,
  ]);
  assert.deepEqual(brief, [
    ["ledger_item.b", undefined, ["delete", "create"], "id-b", undefined],
    ["ledger_item.d", "ledger_item.c", ["no-op"], "id-c", "id-c"],
  ]);
  assert.deepEqual(drift, []);
});

test("minimalRefresh reads only what would change, and the plan says how much it left out", async (t) => {
  const bench = await programBench(t, { [MAIN]: program(`item("a"); item("b"); item("c");`) });
  await bench.apply();
  bench.write(MAIN, program(`item("a", { size: 1 }); item("b"); item("c");`));
  const refreshed = [];
  const onEvent = ({ type, step, address }) => type === "step-start" && step === "refresh" && refreshed.push(address);
  const plan = await bench.workspace.plan({ minimalRefresh: true, onEvent });
  assert.deepEqual([refreshed, plan.unread], [["ledger_item.a"], 2]);
  assert.equal((await bench.workspace.apply(plan)).summary.change, 1);
  assert.equal((await bench.workspace.plan()).unread, undefined);
});

test("the state can be read and edited, and an object imported", async (t) => {
  const bench = await programBench(t, { [MAIN]: program(`return { id: item("a").id, size: 2n ** 70n };`) });
  const { workspace } = bench;
  const { state } = workspace;
  assert.deepEqual([await state.list(), await state.pull(), await workspace.outputs()], [[], "", {}]);
  await bench.apply();
  assert.deepEqual(await workspace.outputs(), { id: "id-a", size: 2n ** 70n });
  const pulled = await state.pull();

  await state.taint("ledger_item.a");
  assert.deepEqual(await bench.actions(), { "ledger_item.a": "delete+create" });
  await state.untaint("ledger_item.a");
  await state.move("ledger_item.a", "ledger_item.b");
  assert.deepEqual(await state.list(), ["ledger_item.b"]);
  assert.equal((await state.get("ledger_item.b")).id, "id-a");
  assert.deepEqual(await state.remove("ledger_item.b"), ["ledger_item.b"]);
  await workspace.import("ledger_item.a", "other");
  assert.equal((await state.get("ledger_item.a")).id, "id-other");

  assert.match(await failureOf(state.push(pulled)), /State not pushed/);
  await state.push(pulled, { force: true });
  assert.deepEqual(await bench.actions(), {});
  assert.match(await failureOf(state.remove(["ledger_item.a"])), /address must be a string/);
  assert.match(await failureOf(workspace.plan({ variables: { f() {} } })), /variables.f: a function cannot/);
  assert.match(await failureOf(workspace.forceUnlock("none")), /Cannot unlock the state/);
});

test("destroy uses the variables of the last apply that went ahead, and never guesses them", async (t) => {
  const bench = await programBench(t, { [MAIN]: program(`item("a");`, ZONED) });
  const stale = await bench.workspace.plan({ variables: { zone: "stale" } });
  await (await bench.workspace.plan({ variables: { zone: "tenant" } })).save("saved");
  const applier = reopen(bench);
  assert.match(await failureOf(applier.destroy()), /Destroy needs variables.*zone/);
  await applier.apply(await applier.loadPlan("saved"));
  await assert.rejects(bench.workspace.apply(stale), { code: "stale-plan" });
  assert.match(await failureOf(bench.workspace.destroy()), /Destroy needs variables/);
  await applier.destroy();
  assert.deepEqual(bench.operations(), ["create a tenant", "delete a tenant"]);
});

test("a misspelt workspace has nothing to destroy and says so, and a real one can be deleted", async (t) => {
  const bench = await programBench(t, { [MAIN]: program(`item("a");`) }, { name: "staging" });
  await bench.apply();
  const misspelt = reopen(bench, { name: "stagnig" });
  await misspelt.init();
  await assert.rejects(misspelt.destroy(), { code: "no-state" });
  await assert.rejects(misspelt.plan({ mode: "destroy" }), { code: "no-state" });
  const { workspace } = bench;
  assert.deepEqual(await workspace.listWorkspaces(), ["default", "staging"]);
  assert.match(await failureOf(workspace.deleteWorkspace("staging")), /still manages/);
  await workspace.destroy();
  assert.equal((await workspace.destroy()).summary.destroy, 0);
  await workspace.deleteWorkspace("staging");
  assert.deepEqual(await workspace.listWorkspaces(), ["default"]);
});

test("a workspace that has applied an empty program can be destroyed", async (t) => {
  const bench = await programBench(t, { [MAIN]: program("") }, { name: "empty" });
  await bench.apply();
  assert.equal((await bench.workspace.destroy()).summary.destroy, 0);
});

test("tenants share a folder through backendConfig, and cannot apply each other's plans", async (t) => {
  const files = { [MAIN]: program(`item("a");`, `backend: { type: "local" },`) };
  const bench = await programBench(t, files, { backendConfig: { path: "ann.tfstate" } });
  const bob = reopen(bench, { backendConfig: { path: "bob.tfstate" } });
  await Promise.all([bob.init(), bench.workspace.init()]);
  await (await bench.workspace.plan()).save("ann.plan");
  assert.match(await failureOf(bob.apply(await bob.loadPlan("ann.plan"))), /Saved plan is for another state/);
  await bench.apply();
  assert.deepEqual([await bob.state.list(), await bench.workspace.state.list()], [[], ["ledger_item.a"]]);
  assert.equal(existsSync(path.join(bench.dir, ".terraform/terraform.tfstate")), false);
  await assert.rejects(bob.destroy(), { code: "no-state" });
  assert.match(await failureOf(reopen(bench, { backendConfig: { pth: "x" } }).plan()), /Did you mean "path"/);
  assert.match(await failureOf(reopen(bench, { backendConfig: { path: [] } }).plan()), /In backendConfig/);
});

test("a simulation mocks every provider, takes overrides over mocks, and touches nothing", async (t) => {
  const body = `const { echo } = ledger.data("ledger_echo", "e", { text: "t" });
  const ids = [0, 1, 2].map((key) => item("a", { name: echo }, { key }).id);
  return { ids, first: await read(echo), other: item("b", {}, { importId: "x" }).name };`;
  const bench = await programBench(t, { [MAIN]: program(body) });
  const { simulate } = bench.workspace;
  const mocks = { ledger_item: { id: "any" }, "data.ledger_echo": { echo: "said" } };
  const { outputs, resources } = await simulate({ mocks, overrides: { "ledger_item.a[1]": { id: "own" } } });
  assert.deepEqual(outputs, { ids: ["any", "own", "any"], first: "said", other: "b" });
  assert.deepEqual([resources["ledger_item.a[2]"].name, resources["data.ledger_echo.e"].text], ["said", "t"]);
  assert.equal(new Set((await simulate()).outputs.ids).size, 3);
  assert.match(await failureOf(simulate({ overrides: { "ledger_item.z": {} } })), /Override matches nothing/);
  assert.match(await failureOf(simulate({ mocks: { ledger_item: { idd: "x" } } })), /Did you mean "id"/);
  assert.deepEqual([bench.operations(), await bench.workspace.state.pull()], [[], ""]);
});

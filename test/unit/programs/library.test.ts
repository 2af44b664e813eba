import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { defineModule, openWorkspace } from "../../../src/index.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { failureOf, program, programBench, workspaceInProcess } from "../../support/program-bench.ts";

const inline = (run) =>
  defineModule({
    providers: { ledger: { source: "./ledger.provider.ts" } },
    variables: { name: { default: "a" } },
    run,
  });

test("two workspaces run one inline module at once, each with its own variables and events", async (t) => {
  const module = inline(({ providers, vars }) => ({
    id: providers.ledger.resource("ledger_item", vars.name, { name: vars.name }).id,
  }));
  const use = async (name) => {
    const bench = await programBench(t, {}, { module });
    const events = [];
    const { outputs } = await bench.apply({ variables: { name }, onEvent: (event) => events.push(event) });
    assert.deepEqual(outputs, { id: `id-${name}` });
    const step = { address: `ledger_item.${name}`, step: "create" };
    assert.deepEqual(events, [
      { type: "step-start", ...step },
      { type: "step-complete", ...step },
    ]);
    assert.equal((await bench.workspace.destroy()).summary.destroy, 1);
  };
  await Promise.all(["one", "two"].map(use));
});

test("a character that a program has cut in half becomes U+FFFD, as it would on its way to a provider", async (t) => {
  const cut = "a😀".slice(0, 2);
  const bench = await programBench(t, {}, { module: inline(() => ({ names: { [cut]: cut } })) });
  assert.deepEqual((await bench.apply()).outputs, { names: { "a\uFFFD": "a\uFFFD" } });
});

test("a folder that is opened through a link finds the modules beside its target", async (t) => {
  const dir = temporaryFolder(t, {
    "stacks/app/main.tf": `module "shared" { source = "../shared" }`,
    "stacks/shared/main.tf": `resource "terraform_data" "a" {}`,
  });
  symlinkSync("stacks/app", path.join(dir, "link"));
  const workspace = workspaceInProcess({ dir: path.join(dir, "link"), env: { HOME: dir } });
  t.after(() => workspace.close());
  await workspace.init();
  assert.equal((await workspace.plan()).summary.add, 1);
});

test("an inline module's error names the caller's file", async (t) => {
  const bench = await programBench(
    t,
    {},
    { module: inline(({ providers }) => void providers.ledger.resource("ledger_itme", "a", {})) },
  );
  assert.match(
    await failureOf(bench.workspace.plan()),
    /library.test.ts:\d+: Invalid resource type.*Did you mean "ledger_item"/,
  );
});

test("a signal stops the wait for a program, and the lock is released", async (t) => {
  const controller = new AbortController();
  const module = inline(async () => {
    if (controller.signal.aborted) return;
    await new Promise(() => setImmediate(() => controller.abort()));
  });
  const { workspace } = await programBench(t, {}, { module });
  assert.match(await failureOf(workspace.plan({ signal: controller.signal })), /Interrupted/);
  assert.equal((await workspace.plan()).summary.add, 0);
  await workspace.close();
  assert.match(await failureOf(workspace.plan()), /Workspace is closed/);
});

test("a program that waits for good, in a process that has other work, is given up on", async (t) => {
  const busy = setInterval(() => {}, 1000);
  t.after(() => clearInterval(busy));
  const options = { module: inline(() => new Promise(() => {})), env: { TUFA_PROGRAM_TIMEOUT: "0.01" } };
  const { workspace } = await programBench(t, {}, options);
  assert.match(await failureOf(workspace.plan()), /library.test.ts:\d+: Program failed: It has waited 0.01 seconds/);
});

test("an option that is misspelt or out of place is refused, and so cannot widen a destroy", async (t) => {
  const bench = await programBench(t, { "main.tufa.ts": program(`item("a"); item("b");`) });
  await bench.apply();
  assert.match(await failureOf(bench.workspace.destroy({ targets: ["ledger_item.a"] })), /Did you mean "target"/);
  assert.match(await failureOf(bench.workspace.plan({ mode: "destory" })), /mode must be one of/);
  const { workspace, dir } = bench;
  const plan = await workspace.plan({ mode: "destroy" });
  assert.match(await failureOf(workspace.apply(plan, { target: ["ledger_item.a"] })), /apply has no option "target"/);
  assert.match(await failureOf(workspace.destroy({ mode: "refresh-only" })), /destroy has no option "mode"/);
  assert.match(await failureOf(workspace.destroy({ target: "ledger_item.a" })), /target must be an array/);
  assert.match(await failureOf(workspace.destroy(null)), /options of destroy must be an object/);
  assert.match(await failureOf(openWorkspace({ dir, nam: "staging" })), /Did you mean "name"/);
  assert.match(await failureOf(workspace.destroy({ target: [] })), /one or more addresses/);
  assert.match(await failureOf(openWorkspace({ dir, name: "" })), /name must be a string that is not empty/);
  assert.match(await failureOf(openWorkspace({ dir, backendConfig: { key: undefined } })), /without undefined/);
  assert.equal((await workspace.destroy({ target: ["ledger_item.a"], exclude: undefined })).summary.destroy, 1);
});

test("a failed plan holds nothing but its diagnostics", async (t) => {
  const { workspace } = await programBench(t, { "main.tufa.ts": program(`throw new Error("no");`) });
  assert.deepEqual((await workspace.plan().catch(Object.keys)).sort(), ["diagnostics", "name"]);
});

test("a listener that throws fails the call, and what was made is kept", async (t) => {
  const bench = await programBench(t, { "main.tufa.ts": program(`item("a");`) });
  const onEvent = ({ type }) => assert.notEqual(type, "step-complete", "boom");
  assert.match(await failureOf(bench.apply({ onEvent })), /Error in onEvent: boom/);
  assert.deepEqual(await bench.actions(), {});
});

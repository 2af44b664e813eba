import assert from "node:assert/strict";
import { test } from "node:test";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { applyPlan } from "../../../src/engine/applying/apply-plan.ts";
import { makePlan } from "../../../src/engine/planning/make-plan.ts";
import { createRuntime } from "../../../src/engine/runtime.ts";
import { EVERYTHING } from "../../../src/engine/selection.ts";
import { ProviderPool } from "../../../src/providers/pool.ts";
import { blockType } from "../../../src/providers/schema.ts";
import { fromJson } from "../../../src/values/json.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";

const text = { type: stringType, optional: true };
const block = blockOf({ key: text, note: text });
const request = { source: "example.com/test/box" };
const provider = { address: { module: [], ...request }, request, dependencies: [], config: async () => fromPlain({}) };

/** A step is [name, key, options]. A new key forces a replacement, which is delete-first if the key ends in "!". */
function world() {
  const calls = [];
  const bench = new Bench(
    packageOf(
      { "managed box": { version: 0, block } },
      {
        upgrade: async ({ stored }) => ({ value: fromJson(stored.attributes, blockType(block)), diagnostics: [] }),
        read: async ({ prior }) => ({ ...prior, diagnostics: [] }),
        async plan({ config }) {
          const replaceBy = toPlain(config)?.key.endsWith("!") ? undefined : "create-then-delete";
          return { value: config, requiresReplace: [["key"]], replaceBy, diagnostics: [] };
        },
        async apply({ prior, planned }) {
          const [old, now] = [toPlain(prior), toPlain(planned.value)];
          calls.push(now ? `${old ? "update" : "create"} ${now.key}` : `delete ${old.key}`);
          return { ...planned, diagnostics: [] };
        },
      },
    ),
  );

  async function register(host, steps) {
    for (const [name, key, { note = "", uses = [], was = [] } = {}] of steps) {
      const [address, ...previous] = [name, ...was].map((each) => parseInstance(`box.${each}`));
      const dependencies = uses.map((each) => `box.${each}`);
      await host.register({ address, previous, provider, dependencies, config: async () => fromPlain({ key, note }) });
    }
  }

  /** The source registers `planned` while planning, and `applied` while applying. */
  async function apply(planned, applied = planned, allowLateChanges = true) {
    calls.length = 0;
    const run = (host) => ({
      finished: host.failures
        .settle([register(host, host.purpose === "plan" ? planned : applied)])
        .then(() => ({ outputs: new Map(), checks: [] })),
      removal: async () => ({ provider }),
      selects: () => true,
    });
    const source = { isOpenEnded: true, moves: async () => [], run };
    const pool = new ProviderPool(async () => bench.package);
    const runtime = createRuntime({ pool, signal: bench.controller.signal, parallelism: 10, emit() {}, report() {} });
    const { plan, errors } = await makePlan(runtime, source, bench.state, {
      mode: "normal",
      selection: EVERYTHING,
      replace: [],
      refresh: true,
    });
    if (errors.length > 0) throw new TufaError(errors);
    await applyPlan(runtime, source, plan, bench, { approveLate: async () => allowLateChanges });
    return calls;
  }
  return { apply, calls };
}

test("a replacement that the plan did not show is refused, and so is a harsher order", async () => {
  const { apply, calls } = world();
  await apply([
    ["a", "a1"],
    ["gone", "g"],
  ]);
  await assert.rejects(apply([["a", "a1", { note: "new" }]], [["a", "a2"]]), /box\.a would now be replaced/);
  await assert.rejects(apply([["a", "a2"]], [["a", "a2!"]]), /box\.a would now be replaced/);
  assert.deepEqual(calls, []);
});

test("late changes need leave", async () => {
  const { apply } = world();
  await assert.rejects(apply([], [["late", "l"]], false), /box\.late would now be created/);
  await assert.rejects(apply([["a", "a1"]], [["a", "other"]], false), /box\.a\.key has another value/);
  assert.deepEqual(
    await apply(
      [["a", "a1"]],
      [
        ["a", "a1"],
        ["late", "l"],
      ],
    ),
    ["create a1", "create l"],
  );
});

test("nothing is deleted if a planned change never arrives", async () => {
  const { apply, calls } = world();
  await apply([["old", "o"]]);
  await assert.rejects(apply([["new", "n"]], []), /Planned changes were not applied/);
  assert.deepEqual(calls, []);
});

test("replaced and dropped objects go last, users first", async () => {
  const { apply } = world();
  await apply([
    ["a", "a1"],
    ["b", "b1", { uses: ["a"] }],
    ["c", "c1", { uses: ["a", "b"] }],
  ]);
  const calls = await apply([
    ["a", "a2"],
    ["b", "b2", { uses: ["a"] }],
  ]);
  assert.deepEqual(calls, ["create a2", "create b2", "delete c1", "delete b1", "delete a1"]);
});

test("a user of two delete-first objects goes once, ahead of both", async () => {
  const { apply } = world();
  const steps = (n) => [
    ["a", `a${n}!`],
    ["b", `b${n}!`],
    ["c", `c${n}!`, { uses: ["a", "b"] }],
  ];
  await apply(steps(1));
  assert.deepEqual(await apply(steps(2)), [
    "delete c1!",
    "delete a1!",
    "create a2!",
    "delete b1!",
    "create b2!",
    "create c2!",
  ]);
});

test("a rename that only the apply sees keeps the object", async () => {
  const { apply } = world();
  await apply([["old", "k"]]);
  assert.deepEqual(await apply([], [["new", "k", { was: ["old"] }]]), []);
  assert.deepEqual(await apply([["new", "k"]]), []);
});

test("two goals cannot claim one object, in either order", async () => {
  const { apply } = world();
  await apply([["old", "k"]]);
  const [kept, renamed, rival] = [
    ["old", "k"],
    ["new", "k", { was: ["old"] }],
    ["rival", "k", { was: ["old"] }],
  ];
  for (const steps of [
    [kept, renamed],
    [renamed, kept],
    [renamed, rival],
  ])
    await assert.rejects(apply(steps), /Ambiguous rename/);
});

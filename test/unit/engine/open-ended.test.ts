import assert from "node:assert/strict";
import { test } from "node:test";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { error, TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { applyPlan } from "../../../src/engine/applying/apply-plan.ts";
import { makePlan } from "../../../src/engine/planning/make-plan.ts";
import { createRuntime } from "../../../src/engine/runtime.ts";
import { EVERYTHING } from "../../../src/engine/selection.ts";
import { ProviderPool } from "../../../src/providers/pool.ts";
import { blockType } from "../../../src/providers/schema.ts";
import { fromJson } from "../../../src/values/json.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { childAt, nullValue, unknownValue } from "../../../src/values/value.ts";
import { mapChildren } from "../../../src/values/walk.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";

const text = { type: stringType, optional: true };
const block = blockOf({ key: text, note: text, id: { type: stringType, computed: true } });
const request = { source: "example.com/test/box" };
const provider = { address: { module: [], ...request }, request, dependencies: [], config: async () => fromPlain({}) };
const withId = (object, id) => mapChildren(object, (part, name) => (name === "id" ? id : part));

/** A step is [name, key, options]. A new key forces a replacement, which is delete-first if the key ends in "!". */
function world() {
  const calls = [];
  const bench = new Bench(
    packageOf(
      { "managed box": { version: 0, block } },
      {
        upgrade: async ({ stored }) => ({ value: fromJson(stored.attributes, blockType(block)), diagnostics: [] }),
        read: async ({ prior }) => ({ ...prior, diagnostics: [] }),
        async plan({ prior, config }) {
          const replaceBy = toPlain(config)?.key.endsWith("!") ? undefined : "create-then-delete";
          const isNew = prior.value.kind === "null" || toPlain(config)?.note === "new id";
          const id = isNew ? unknownValue(stringType) : childAt(prior.value, "id");
          return { value: withId(config, id), requiresReplace: [["key"]], replaceBy, diagnostics: [] };
        },
        async apply({ prior, planned }) {
          const value = planned.value.hasUnknown ? withId(planned.value, fromPlain("id")) : planned.value;
          const [old, now] = [toPlain(prior), toPlain(value)];
          calls.push(now ? `${old ? "update" : "create"} ${now.key}` : `delete ${old.key}`);
          if (!now && old.note === "stuck") return { value: prior, diagnostics: [error("Refused", "It is in use.")] };
          return { ...planned, value, diagnostics: [] };
        },
      },
    ),
  );

  async function register(host, steps) {
    for (const [name, key, { note = "", uses = [], was = [] } = {}] of steps) {
      const [address, ...previous] = [name, ...was].map((each) => parseInstance(`box.${each}`));
      const dependencies = uses.map((each) => `box.${each}`);
      const config = async () => withId(fromPlain({ key, note, id: "" }), nullValue(stringType));
      await host.register({ address, previous, provider, dependencies, config });
    }
  }

  /** The source registers `planned` while planning, `rehearsed` in a rehearsal, and `applied` while applying. */
  async function apply(planned, applied = planned, { allowLateChanges = true, rehearsed = applied } = {}) {
    const steps = { plan: planned, survey: rehearsed, apply: applied };
    calls.length = 0;
    const run = (host) => ({
      finished: host.failures
        .settle([register(host, steps[host.purpose])])
        .then(() => ({ outputs: new Map(), checks: [] })),
      removal: async () => ({ provider, mayGoFirst: true }),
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
  await assert.rejects(apply([], [["late", "l"]], { allowLateChanges: false }), /box\.late would now be created/);
  await assert.rejects(
    apply([["a", "a1"]], [["a", "other"]], { allowLateChanges: false }),
    /box\.a\.key has another value/,
  );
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

test("a dropped object goes before the create that succeeds it, which its failure holds back", async () => {
  const { apply, calls } = world();
  await apply([
    ["old", "k"],
    ["spare", "s"],
  ]);
  assert.deepEqual(await apply([["new", "k"]]), ["delete k", "create k", "delete s"]);
  assert.deepEqual(await apply([["other", "o", { note: "stuck" }]]), ["delete k", "create o"]);
  await assert.rejects(apply([["next", "n"]]), /It is in use/);
  assert.deepEqual(calls, ["delete o"]);
});

test("it goes last if the rehearsal would need a value that only the apply has", async () => {
  const [renamed, kept] = [
    ["new", "k"],
    ["kept", "p"],
  ];
  const cases = {
    "another create": [[renamed, kept, ["more", "m"]]],
    "an update's result": [[renamed, ["kept", "p", { note: "new id" }]]],
    "a create that the plan did not see": [
      [renamed, kept],
      [renamed, kept, ["late", "l"]],
    ],
    "an update that the plan did not see": [[renamed], [renamed, ["kept", "p", { note: "late" }]]],
    "one of two predecessors": [[["new", "unlike"]], [["new", "unlike"], kept]],
  };
  for (const [name, [planned, applied]] of Object.entries(cases)) {
    const { apply } = world();
    await apply([["old", "k"], kept]);
    assert.equal((await apply(planned, applied)).at(-1), "delete k", name);
  }
});

test("an object that is declared after all is not deleted, whether the rehearsal or only the apply shows it", async () => {
  const [kept, added] = [
    ["kept", "k"],
    ["new", "n"],
  ];
  for (const [applied, rehearsed] of [
    [
      [added, kept],
      [added, kept],
    ],
    [[kept, added], [added]],
  ]) {
    const { apply } = world();
    await apply([kept]);
    assert.deepEqual(await apply([added], applied, { rehearsed }), ["create n"]);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { order } from "../../../src/engine/ordering/order.ts";
import { findCycle, reachable } from "../../../src/support/cycles.ts";

const provider = { module: [], source: "example.com/test/box" };
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const namesOf = (indexes) => indexes.map((index) => `box.r${index}`).sort();
const waitsOf = (task) => task.waits.keys();

/** Orders one action on each resource, given the indexes of what each depends on now, and what it used to. */
function ordered(action, declared, recorded = declared) {
  const changes = declared.map((indexes, index) => ({
    address: parseInstance(`box.r${index}`),
    action,
    provider,
    dependencies: namesOf(indexes),
    providerDependencies: [],
  }));
  const stored = new Map(changes.map((change, index) => [change, { dependencies: namesOf(recorded[index]) }]));
  const tasks = order(changes, stored);
  const find = (kind, index) => tasks.find((task) => task.kind === kind && task.change === changes[index]);
  const before = (kind, index) => {
    const earlier = [...reachable(waitsOf(find(kind, index)), waitsOf)].filter((task) => task.kind === kind);
    return earlier.map(({ change }) => changes.indexOf(change)).sort((a, b) => a - b);
  };
  return { tasks, before, waits: tasks.reduce((sum, task) => sum + task.waits.size, 0) };
}

test("a chain, and many that depend on many, are ordered with few waits", () => {
  const chain = upTo(400).map(upTo);
  const modules = upTo(400).map((index) => (index < 200 ? [] : upTo(200)));
  for (const dependencies of [chain, modules]) {
    for (const action of ["delete-then-create", "create-then-delete"]) {
      const { waits } = ordered(action, dependencies);
      assert.ok(waits < 40 * 400, `${waits} waits`);
    }
  }
});

test("long lists of dependencies order all that they name, and nothing else", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 40, maxLength: 70 });
  const property = fc.property(graphs, (picks) => {
    const lists = [];
    for (const [index, own] of picks.entries()) {
      const direct = index === 0 ? [] : own.map((pick) => index - 1 - (pick % Math.min(index, 4)));
      lists.push([...new Set(direct.flatMap((other) => [other, ...lists[other]]))].sort((a, b) => a - b));
    }
    const { before } = ordered("delete-then-create", lists);
    for (const [index, list] of lists.entries()) {
      assert.deepEqual(before("build", index), list);
      assert.deepEqual(
        before("remove", index),
        upTo(lists.length).filter((user) => lists[user].includes(index)),
      );
    }
  });
  fc.assert(property, { seed: 17, numRuns: 15 });
});

test("a loop among long lists gives up only its own weakest wait", () => {
  const recorded = upTo(40).map(upTo);
  const declared = recorded.with(0, [39]);
  const { tasks, before } = ordered("delete", declared, recorded);
  assert.equal(findCycle(tasks, waitsOf), undefined);
  assert.deepEqual(before("remove", 0), upTo(40).slice(1));
});

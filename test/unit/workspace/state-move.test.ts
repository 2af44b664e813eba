import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { parseInstance, parseTarget } from "../../../src/addresses/parse.ts";
import { formatObjectId, State } from "../../../src/state/state.ts";
import { moveObjects } from "../../../src/workspace/state/state-move.ts";

function stateOf(...objects) {
  const state = new State();
  for (const [text, more] of objects.map((object) => [object].flat())) {
    state.put({ address: parseInstance(text), provider: { module: [], source: "p" }, dependencies: [], ...more });
  }
  return state;
}

const move = (state, from, to) => moveObjects(state, state, parseTarget(from), parseTarget(to));
const names = (state) => state.objects().map(formatObjectId).sort();

describe("state mv", () => {
  it("takes deposed objects along", () => {
    const state = stateOf("t.a", ["t.a", { deposed: "00000001" }]);
    assert.deepEqual(move(state, "t.a", "t.b[0]"), [{ from: "t.a", to: "t.b[0]" }]);
    assert.deepEqual(names(state), ["t.b[0]", "t.b[0] (deposed object 00000001)"]);
  });

  it("moves a module with its children, but not its keyed namesakes", () => {
    const state = stateOf("module.a.t.x", "module.a.module.b[1].t.y", "module.a[0].t.z");
    move(state, "module.a", 'module.c["k"]');
    assert.deepEqual(names(state), ["module.a[0].t.z", 'module.c["k"].module.b[1].t.y', 'module.c["k"].t.x']);
  });

  it("gives an instance the provider configuration of the resource that it joins", () => {
    const west = { module: [], source: "p", alias: "west" };
    const state = stateOf("t.a", ["t.b[0]", { provider: west }]);
    move(state, "t.a", "t.b[1]");
    assert.equal(state.get({ address: parseInstance("t.b[1]") }).provider.alias, "west");
  });

  it("has recorded dependencies follow", () => {
    const state = stateOf("t.a", ["t.b", { dependencies: ["t.a"] }], ["t.c", { dependencies: ["t.b"] }]);
    move(state, "t.a", "t.z");
    const dependenciesOf = (text) => state.get({ address: parseInstance(text) }).dependencies;
    assert.deepEqual([dependenciesOf("t.b"), dependenciesOf("t.c")], [["t.z"], ["t.b"]]);
  });

  it("refuses a move that cannot be, and leaves the state alone", () => {
    const state = stateOf("t.a", "t.many[0]", "t.other[1]", "module.m.t.x", "module.n.t.y");
    const before = names(state);
    assert.throws(() => move(state, "t.many", "t.other"), /already has t.other/);
    assert.throws(() => move(state, "module.m", "module.n"), /already has module.n/);
    assert.throws(() => move(state, "t.many", "t.new[0]"), /whole resource/);
    assert.throws(() => move(state, "t.a", "data.t.a"), /do not mix/);
    assert.throws(() => move(state, "t.a", "module.m"), /only move to a resource/);
    assert.throws(() => move(state, "t.many[5]", "t.new"), /nothing at t.many\[5\]/);
    assert.deepEqual(names(state), before);
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { contradictions, objectContradictions } from "../../../src/engine/objects/consistency.ts";
import { restoreIgnored } from "../../../src/engine/objects/ignore-changes.ts";
import { allMatch } from "../../../src/engine/objects/set-matching.ts";
import { coerce } from "../../../src/providers/schema-values.ts";
import { convert } from "../../../src/values/convert.ts";
import { identical } from "../../../src/values/equality.ts";
import { formatPath } from "../../../src/values/path.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { dynamicType, listType, mapType, stringType } from "../../../src/values/type.ts";
import { objectValue, unknownValue } from "../../../src/values/value.ts";
import { Bench, blockOf } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const PORT = blockOf({ name: { type: stringType, optional: true } });
const RULE = blockOf(
  { notes: { type: listType(stringType), optional: true } },
  { port: { nesting: "list", block: PORT } },
);
const FIREWALL = blockOf({}, { rule: { nesting: "set", block: RULE }, main: { nesting: "single", block: RULE } });

function contradicted(planned, actual) {
  const [before, after] = [planned, actual].map((plain) => coerce(fromPlain(plain), FIREWALL));
  return [...objectContradictions(FIREWALL, before, after)].map(({ path }) => formatPath(path));
}

test("a provider may answer null for no blocks, at any depth", () => {
  assert.deepEqual(contradicted({ rule: [] }, { rule: null }), []);
  assert.deepEqual(contradicted({ rule: [{ port: null }] }, { rule: [{ port: [] }] }), []);
  assert.deepEqual(contradicted({ main: { port: [] } }, { main: { port: null } }), []);
});

test("a provider is held to attributes, and to the blocks that it lists", () => {
  assert.deepEqual(contradicted({ main: { notes: [] } }, { main: { notes: null } }), [".main.notes"]);
  assert.deepEqual(contradicted({ main: {} }, { main: null }), [".main"]);
  assert.deepEqual(contradicted({ main: { port: [] } }, { main: { port: [{}] } }), [".main.port"]);
  assert.deepEqual(contradicted({ rule: [{ port: [{ name: "a" }] }] }, { rule: [{ port: [{ name: "b" }] }] }), [
    ".rule",
  ]);
});

test("a path that forces a replacement does so when it leads into an unknown", async () => {
  const cloud = new StrictCloud();
  const plan = async (request) => {
    const answer = await cloud.provider.plan(request);
    if (request.prior.value.kind === "null") return answer;
    const value = objectValue([...answer.value.entries, ["links", unknownValue(listType(stringType))]]);
    return { ...answer, value, legacyTypeSystem: true, requiresReplace: [["links", 0]] };
  };
  const bench = new Bench(cloud.package({ plan }));
  const text = 'resource "cloud_thing" "a" {}';
  await bench.apply(text);
  assert.equal((await bench.plan(text)).plan.changes[0].action, "delete-then-create");
});

test("an ignored element takes the type that its collection has now, or is not ignored", () => {
  const cases = [
    [mapType, "a", { a: 1, b: 2 }, { a: "x", b: "y" }, { a: "1", b: "y" }],
    [mapType, "a", { a: 1 }, { a: "x" }, { a: 1 }],
    [mapType, "a", { a: "x", b: "y" }, { a: 1, b: 2 }, { a: 1, b: 2 }],
    [listType, 0, [1, 2], ["x", "y"], ["1", "y"]],
    [listType, 0, ["x", "y"], [1, 2], [1, 2]],
  ];
  for (const [collection, key, ...plain] of cases) {
    const [prior, config, expected] = plain.map((each) => convert(fromPlain(each), collection(dynamicType)));
    assert.ok(identical(restoreIgnored(prior, config, { ignoreChanges: [[key]] }), expected), JSON.stringify(plain));
  }
});

test("the items of a large set are matched without comparing each with each", () => {
  const rule = (name, target) => objectValue(Object.entries({ name, target }));
  const names = Array.from({ length: 500 }, (_, index) => `rule-${index}`);
  const actual = names.map((name) => rule(fromPlain(name), fromPlain("known")));
  const plannedName = (name, index) => (index % 2 ? fromPlain(name) : unknownValue(stringType, { prefix: name }));
  const planned = names.map((name, index) => rule(plannedName(name, index), unknownValue(stringType))).reverse();
  let comparisons = 0;
  const fits = (before, after) => {
    comparisons++;
    return [...contradictions(before, after, [])].length === 0;
  };
  assert.equal(allMatch(planned, actual, fits), true);
  assert.ok(comparisons < 4 * names.length, `${comparisons} comparisons`);
  assert.equal(allMatch(planned, [...actual.slice(1), rule(fromPlain("other"), fromPlain("known"))], fits), false);
  assert.equal(allMatch(planned, actual.slice(0, -1), fits), false);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { renderSummary } from "../../../src/render/review/summary.ts";
import { createStyle } from "../../../src/render/style.ts";
import { mapType, stringType } from "../../../src/values/type.ts";
import { block, COMPUTED, change, planOf, replacing, secret, TEXT, UNKNOWN } from "../../support/plans.ts";

const schema = block({ id: COMPUTED, parent: TEXT, size: TEXT, tags: { type: mapType(stringType), optional: true } });

function summary(changes, more) {
  return renderSummary(planOf(changes, more), undefined, createStyle(false))
    .split("\n")
    .map((line) => line.trim().replace(/ +/g, " "));
}

/** `vm.NAME` is replaced because its size changes. */
const resized = (name, size = "big") =>
  change(
    `vm.${name}`,
    schema,
    [
      { id: `id-${name}`, size: "small" },
      { id: UNKNOWN, size },
    ],
    replacing("size"),
  );

/** `vm.NAME` is replaced because it holds `parent`, which is about to change. */
const child = (name, parent, ...dependencies) =>
  change(
    `vm.${name}`,
    schema,
    [
      { id: `id-${name}`, parent },
      { id: UNKNOWN, parent: UNKNOWN },
    ],
    replacing("parent", ...dependencies),
  );

test("replacements are traced through their dependencies to drift", () => {
  const drift = [
    change("vm.a", schema, [
      { id: "id-a", size: "big" },
      { id: "id-a", size: "small" },
    ]),
  ];
  assert.deepEqual(summary([resized("a"), child("b", "id-a", "vm.a"), child("c", "id-b", "vm.a", "vm.b")], { drift }), [
    "-/+ vm.a size changed outside Tufa",
    "-/+ vm.b parent follows vm.a.id (size changed outside Tufa)",
    "-/+ vm.c parent follows vm.b.id ← vm.a (size changed outside Tufa)",
    "",
    "Root causes:",
    "vm.a: size changed outside Tufa → 3 replacements",
    "",
    "Plan: 3 to add, 0 to change, 3 to destroy.",
    "",
  ]);
});

test("a replacement names the part that has changed, and not also what holds it", () => {
  const sides = [
    { id: "a", tags: { team: "web" } },
    { id: UNKNOWN, tags: { team: "data" } },
  ];
  const replaced = change("vm.a", schema, sides, { ...replacing("tags"), replacePaths: [["tags"], ["tags", "team"]] });
  assert.equal(summary([replaced])[0], "-/+ vm.a tags.team changed in the configuration");
});

test("of several changing dependencies, the one whose value is used gets the blame", () => {
  const lines = summary([
    resized("a"),
    resized("b"),
    child("c", "arn:id-b/x", "vm.a", "vm.b"),
    child("d", "id-a", "vm.a", "vm.b"),
  ]);
  assert.equal(lines[2], "-/+ vm.c parent follows vm.b.id (size changed in the configuration)");
  assert.equal(lines[3], "-/+ vm.d parent follows vm.a.id (size changed in the configuration)");
});

test("a link that no value confirms is called probable", () => {
  assert.match(summary([resized("a"), child("b", "some hash", "vm.a")])[1], /parent probably follows vm.a \(/);
});

test("an object deleted outside is the cause for those that held its id", () => {
  const drift = [change("vm.a", schema, [{ id: "id-a" }, null])];
  const lines = summary([change("vm.a", schema, [null, { id: UNKNOWN }]), child("b", "id-a", "vm.a")], { drift });
  assert.deepEqual(lines.slice(0, 2), [
    "-/+ vm.b parent follows vm.a.id (deleted outside Tufa)",
    "+ vm.a deleted outside Tufa",
  ]);
});

test("destructive changes come first", () => {
  const lines = summary([
    change("vm.a", schema, [null, {}]),
    change("vm.b", schema, [
      { id: "b", size: "1" },
      { id: UNKNOWN, size: "2" },
    ]),
    { ...resized("c"), reason: "replace_because_tainted" },
    change("vm.d", schema, [{}, null], { reason: "delete_because_no_resource_config" }),
  ]);
  assert.deepEqual(lines.slice(0, 4), [
    "- vm.d vm.d is not in configuration",
    "-/+ vm.c tainted",
    "~ vm.b size changed in the configuration",
    "+ vm.a new in the configuration",
  ]);
});

test("a long trail is cut in the middle", () => {
  const names = [..."abcdefg"];
  const chain = names
    .slice(1)
    .map((name, at) => child(name, `id-${names[at]}`, ...names.slice(0, at + 1).map((one) => `vm.${one}`)));
  assert.match(summary([resized("a"), ...chain])[6], /follows vm.f.id ← vm.e ← vm.d ← … ← vm.a \(size changed/);
});

test("the keys inside a sensitive value are not named", () => {
  const sides = [{ tags: secret({ hunter: "1" }) }, { tags: secret({ hunter: "2" }) }];
  const item = change("vm.a", schema, sides, { ...replacing("tags"), replacePaths: [["tags", "hunter"]] });
  assert.equal(summary([item])[0], "-/+ vm.a tags changed in the configuration");
});

test("an attribute that nothing reads is not blamed for a matching value", () => {
  const relevantAttributes = [{ resource: "vm.b", path: ["id"] }];
  const lines = summary([resized("a"), resized("b"), child("c", "id-a id-b", "vm.a", "vm.b")], { relevantAttributes });
  assert.match(lines[2], /parent follows vm.b.id/);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { coerce, emptyValue, markSensitive, withoutWriteOnly } from "../../../src/providers/schema-values.ts";
import { markedPaths, markPaths } from "../../../src/values/marks.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { numberType, stringType } from "../../../src/values/type.ts";
import { EPHEMERAL, SENSITIVE } from "../../../src/values/value.ts";

const block = (attributes, blocks = {}) => ({
  attributes: new Map(Object.entries(attributes)),
  blocks: new Map(Object.entries(blocks)),
});
const secret = { type: stringType, optional: true, sensitive: true };
const schema = block(
  { secret },
  {
    bag: { nesting: "set", block: block({ secret }) },
    row: { nesting: "list", block: block({ pin: { type: numberType, optional: true, writeOnly: true }, secret }) },
  },
);
const value = coerce(fromPlain({ bag: [{}], row: [{}, { pin: "7" }] }), schema);

test("coercing fills in what is left out, and says where a value does not fit", () => {
  assert.deepEqual(toPlain(emptyValue(schema)), { bag: [], row: [], secret: null });
  assert.deepEqual(toPlain(value).row[1], { pin: 7, secret: null });
  assert.throws(() => coerce(fromPlain({ row: [{ pin: "x" }] }), schema), { path: ["row", 0, "pin"] });
  assert.throws(() => coerce(fromPlain({ other: 1 }), schema), /unexpected attribute "other"/);
});

test("sensitive attributes are marked at any depth, and a set as a whole", () => {
  const expected = [["bag"], ["row", 0, "secret"], ["row", 1, "secret"], ["secret"]];
  assert.deepEqual(markedPaths(markSensitive(value, schema), SENSITIVE), expected);
});

test("write-only attributes are erased, with their ephemeral mark", () => {
  const erased = withoutWriteOnly(markPaths(value, [["row", 1, "pin"]], EPHEMERAL), schema);
  assert.deepEqual([toPlain(erased).row[1].pin, erased.deepMarks], [null, 0]);
});

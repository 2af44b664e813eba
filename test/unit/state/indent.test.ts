import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { indentState } from "../../../src/state/indent.ts";

test("a state is indented as JSON.stringify would do it, and keeps every digit", () => {
  const isAlike = (data) => indentState(JSON.stringify(data)) === JSON.stringify(data, null, 2);
  fc.assert(fc.property(fc.jsonValue(), isAlike), { seed: 1 });
  assert.equal(indentState("[9007199254740993]\n"), "[\n  9007199254740993\n]\n");
});

test("a large state stays on one line", () => {
  const text = JSON.stringify(["x".repeat(1024 * 1024)]);
  assert.equal(indentState(text), text);
});

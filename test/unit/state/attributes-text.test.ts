import assert from "node:assert/strict";
import { test } from "node:test";
import { parseState } from "../../../src/state/format.ts";
import { toPlain } from "../../../src/values/plain.ts";

test("only the attributes of instances are kept as text, whatever else has that name", () => {
  const inner = { a: { attributes: { n: 1 } } };
  const type = ["map", ["map", ["map", "number"]]];
  const instances = [{ attributes: { attributes: inner } }];
  const resource = { mode: "managed", type: "t", name: "n", provider: 'provider["example.com/a/b"]', instances };
  const document = { version: 4, outputs: { out: { value: inner, type } }, resources: [resource] };
  const { state } = parseState(JSON.stringify(document, null, 2), "the state");
  assert.deepEqual(toPlain(state.outputs.get("out").value), inner);
  assert.equal(state.objects()[0].attributes, JSON.stringify({ attributes: inner }));
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { encodeValue, ObjectDecoder } from "../../../src/providers/plugin/wire-values.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { mapType, objectType, stringType } from "../../../src/values/type.ts";
import { objectValue, stringValue } from "../../../src/values/value.ts";

const THING = objectType([["id", stringType]]);
const wireOf = (id: string) => encodeValue(objectValue([["id", stringValue(id)]]), THING);

test("an answer that repeats is one value, and no other answer is taken for it", () => {
  const decoder = new ObjectDecoder();
  const first = decoder.decode(wireOf("é"), THING);
  assert.equal(decoder.decode(wireOf("é"), THING), first);
  assert.deepEqual(toPlain(decoder.decode(wireOf("è"), THING)), { id: "è" });
  assert.equal(decoder.decode(wireOf("é"), mapType(stringType)).kind, "map");
});

test("remembered answers make way for later ones", () => {
  const decoder = new ObjectDecoder();
  const first = decoder.decode(wireOf("a"), THING);
  decoder.decode(wireOf("b".repeat(3 << 20)), THING);
  const again = decoder.decode(wireOf("a"), THING);
  assert.notEqual(again, first);
  assert.deepEqual(again, first);
});

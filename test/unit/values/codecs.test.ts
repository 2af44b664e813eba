import assert from "node:assert/strict";
import { test } from "node:test";
import { decode, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { LIMITS, LimitError } from "../../../src/diagnostics/limits.ts";
import { identical } from "../../../src/values/equality.ts";
import { ConversionError, ValueError } from "../../../src/values/errors.ts";
import {
  fromJson,
  impliedFromJson,
  impliedFromJsonText,
  toJson,
  typeFromJson,
  typeToJson,
} from "../../../src/values/json.ts";
import { JsonSyntaxError, parseJson, RawJson, stringifyJson } from "../../../src/values/json-text.ts";
import { fromMsgpack, toMsgpack } from "../../../src/values/msgpack.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { dynamicType, listType, numberType, objectType, stringType } from "../../../src/values/type.ts";
import { typesEqual } from "../../../src/values/type-relations.ts";
import { tupleValue, unknownValue, type Value } from "../../../src/values/value.ts";
import { knownValues, partlyKnownValues, SEEDED, types } from "../../support/arbitrary-values.ts";

test("values come back from JSON, with their type given or written beside them", () => {
  const survives = (value: Value) => {
    for (const type of [value.type, dynamicType]) assert.ok(identical(fromJson(toJson(value, type), type), value));
  };
  fc.assert(fc.property(knownValues, survives), SEEDED);
});

test("values come back from MessagePack, unknowns included", () => {
  const survives = (value: Value) => {
    for (const type of [value.type, dynamicType])
      assert.ok(identical(fromMsgpack(toMsgpack(value, type), type), value));
  };
  fc.assert(fc.property(partlyKnownValues, survives), SEEDED);
});

test("the deepest value that may be built also comes back", () => {
  let deepest = fromPlain(1);
  for (let depth = 0; depth < LIMITS.valueDepth.max; depth++) deepest = tupleValue([deepest]);
  assert.ok(identical(fromJson(toJson(deepest, dynamicType), dynamicType), deepest));
  assert.ok(identical(fromMsgpack(toMsgpack(deepest, dynamicType), dynamicType), deepest));
  assert.throws(() => tupleValue([deepest]), LimitError);
});

test("types come back from JSON", () => {
  fc.assert(
    fc.property(types, (type) => typesEqual(typeFromJson(JSON.parse(stringifyJson(typeToJson(type)))), type)),
    SEEDED,
  );
});

test("the MessagePack is byte for byte that of a general library", () => {
  const integers = fc.oneof(
    fc.integer({ min: -300, max: 300 }),
    fc.integer({ min: -70_000, max: 70_000 }),
    fc.maxSafeInteger(),
  );
  const leaves = fc.oneof(
    integers,
    fc.boolean(),
    fc.constantFrom(0.5, -2.25),
    fc.string({ maxLength: 300, size: "max" }),
  );
  const rows = fc.array(fc.record({ a: leaves, b: leaves }), { maxLength: 20, size: "max" });
  const agrees = (data: unknown) => {
    const value = fromPlain(data);
    assert.deepEqual([...toMsgpack(value, value.type)], [...encode(data)]);
    assert.ok(identical(fromMsgpack(encode(data), value.type), value));
  };
  fc.assert(fc.property(rows, agrees), { ...SEEDED, numRuns: 60 });
});

test("numbers that fit neither an integer nor a double travel as text", () => {
  const sent = (data: unknown) => decode(toMsgpack(fromPlain(data), numberType), { useBigInt64: true });
  assert.equal(sent(0.1), "0.1");
  assert.equal(sent(2n ** 63n - 1n), 2n ** 63n - 1n);
  assert.equal(sent(2n ** 63n), "9223372036854775808");
  assert.equal(sent(Number.POSITIVE_INFINITY), Number.POSITIVE_INFINITY);
});

test("refinements travel in extension 12, and keys that are not known are passed over", () => {
  const refined = unknownValue(stringType, { notNull: true, prefix: "ami-" });
  const sent = decode(toMsgpack(refined, stringType));
  assert.ok(sent instanceof ExtData && sent.data instanceof Uint8Array);
  assert.deepEqual([sent.type, decode(sent.data)], [12, { 1: false, 2: "ami-" }]);

  const body = Uint8Array.of(0x83, 0x63, ...encode([1, { x: null }]), 0x05, 0x01, 0x06, 0x03);
  const list = listType(stringType);
  assert.deepEqual(
    fromMsgpack(encode(new ExtData(12, body)), list),
    unknownValue(list, { minLength: 1, maxLength: 3 }),
  );
});

test("attributes may arrive in any order, and a wrong one is named by its place", () => {
  const type = objectType(Object.entries({ a: stringType, b: listType(numberType) }));
  assert.equal(toJson(fromMsgpack(encode({ b: [1], a: "x" }), type)), '{"a":"x","b":[1]}');
  assert.throws(
    () => fromMsgpack(encode({ a: "x", b: [1, "two"] }), type),
    (cause) => cause instanceof ConversionError && cause.describe() === "b[1]: a number is required",
  );
});

test("any bytes give a value or an error of ours", () => {
  const isHandled = (bytes: Uint8Array, value: Value) => {
    const damaged = Uint8Array.from([...toMsgpack(value, value.type).subarray(0, bytes[0]), ...bytes]);
    try {
      return typesEqual(fromMsgpack(damaged, value.type).type, value.type);
    } catch (cause) {
      return cause instanceof ValueError;
    }
  };
  fc.assert(fc.property(fc.uint8Array(), knownValues, isHandled), SEEDED);
});

test("JSON text is read as JSON.parse reads it", () => {
  const agrees = (text: string) => assert.deepEqual(JSON.parse(stringifyJson(parseJson(text), 2)), JSON.parse(text));
  fc.assert(fc.property(fc.json(), agrees), SEEDED);
  for (const text of ["", "01", "[1,]", '{"a"}', '"\\x"', '"a\n"', "1 2", "tru", '"open']) {
    assert.throws(() => parseJson(text), JsonSyntaxError, text);
  }
  assert.throws(() => parseJson("[".repeat(100_000)), LimitError);
});

test("JSON keeps digits and key order, and escapes as OpenTofu does", () => {
  const text = '{"b":12345678901234567890123,"10":1.50,"__proto__":"\\u003c\\u0026\\u2028"}';
  assert.equal(stringifyJson(parseJson(text)), text);
  assert.equal(toJson(impliedFromJson(parseJson("[1e3,0.10]"))), "[1000,0.1]");
  assert.equal(stringifyJson({ a: new RawJson("[1,{}]"), b: undefined }, 1), '{\n "a": [\n  1,\n  {}\n ]\n}');
});

test("a repeated key must keep its type", () => {
  assert.equal(toJson(impliedFromJsonText('{"a":1,"a":2}')), '{"a":2}');
  assert.throws(() => impliedFromJsonText('{"a":1,"a":"x"}'), JsonSyntaxError);
});

test("plain data keeps big integers and awkward keys, and refuses what is not data", () => {
  const data = { ["__proto__"]: [2n ** 64n, 0.1, null], text: "x" };
  assert.deepEqual(toPlain(fromPlain(data)), data);
  assert.throws(
    () => fromPlain({ when: [new Date(0)] }),
    (cause) => cause instanceof ConversionError && cause.describe().startsWith("when[0]: an instance of Date"),
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { convert, Mismatch, tryConvert } from "../../../src/values/convert.ts";
import { equals, identical } from "../../../src/values/equality.ts";
import { ConversionError } from "../../../src/values/errors.ts";
import { toJson } from "../../../src/values/json.ts";
import { mark, markedPaths, markPaths, unmark, unmarkDeep } from "../../../src/values/marks.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import {
  dynamicType,
  mapType,
  numberType,
  objectType,
  setType,
  stringType,
  type Type,
} from "../../../src/values/type.ts";
import { childTypes, conforms } from "../../../src/values/type-relations.ts";
import { isConvertible, unify } from "../../../src/values/unify.ts";
import { boolValue, EPHEMERAL, SENSITIVE, type Value } from "../../../src/values/value.ts";
import { knownValues, partlyKnownValues, SEEDED, types } from "../../support/arbitrary-values.ts";

/** Types that values of the given one often convert to; two unrelated random types hardly ever do. */
function targetsFor(type: Type): fc.Arbitrary<Type> {
  const [child] = childTypes(type);
  if (!child) return fc.constantFrom<Type>(stringType, numberType, dynamicType, type);
  const kinds = type.kind === "map" || type.kind === "object" ? (["map"] as const) : (["list", "set"] as const);
  return fc.record({ kind: fc.constantFrom(...kinds), element: fc.oneof(fc.constant(dynamicType), targetsFor(child)) });
}

test("a converted value conforms to the type, and converting it again changes nothing", () => {
  const cases = partlyKnownValues.chain((value) => fc.tuple(fc.constant(value), targetsFor(value.type)));
  const isIdempotent = ([value, type]: [Value, Type]) => {
    const once = tryConvert(value, type);
    fc.pre(!(once instanceof Mismatch));
    assert.ok(conforms(once.type, type));
    assert.ok(identical(convert(once, type), once));
  };
  fc.assert(fc.property(cases, isIdempotent), SEEDED);
});

test("types convert to what they unify to", () => {
  const acceptsBoth = (a: Type, b: Type) => {
    const common = unify([a, b]);
    fc.pre(common !== undefined);
    assert.ok(isConvertible(a, common) && isConvertible(b, common));
  };
  fc.assert(fc.property(types, types, acceptsBoth), SEEDED);
});

test("on known values, == is true exactly of identical ones", () => {
  const agrees = (a: Value, b: Value) => {
    assert.equal(equals(a, a), boolValue(true));
    assert.equal(equals(a, b), boolValue(identical(a, b) || (a.kind === "null" && b.kind === "null")));
  };
  fc.assert(fc.property(knownValues, knownValues, agrees), SEEDED);
});

const pools = mapType(objectType([["weight", numberType]]));

function failureOf(value: Value): string {
  try {
    return assert.fail(toJson(convert(value, pools)));
  } catch (cause) {
    assert.ok(cause instanceof ConversionError);
    return cause.describe("var.pools");
  }
}

test("an error names the place inside the value", () => {
  assert.equal(failureOf(fromPlain({ web: { weight: "x" } })), 'var.pools["web"].weight: a number is required');
  assert.equal(failureOf(fromPlain({ web: {} })), 'var.pools["web"]: attribute "weight" is required');
  assert.equal(failureOf(fromPlain([])), "var.pools: a map of object is required, not a tuple");
});

test("an error does not name the keys of a sensitive value", () => {
  assert.equal(failureOf(mark(fromPlain({ hunter2: { weight: "x" } }), SENSITIVE)), "var.pools: a number is required");
});

test("sets sort strings by their bytes, numbers by value, and anything else by its text", () => {
  const sorted = (data: unknown) => toJson(convert(fromPlain(data), setType(dynamicType)));
  assert.equal(sorted(["😀", null, "\uffee", "b", "B", "b"]), '["B","b","\uffee","😀",null]');
  assert.equal(sorted([10, 9, -1.5, 9]), "[-1.5,9,10]");
  assert.equal(sorted([{ n: 9 }, { n: 10 }, { n: 1 }]), '[{"n":10},{"n":1},{"n":9}]');
});

test("sets are equal whatever the order of members that sort alike", () => {
  const setOf = (data: unknown) => convert(fromPlain(data), setType(dynamicType));
  assert.ok(identical(setOf([[12345678901], [12345678902]]), setOf([[12345678902], [12345678901]])));
  assert.ok(!identical(setOf([[12345678901], [12345678902]]), setOf([[12345678902], [12345678903]])));
});

test("marks are found and put back by path, and those inside a set move to the set", () => {
  const plain = fromPlain({ a: [1, 2], b: { c: "x" } });
  const paths = [["a", 1], ["b"], ["b", "c"]];
  const marked = markPaths(plain, [...paths, ["missing", 0]], SENSITIVE);
  assert.deepEqual(markedPaths(marked, SENSITIVE), paths);
  assert.deepEqual(markedPaths(marked, EPHEMERAL), []);
  assert.deepEqual(unmarkDeep(marked), plain);
  assert.equal(unmark(mark(marked, EPHEMERAL)).deepMarks, SENSITIVE);

  const set = convert(markPaths(fromPlain(["a"]), [[0]], SENSITIVE), setType(stringType));
  assert.deepEqual(markedPaths(set, SENSITIVE), [[]]);
});

import fc from "fast-check";
import { parseNumber } from "../../src/values/number-text.ts";
import { setValue } from "../../src/values/set.ts";
import { boolType, numberType, objectType, stringType, type Type, tupleType } from "../../src/values/type.ts";
import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../src/values/value.ts";

export const SEEDED = { seed: 20_240_229, numRuns: 300 };

/** Includes the keys that plain JavaScript objects mishandle. */
const keys = fc.constantFrom("a", "b", "10", "9", "__proto__", "constructor", "", "é", "😀", "\uffee");

export const decimalTexts = fc.oneof(
  fc.integer().map(String),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map(String),
  fc.tuple(fc.bigInt({ min: 1n, max: 10n ** 30n }), fc.integer({ min: -60, max: 60 })).map(([a, b]) => `${a}e${b}`),
);

export const types: fc.Arbitrary<Type> = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(stringType, numberType, boolType),
    fc.record({ kind: fc.constantFrom("list", "set", "map"), element: tie("type") }),
    fc.array(tie("type"), { maxLength: 3 }).map(tupleType),
    fc.array(fc.tuple(keys, tie("type")), { maxLength: 3 }).map((attributes) => objectType(attributes)),
  ),
})).type;

function valuesOf(type: Type, withUnknowns = false): fc.Arbitrary<Value> {
  const absent = withUnknowns ? [nullValue(type), unknownValue(type)] : [nullValue(type)];
  return fc.oneof({ weight: 6, arbitrary: presentValuesOf(type, withUnknowns) }, fc.constantFrom<Value>(...absent));
}

function presentValuesOf(type: Type, withUnknowns: boolean): fc.Arbitrary<Value> {
  const of = (inner: Type) => valuesOf(inner, withUnknowns);
  switch (type.kind) {
    case "string":
      return fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("1", "true", "<&>")).map(stringValue);
    case "number":
      return decimalTexts.map((text) => numberValue(parseNumber(text) ?? 0));
    case "list":
      return fc.array(of(type.element), { maxLength: 3 }).map((items) => listValue(type.element, items));
    case "set":
      return fc.array(of(type.element), { maxLength: 3 }).map((items) => setValue(type.element, items));
    case "map":
      return fc.array(fc.tuple(keys, of(type.element)), { maxLength: 3 }).map((pairs) => mapValue(type.element, pairs));
    case "tuple":
      return fc.tuple(...type.elements.map(of)).map(tupleValue);
    case "object": {
      const entries = [...type.attributes].map(([name, attribute]) => fc.tuple(fc.constant(name), of(attribute)));
      return fc.tuple(...entries).map(objectValue);
    }
    default:
      return fc.boolean().map(boolValue);
  }
}

export const knownValues = types.chain((type) => valuesOf(type));
export const partlyKnownValues = types.chain((type) => valuesOf(type, true));

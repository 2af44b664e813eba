import { countGraphemes } from "../../support/graphemes.ts";
import { convert, Mismatch, tryConvert } from "../../values/convert.ts";
import { equals } from "../../values/equality.ts";
import { mark } from "../../values/marks.ts";
import { lengthOf } from "../../values/refinements.ts";
import { boolType, dynamicType, listType, numberType, type Type } from "../../values/type.ts";
import { typesEqual } from "../../values/type-relations.ts";
import { unify } from "../../values/unify.ts";
import {
  intValue,
  isSequence,
  isTrue,
  listValue,
  nullValue,
  type SequenceValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import {
  ANYTHING,
  declare,
  elementOf,
  type FunctionTable,
  isSequenceType,
  param,
  reject,
  sequenceOf,
} from "./declare.ts";
import { hasKnownLength, requireIndexed } from "./lists.ts";
import { ValueSet } from "./value-set.ts";

const anyList = { type: listType(dynamicType) };
const boolList = { type: listType(boolType) };
const AT_MOST_ONE = "a list, set or tuple of no more than one element is required";

/** True if any test is, unknown if any might be, and otherwise false. */
function any(items: readonly Value[], test: (item: Value) => Value): Value | boolean {
  let isCertain = true;
  for (const item of items) {
    const verdict = test(item);
    if (isTrue(verdict)) return true;
    isCertain &&= verdict.kind !== "unknown";
  }
  return isCertain ? false : unknownValue(boolType);
}

function length(value: Value): Value {
  if (value.kind === "string") return intValue(countGraphemes(value.value));
  if (value.kind !== "unknown") return lengthOf(value);
  if (value.type.kind === "dynamic") return unknownValue(numberType);
  if (value.type.kind !== "string") return lengthOf(value);
  const least = countGraphemes(value.refinements?.prefix ?? "");
  return unknownValue(numberType, { lower: { value: least, inclusive: true } });
}

function firstListType(lists: readonly Value[]): Type {
  const [first] = lists;
  if (!first) reject("at least one list is required");
  for (const [index, list] of lists.entries()) {
    if (list.kind === "unknown") return dynamicType;
    requireIndexed(list, index);
  }
  return lists.every(({ type }) => typesEqual(type, first.type)) ? first.type : dynamicType;
}

function keyType(keys: Value, wanted: Value): Type {
  return unify([keys.type, wanted.type]) ?? reject("the keys and the search set must be of one type");
}

function matchKeys(values: SequenceValue, keys: SequenceValue, wanted: SequenceValue): Value {
  if (values.items.length !== keys.items.length) reject("there must be as many keys as values", 1);
  const type = keyType(keys, wanted);
  const isUncertain = values.hasUnknown || keys.hasUnknown || wanted.hasUnknown;
  if (isUncertain && wanted.items.length > 0) return unknownValue(values.type);
  const search = new ValueSet(sequenceOf(convert(wanted, type), 2).items);
  const isWanted = sequenceOf(convert(keys, type), 1).items.map((key) => search.has(key));
  const kept = values.items.filter((_, index) => isWanted[index]);
  return listValue(elementOf(values.type), kept);
}

export const queryFunctions: FunctionTable = {
  alltrue: declare({
    description: "Tells whether every element of a list is true. That holds of an empty list.",
    parameters: [param.sequence("list", boolList)],
    returns: boolType,
    call([{ items }]) {
      const exception = items.find((item) => !isTrue(item));
      return exception?.kind === "unknown" ? unknownValue(boolType) : exception === undefined;
    },
  }),
  anytrue: declare({
    description: "Tells whether any element of a list is true.",
    parameters: [param.sequence("list", boolList)],
    returns: boolType,
    call: ([{ items }]) => any(items, (item) => item),
  }),
  coalesce: declare({
    description: "Returns the first argument that is neither null nor an empty string, in the type common to all.",
    parameters: [],
    variadic: param.value("vals", ANYTHING),
    returns(values) {
      const common = values.length > 0 && unify(values.map(({ type }) => type));
      return common || reject("one or more arguments of one type are required");
    },
    call(values, type) {
      for (const given of values) {
        const value = tryConvert(given, type);
        if (value instanceof Mismatch || value.kind === "null") continue;
        if (value.kind === "unknown") return unknownValue(type);
        if (type.kind !== "string" || value.kind !== "string" || value.value !== "") return value;
      }
      return reject("every argument is null or an empty string");
    },
  }),
  coalescelist: declare({
    description: "Returns the first list that is not empty.",
    parameters: [],
    variadic: param.value("vals", ANYTHING),
    returns: firstListType,
    call(lists, type) {
      const first = lists.find((list) => list.kind === "unknown" || (isSequence(list) && list.items.length > 0));
      return first?.kind === "unknown" ? unknownValue(type) : (first ?? reject("every list is null or empty"));
    },
  }),
  contains: declare({
    description: "Tells whether a list, set or tuple has an element equal to a value.",
    parameters: [param.sequence("list"), param.value("value", { allowNull: true, allowDynamic: true })],
    returns: boolType,
    call: ([{ items }, value]) => any(items, (item) => equals(value, item)),
  }),
  index: declare({
    description: "Returns the position of the first element of a list that equals a value. Finding none is an error.",
    parameters: [param.sequence("list"), param.value("value")],
    returns: numberType,
    call([list, value]) {
      requireIndexed(list, 0);
      for (const [index, item] of list.items.entries()) {
        const verdict = equals(item, value);
        if (verdict.kind === "unknown") return unknownValue(numberType);
        if (isTrue(verdict)) return intValue(index);
      }
      return reject("the list has no such element", 1);
    },
  }),
  length: declare({
    description: "Counts the elements of a collection, the attributes of an object or the characters of a string.",
    parameters: [param.value("value", { allowUnknown: true, allowDynamic: true, allowMarked: true })],
    returns([{ type }]) {
      const isCountable = type.kind !== "number" && type.kind !== "bool";
      return isCountable ? numberType : reject("a string, collection, tuple or object is required", 0);
    },
    call: ([value]) => mark(length(value), value.marks),
  }),
  matchkeys: declare({
    description: "Keeps each value whose key, at the same position of a second list, is in a search list.",
    parameters: [
      param.sequence("values", anyList),
      param.sequence("keys", anyList),
      param.sequence("searchset", anyList),
    ],
    returns([values, keys, wanted]) {
      keyType(keys, wanted);
      return values.type;
    },
    call: ([values, keys, wanted]) => matchKeys(values, keys, wanted),
  }),
  one: declare({
    description: "Returns the only element of a list, set or tuple, or null if it is empty. More are an error.",
    parameters: [param.sequence("list")],
    returns([{ type }]) {
      if (!isSequenceType(type) || (type.kind === "tuple" && type.elements.length > 1)) reject(AT_MOST_ONE, 0);
      return type.kind === "tuple" ? (type.elements[0] ?? dynamicType) : elementOf(type);
    },
    mayBeNull: true,
    call([list], type) {
      if (!hasKnownLength(list)) return unknownValue(type);
      return list.items.length > 1 ? reject(AT_MOST_ONE, 0) : (list.items[0] ?? nullValue(type));
    },
  }),
};

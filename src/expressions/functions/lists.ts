import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { convert } from "../../values/convert.ts";
import { mark } from "../../values/marks.ts";
import { sortStrings } from "../../values/order.ts";
import { lengthBounds } from "../../values/refinements.ts";
import { dynamicType, listType, numberType, stringType, type Type, tupleType } from "../../values/type.ts";
import { unify } from "../../values/unify.ts";
import {
  isSequence,
  listValue,
  type Marks,
  type SequenceValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import {
  declare,
  elementOf,
  type FunctionTable,
  int64Of,
  integerOf,
  isSequenceType,
  param,
  reject,
  sequenceOf,
  stringList,
  textOf,
} from "./declare.ts";
import { ValueSet } from "./value-set.ts";

const anyList = listType(dynamicType);

/** A list if the type is one, and otherwise a tuple. */
export function listOrTuple(type: Type, items: readonly Value[]): Value {
  return type.kind === "list" ? listValue(type.element, items) : tupleValue(items);
}

export function requireIndexed({ type }: Value, argument: number): void {
  if (type.kind === "set") reject("a set has no positions; use tolist to give it some", argument);
  if (type.kind !== "list" && type.kind !== "tuple") reject("a list or tuple is required", argument);
}

function wrappedAround<T>(items: readonly T[], index: Value): T {
  const item = items.length > 0 && items.at(Number(int64Of(index, 1) % BigInt(items.length)));
  return item || reject("must not be empty", 0);
}

function concatenatedType(sequences: readonly Value[]): Type {
  if (sequences.length === 0) reject("at least one list is required");
  const common = sequences.every(({ type }) => type.kind === "list") && unify(sequences.map(({ type }) => type));
  if (common) return common;
  const types: (readonly Type[])[] = [];
  for (const [index, sequence] of sequences.entries()) {
    requireIndexed(sequence, index);
    if (sequence.type.kind === "tuple") types.push(sequence.type.elements);
    else if (sequence.kind === "list") types.push(sequence.items.map((item) => item.type));
    else return dynamicType;
  }
  return sequences.some(({ kind }) => kind === "unknown") ? tupleType(types.flat()) : dynamicType;
}

function flatten(root: SequenceValue): Value {
  const items: Value[] = [];
  let marks: Marks = 0;
  let isCertain = true;
  const visit = (value: Value): void => {
    const mayNest = value.kind === "unknown" && (value.type.kind === "dynamic" || isSequenceType(value.type));
    if (!mayNest && !isSequence(value)) {
      checkLimit(LIMITS.elements, items.push(value));
      return;
    }
    marks |= value.marks;
    if (isSequence(value) && hasKnownLength(value)) value.items.forEach(visit);
    else isCertain = false;
  };
  visit(root);
  return mark(isCertain ? tupleValue(items) : unknownValue(), marks);
}

/** False of an unknown value, and of a set whose unknown members might turn out to be equal. */
export function hasKnownLength(value: Value): boolean {
  const { min, max } = lengthBounds(value);
  return value.kind !== "unknown" && min === max;
}

function slicedType([list, ...given]: readonly [Value, ...Value[]]): Type {
  requireIndexed(list, 0);
  const [start, end] = given.map((bound, index) => {
    if (bound.kind === "unknown") return undefined;
    const position = integerOf(bound, index + 1);
    const { min, max } = lengthBounds(list);
    const isInside = position >= 0 && (min !== max || position <= min);
    return isInside ? position : reject("must be from 0 to the length of the list", index + 1);
  });
  const areKnown = start !== undefined && end !== undefined;
  if (areKnown && start > end) reject("must not be greater than the end index", 1);
  if (list.type.kind !== "tuple") return list.type;
  return areKnown ? tupleType(list.type.elements.slice(start, end)) : dynamicType;
}

export const listFunctions: FunctionTable = {
  chunklist: declare({
    description: "Cuts a list into lists of a given size. The last may be shorter, and a size of 0 makes just one.",
    parameters: [
      param.sequence("list", { type: anyList, outerMarks: true }),
      param.integer("size", { outerMarks: true }),
    ],
    returns: ([list]) => listType(list.type),
    call([{ items, type }, given]) {
      if (given < 0) reject("must not be negative", 1);
      const size = given || items.length;
      const chunks: Value[] = [];
      for (let start = 0; start < items.length; start += size) {
        chunks.push(listOrTuple(type, items.slice(start, start + size)));
      }
      return listValue(type, chunks);
    },
  }),
  compact: declare({
    description: "Drops the null and empty strings from a list.",
    parameters: [param.sequence("list", { type: listType(stringType) })],
    returns: listType(stringType),
    call([list], type) {
      const kept = list.items.filter((item) => item.kind === "string" && item.value !== "");
      return list.hasUnknown ? unknownValue(type) : listValue(stringType, kept);
    },
  }),
  concat: declare({
    description: "Puts lists or tuples end to end.",
    parameters: [],
    variadic: param.sequence("seqs", { outerMarks: true }),
    returns: concatenatedType,
    call(sequences, type) {
      const length = sequences.reduce((sum, { items }) => sum + items.length, 0);
      checkLimit(LIMITS.elements, length);
      const alike = type.kind === "list" ? sequences.map((list, at) => sequenceOf(convert(list, type), at)) : sequences;
      const items = alike.flatMap((sequence) => sequence.items);
      return type.kind === "list" ? listValue(items[0]?.type ?? type.element, items) : tupleValue(items);
    },
  }),
  distinct: declare({
    description: "Drops the elements of a list that repeat an earlier one.",
    parameters: [param.sequence("list", { type: anyList })],
    returns: ([list]) => list.type,
    call([list], type) {
      if (list.hasUnknown) return unknownValue(type);
      const seen = new ValueSet();
      const firsts = list.items.filter((item) => seen.add(item));
      return listOrTuple(type, firsts);
    },
  }),
  element: declare({
    description: "Returns the element of a list at an index, which wraps around at both ends.",
    parameters: [param.sequence("list", { outerMarks: true }), param.value("index", { type: numberType })],
    returns([list, index]) {
      requireIndexed(list, 0);
      const { type } = list;
      return type.kind === "tuple" && index.kind !== "unknown" ? wrappedAround(type.elements, index) : elementOf(type);
    },
    mayBeNull: true,
    call: ([list, index]) => wrappedAround(list.items, index),
  }),
  flatten: declare({
    description: "Replaces each list, set or tuple inside a list with its elements, at every depth.",
    parameters: [param.value("list", { allowMarked: true })],
    returns: dynamicType,
    call: ([list]) => (list.hasUnknown && !isSequence(list) ? unknownValue() : flatten(sequenceOf(list, 0))),
  }),
  reverse: declare({
    description: "Reverses the order of a list, set or tuple.",
    parameters: [param.sequence("list", { outerMarks: true })],
    returns([{ type }]) {
      if (!isSequenceType(type)) reject("a list, set or tuple is required", 0);
      return type.kind === "tuple" ? tupleType(type.elements.toReversed()) : listType(elementOf(type));
    },
    call: ([list], type) => listOrTuple(type, list.items.toReversed()),
  }),
  slice: declare({
    description: "Takes the elements of a list from a start index up to, but not including, an end index.",
    parameters: [
      param.sequence("list", { outerMarks: true }),
      param.integer("start_index"),
      param.integer("end_index"),
    ],
    returns: slicedType,
    call: ([list, start, end], type) => listOrTuple(type, list.items.slice(start, end)),
  }),
  sort: declare({
    description: "Sorts a list of strings by their UTF-8 bytes.",
    parameters: [param.value("list", { type: listType(stringType), allowUnknown: true })],
    returns: listType(stringType),
    call([list], type) {
      const { min, max } = lengthBounds(list);
      if (list.hasUnknown) return unknownValue(type, { minLength: min, maxLength: max });
      const texts = sequenceOf(list, 0).items.map((item) => textOf(item, 0));
      return stringList(sortStrings(texts));
    },
  }),
};

import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { convert } from "../../values/convert.ts";
import { lengthBounds } from "../../values/refinements.ts";
import { setValue } from "../../values/set.ts";
import { dynamicType, listType, setType, type Type, tupleType } from "../../values/type.ts";
import { childTypes, typesEqual } from "../../values/type-relations.ts";
import { unify } from "../../values/unify.ts";
import { listValue, tupleValue, unknownValue, type Value } from "../../values/value.ts";
import { declare, elementOf, type FunctionTable, isSequenceType, param, reject, sequenceOf } from "./declare.ts";
import { hasKnownLength } from "./lists.ts";
import { ValueSet } from "./value-set.ts";

const MIXED_TYPES = "all the elements must convert to one type";
const anySet = (name: string) => param.value(name, { type: setType(dynamicType) });

// Past these sizes OpenTofu promises nothing about the length of an unknown product.
const LONGEST_BOUNDED_FACTOR = 1024;
const LONGEST_BOUNDED_PRODUCT = 2048;

function commonSetType(sets: readonly Value[]): Type {
  const isUntyped = (set: Value) => set.kind === "set" && set.items.length === 0 && set.type.element.kind === "dynamic";
  const elements = sets.filter((set) => !isUntyped(set)).map(({ type }) => elementOf(type));
  if (elements.length === 0) return setType(dynamicType);
  return setType(unify(elements) ?? reject(MIXED_TYPES));
}

/** The members of each set, in one type. That can be settled only now if some set had none of its own. */
function membersOf(sets: readonly Value[], type: Type): { element: Type; members: (readonly Value[])[] } {
  const alike = sets.map((set, index) => sequenceOf(convert(set, type), index));
  const element = elementOf(alike[0]?.type ?? type);
  if (!alike.every((set) => typesEqual(elementOf(set.type), element))) reject(MIXED_TYPES);
  return { element, members: alike.map((set) => set.items) };
}

function union(sets: readonly Value[], type: Type): Value {
  const { element, members } = membersOf(sets, type);
  return setValue(element, members.flat());
}

/** The members of the first set that are in every other, or in no other. */
function filtered(sets: readonly Value[], type: Type, keepShared: boolean): Value {
  const { element, members } = membersOf(sets, type);
  if (sets.some((set) => set.hasUnknown)) return unknownValue(type);
  const [first = [], ...rest] = members;
  const others = rest.map((items) => new ValueSet(items));
  const kept = first.filter((item) => others.every((other) => other.has(item) === keepShared));
  return setValue(element, kept);
}

function productType(factors: readonly Value[]): Type {
  if (factors.length < 2) reject("at least two sets or lists are required");
  const elements = factors.map(({ type }, index) => {
    if (!isSequenceType(type)) reject("a set or list is required", index);
    if (type.kind !== "tuple" || type.elements.length === 0) return elementOf(type);
    return unify(type.elements) ?? reject(MIXED_TYPES, index);
  });
  return (factors.some(({ type }) => type.kind === "set") ? setType : listType)(tupleType(elements));
}

function unknownProduct(factors: readonly Value[], type: Type): Value {
  let maxLength = 1;
  for (const factor of factors) {
    const { max = Number.POSITIVE_INFINITY } = lengthBounds(factor);
    maxLength *= max;
    if (max > LONGEST_BOUNDED_FACTOR || maxLength > LONGEST_BOUNDED_PRODUCT) return unknownValue(type);
  }
  return unknownValue(type, { minLength: Math.min(1, maxLength), maxLength });
}

function product(factors: readonly Value[], type: Type): Value {
  if (!factors.every(hasKnownLength)) return unknownProduct(factors, type);
  const columns = factors.map((factor, index) => sequenceOf(factor, index).items);
  const length = columns.reduce((total, column) => total * column.length, 1);
  checkLimit(LIMITS.elements, length * columns.length);
  const columnTypes = childTypes(elementOf(type));
  let rows: Value[][] = length > 0 ? [[]] : [];
  for (const [index, column] of length > 0 ? columns.entries() : []) {
    const alike = column.map((item) => convert(item, columnTypes[index] ?? dynamicType));
    if (!alike.every((item) => typesEqual(item.type, alike[0]?.type ?? item.type))) reject(MIXED_TYPES, index);
    rows = rows.flatMap((row) => alike.map((item) => [...row, item]));
  }
  const tuples = rows.map(tupleValue);
  return (type.kind === "set" ? setValue : listValue)(tuples[0]?.type ?? elementOf(type), tuples);
}

export const setFunctions: FunctionTable = {
  setintersection: declare({
    description: "Returns the elements that all the sets have.",
    parameters: [anySet("first_set")],
    variadic: anySet("other_sets"),
    returns: commonSetType,
    call: (sets, type) => filtered(sets, type, true),
  }),
  setproduct: declare({
    description:
      "Returns every way to pick one element from each set or list. It is a list unless an argument is a set.",
    parameters: [],
    variadic: param.value("sets", { allowUnknown: true, outerMarks: true }),
    returns: productType,
    call: product,
  }),
  setsubtract: declare({
    description: "Returns the elements of the first set that the second lacks.",
    parameters: [anySet("a"), anySet("b")],
    returns: commonSetType,
    call: (sets, type) => filtered(sets, type, false),
  }),
  setunion: declare({
    description: "Returns the elements that any of the sets has.",
    parameters: [anySet("first_set")],
    variadic: anySet("other_sets"),
    returns: commonSetType,
    call: union,
  }),
};

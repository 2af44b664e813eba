import type { Num } from "./number.ts";
import { sortedMap } from "./order.ts";
import {
  boolType,
  type CollectionType,
  dynamicType,
  listType,
  mapType,
  numberType,
  type ObjectType,
  objectType,
  stringType,
  type TupleType,
  type Type,
  tupleType,
} from "./type.ts";

/** A bit set of SENSITIVE and EPHEMERAL. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;

/** Values are immutable, and cache what would otherwise take a walk. */
interface Common {
  readonly type: Type;
  /** The marks on this value itself. */
  readonly marks: Marks;
  /** The marks on this value and on anything inside it. */
  readonly deepMarks: Marks;
  /** Whether this value or anything inside it is unknown. */
  readonly hasUnknown: boolean;
}

/** What is already certain about an unknown value. */
export interface Refinements {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly lower?: { readonly value: Num; readonly inclusive: boolean };
  readonly upper?: { readonly value: Num; readonly inclusive: boolean };
  readonly minLength?: number;
  readonly maxLength?: number;
}

export interface NullValue extends Common {
  readonly kind: "null";
}

export interface UnknownValue extends Common {
  readonly kind: "unknown";
  readonly refinements?: Refinements;
}

export interface StringValue extends Common {
  readonly kind: "string";
  readonly value: string;
}

export interface NumberValue extends Common {
  readonly kind: "number";
  readonly value: Num;
}

export interface BoolValue extends Common {
  readonly kind: "bool";
  readonly value: boolean;
}

export interface ListValue extends Common {
  readonly kind: "list";
  readonly type: CollectionType;
  readonly items: readonly Value[];
}

/** Items are distinct, unmarked (their marks move to the set) and in the language's set order. */
export interface SetValue extends Common {
  readonly kind: "set";
  readonly type: CollectionType;
  readonly items: readonly Value[];
}

export interface TupleValue extends Common {
  readonly kind: "tuple";
  readonly type: TupleType;
  readonly items: readonly Value[];
}

export interface MapValue extends Common {
  readonly kind: "map";
  readonly type: CollectionType;
  /** Iterates in key order. */
  readonly entries: ReadonlyMap<string, Value>;
}

export interface ObjectValue extends Common {
  readonly kind: "object";
  readonly type: ObjectType;
  /** Iterates in key order. */
  readonly entries: ReadonlyMap<string, Value>;
}

export type SequenceValue = ListValue | SetValue | TupleValue;
export type MappingValue = MapValue | ObjectValue;
export type Value = NullValue | UnknownValue | StringValue | NumberValue | BoolValue | SequenceValue | MappingValue;

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === "list" || value.kind === "tuple" || value.kind === "set";
}

export function isMapping(value: Value): value is MappingValue {
  return value.kind === "object" || value.kind === "map";
}

export function nullValue(type: Type = dynamicType): NullValue {
  return { kind: "null", type, marks: 0, deepMarks: 0, hasUnknown: false };
}

export function unknownValue(type: Type = dynamicType, refinements?: Refinements): UnknownValue {
  return { kind: "unknown", type, marks: 0, deepMarks: 0, hasUnknown: true, refinements };
}

export function stringValue(text: string): StringValue {
  return { kind: "string", type: stringType, marks: 0, deepMarks: 0, hasUnknown: false, value: text.normalize() };
}

/** A JavaScript number here must be a safe integer; `number.ts` makes all others. */
export function numberValue(value: Num): NumberValue {
  return { kind: "number", type: numberType, marks: 0, deepMarks: 0, hasUnknown: false, value };
}

const TRUE: BoolValue = { kind: "bool", type: boolType, marks: 0, deepMarks: 0, hasUnknown: false, value: true };
const FALSE: BoolValue = { ...TRUE, value: false };

export function boolValue(value: boolean): BoolValue {
  return value ? TRUE : FALSE;
}

function summarize(children: Iterable<Value>): { deepMarks: Marks; hasUnknown: boolean } {
  let deepMarks = 0;
  let hasUnknown = false;
  for (const child of children) {
    deepMarks |= child.deepMarks;
    hasUnknown ||= child.hasUnknown;
  }
  return { deepMarks, hasUnknown };
}

/** The items must already be of the element type. */
export function listValue(element: Type, items: readonly Value[]): ListValue {
  const { deepMarks, hasUnknown } = summarize(items);
  return { kind: "list", type: listType(element), marks: 0, deepMarks, hasUnknown, items };
}

export function tupleValue(items: readonly Value[]): TupleValue {
  const { deepMarks, hasUnknown } = summarize(items);
  return { kind: "tuple", type: tupleType(items.map((item) => item.type)), marks: 0, deepMarks, hasUnknown, items };
}

/** The values must already be of the element type. A `Map` given here belongs to the value from now on. */
export function mapValue(element: Type, given: Iterable<readonly [string, Value]>): MapValue {
  const entries = sortedMap(given);
  const { deepMarks, hasUnknown } = summarize(entries.values());
  return { kind: "map", type: mapType(element), marks: 0, deepMarks, hasUnknown, entries };
}

/** A `Map` given here belongs to the value from now on. */
export function objectValue(given: Iterable<readonly [string, Value]>): ObjectValue {
  const entries = sortedMap(given);
  const { deepMarks, hasUnknown } = summarize(entries.values());
  const type = objectType([...entries].map(([name, value]) => [name, value.type]));
  return { kind: "object", type, marks: 0, deepMarks, hasUnknown, entries };
}

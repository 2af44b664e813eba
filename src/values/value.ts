import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { FULL_PRECISION, floatToNum, type Num } from "./number.ts";
import { typeOfEntries } from "./object-types.ts";
import { sortedMap } from "./order.ts";
import type { PathStep } from "./path.ts";
import {
  boolType,
  type CollectionType,
  dynamicType,
  listType,
  mapType,
  numberType,
  type ObjectType,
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

interface Composite extends Common {
  /** How many values this is made of, itself included. A shared part counts each time it appears. */
  readonly size: number;
  readonly depth: number;
}

export interface Bound {
  readonly value: Num;
  readonly inclusive: boolean;
}

/** What is already certain about an unknown value. */
export interface Refinements {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly lower?: Bound;
  readonly upper?: Bound;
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
  /** In bits. The result of arithmetic is rounded to the greater precision of its operands. */
  readonly precision: number;
}

export interface BoolValue extends Common {
  readonly kind: "bool";
  readonly value: boolean;
}

export interface ListValue extends Composite {
  readonly kind: "list";
  readonly type: CollectionType;
  readonly items: readonly Value[];
}

/** Items are distinct, unmarked (their marks move to the set) and in the language's set order. */
export interface SetValue extends Composite {
  readonly kind: "set";
  readonly type: CollectionType;
  readonly items: readonly Value[];
}

export interface TupleValue extends Composite {
  readonly kind: "tuple";
  readonly type: TupleType;
  readonly items: readonly Value[];
}

export interface MapValue extends Composite {
  readonly kind: "map";
  readonly type: CollectionType;
  /** Iterates in key order. */
  readonly entries: ReadonlyMap<string, Value>;
}

export interface ObjectValue extends Composite {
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

/** The values directly inside a value, each with its key or position. */
export function children(value: Value): Iterable<readonly [PathStep, Value]> {
  if (isSequence(value)) return value.items.entries();
  return isMapping(value) ? value.entries : [];
}

export function childAt(value: Value, step: PathStep): Value | undefined {
  if (typeof step === "string") return isMapping(value) ? value.entries.get(step) : undefined;
  return value.kind === "list" || value.kind === "tuple" ? value.items[step] : undefined;
}

export function nullValue(type: Type = dynamicType): NullValue {
  return { kind: "null", type, marks: 0, deepMarks: 0, hasUnknown: false };
}

export function unknownValue(type: Type = dynamicType, refinements?: Refinements): UnknownValue {
  return { kind: "unknown", type, marks: 0, deepMarks: 0, hasUnknown: true, refinements };
}

const MAY_COMPOSE = /[\u0300-\uffff]/;

/** The form in which strings and keys are kept: Unicode NFC. */
export function normalize(text: string): string {
  return MAY_COMPOSE.test(text) ? text.normalize() : text;
}

export function stringValue(text: string): StringValue {
  checkLimit(LIMITS.stringLength, text.length);
  return { kind: "string", type: stringType, marks: 0, deepMarks: 0, hasUnknown: false, value: normalize(text) };
}

/** A JavaScript number here must be a safe integer; it gets the full precision of a literal unless told otherwise. */
export function numberValue(value: Num, integerPrecision = FULL_PRECISION): NumberValue {
  const precision = typeof value === "number" ? integerPrecision : value.precision;
  return { kind: "number", type: numberType, marks: 0, deepMarks: 0, hasUnknown: false, value, precision };
}

/** A length, index or count. OpenTofu gives these 64 bits, which shows when one is divided by another. */
export function intValue(value: number): NumberValue {
  return numberValue(value, 64);
}

/** The result of double-precision arithmetic, such as `pow` and `log`, which keeps that precision. */
export function floatValue(value: number): NumberValue {
  return numberValue(floatToNum(value), 53);
}

const TRUE: BoolValue = { kind: "bool", type: boolType, marks: 0, deepMarks: 0, hasUnknown: false, value: true };
const FALSE: BoolValue = { ...TRUE, value: false };

export function isTrue(value: Value): boolean {
  return value.kind === "bool" && value.value;
}

export function boolValue(value: boolean): BoolValue {
  return value ? TRUE : FALSE;
}

function summarize(children: { forEach(visit: (child: Value) => void): void }): Omit<Composite, "type" | "marks"> {
  let deepMarks = 0;
  let hasUnknown = false;
  let size = 1;
  let depth = 1;
  children.forEach((child) => {
    deepMarks |= child.deepMarks;
    hasUnknown ||= child.hasUnknown;
    if ("size" in child) {
      size += child.size;
      depth = Math.max(depth, child.depth + 1);
    } else {
      size++;
    }
  });
  checkLimit(LIMITS.valueSize, size);
  checkLimit(LIMITS.valueDepth, depth);
  return { deepMarks, hasUnknown, size, depth };
}

/** The items must already be of the element type. */
export function listValue(element: Type, items: readonly Value[]): ListValue {
  const { deepMarks, hasUnknown, size, depth } = summarize(items);
  return { kind: "list", type: listType(element), marks: 0, deepMarks, hasUnknown, size, depth, items };
}

export function tupleValue(items: readonly Value[]): TupleValue {
  const { deepMarks, hasUnknown, size, depth } = summarize(items);
  const type = tupleType(items.map((item) => item.type));
  return { kind: "tuple", type, marks: 0, deepMarks, hasUnknown, size, depth, items };
}

/** The values must already be of the element type. A `Map` given here belongs to the value from now on. */
export function mapValue(element: Type, given: Iterable<readonly [string, Value]>): MapValue {
  const entries = sortedMap(given);
  const { deepMarks, hasUnknown, size, depth } = summarize(entries);
  return { kind: "map", type: mapType(element), marks: 0, deepMarks, hasUnknown, size, depth, entries };
}

/** A `Map` given here belongs to the value from now on. */
export function objectValue(given: Iterable<readonly [string, Value]>): ObjectValue {
  const entries = sortedMap(given);
  return objectOfType(typeOfEntries(entries), entries);
}

/** Shares a type that is at hand. The entries must be in key order, and of exactly that type. */
export function objectOfType(type: ObjectType, entries: ReadonlyMap<string, Value>): ObjectValue {
  const { deepMarks, hasUnknown, size, depth } = summarize(entries);
  return { kind: "object", type, marks: 0, deepMarks, hasUnknown, size, depth, entries };
}

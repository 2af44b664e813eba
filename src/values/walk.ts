import { mark } from "./marks.ts";
import type { Path, PathStep } from "./path.ts";
import { setValue } from "./set.ts";
import type { Type } from "./type.ts";
import {
  childAt,
  isMapping,
  isSequence,
  listValue,
  type MappingValue,
  mapValue,
  nullValue,
  objectValue,
  type SequenceValue,
  tupleValue,
  type Value,
} from "./value.ts";

/** The value at the path, with only its own marks. Undefined where the path meets a null, an unknown or nothing. */
export function valueAt(value: Value, path: Path): Value | undefined {
  let current: Value | undefined = value;
  for (const step of path) current = current && childAt(current, step);
  return current;
}

/** The element type of a collection of these items: theirs, or the declared one while they have none. */
export function elementTypeOf(items: Iterable<Value>, declared: Type): Type {
  for (const item of items) {
    if (item.type.kind !== "dynamic") return item.type;
  }
  return declared;
}

/** A value of the same kind and with the same marks, holding other items. */
export function withItems(value: SequenceValue, items: readonly Value[]): SequenceValue {
  if (value.kind === "tuple") return mark(tupleValue(items), value.marks);
  const element = elementTypeOf(items, value.type.element);
  return mark(value.kind === "set" ? setValue(element, items) : listValue(element, items), value.marks);
}

/** A value of the same kind and with the same marks, holding other entries. */
export function withEntries(value: MappingValue, given: Iterable<readonly [string, Value]>): MappingValue {
  if (value.kind === "object") return mark(objectValue(given), value.marks);
  const entries = new Map(given);
  return mark(mapValue(elementTypeOf(entries.values(), value.type.element), entries), value.marks);
}

/** Replaces each value directly inside this one. A value with nothing inside is returned as it is. */
export function mapChildren(value: Value, change: (child: Value, step: PathStep) => Value): Value {
  if (isSequence(value)) return withItems(value, value.items.map(change));
  if (!isMapping(value)) return value;
  const entries = new Map<string, Value>();
  for (const [key, child] of value.entries) entries.set(key, change(child, key));
  return withEntries(value, entries);
}

export function unknownAsNull(value: Value): Value {
  if (value.kind === "unknown") return mark(nullValue(value.type), value.marks);
  return value.hasUnknown ? mapChildren(value, unknownAsNull) : value;
}

const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();

export function entriesOf(value: Value | undefined): ReadonlyMap<string, Value> {
  return value && isMapping(value) ? value.entries : NO_ENTRIES;
}

export function itemsOf(value: Value | undefined): readonly Value[] {
  return value && isSequence(value) ? value.items : [];
}

export function sizeOf(value: Value | undefined): number {
  return entriesOf(value).size + itemsOf(value).length;
}

/** Null, "", false, 0 or an empty collection: what providers put for an argument that was not set. */
export function isZero(value: Value | undefined): boolean {
  if (value?.kind === "unknown") return false;
  return value && "value" in value ? !value.value : sizeOf(value) === 0;
}

/** Null where the value has nothing at that step. */
export function childOf(value: Value, step: PathStep): Value {
  return valueAt(value, [step]) ?? nullValue();
}

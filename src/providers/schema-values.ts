import { memoize } from "../support/memoize.ts";
import { convert } from "../values/convert.ts";
import { ConversionError } from "../values/errors.ts";
import { mark } from "../values/marks.ts";
import type { Path, PathStep } from "../values/path.ts";
import { setValue } from "../values/set.ts";
import { objectType, type Type } from "../values/type.ts";
import {
  isMapping,
  isSequence,
  listValue,
  mapValue,
  nullValue,
  type ObjectValue,
  objectValue,
  SENSITIVE,
  tupleValue,
  unknownValue,
  type Value,
} from "../values/value.ts";
import { withEntries, withItems } from "../values/walk.ts";
import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema, nestedBlockType } from "./schema.ts";

/** What a block with nothing in it decodes to. */
export function emptyValue(block: BlockSchema): ObjectValue {
  const entries = new Map<string, Value>();
  for (const [name, attribute] of block.attributes) entries.set(name, nullValue(attribute.type));
  for (const [name, nested] of block.blocks) entries.set(name, noBlocks(nested));
  return objectValue(entries);
}

/** The value of a kind of nested block that is never written. */
export function noBlocks(nested: NestedSchema): Value {
  if (nested.nesting === "single") return nullValue(blockType(nested.block));
  if (nested.nesting === "group") return emptyValue(nested.block);
  return nested.nesting === "map" ? labelledBlocks(nested, new Map()) : repeatedBlocks(nested, []);
}

export function repeatedBlocks(nested: NestedSchema, items: readonly Value[]): Value {
  if (nested.nesting === "set") return setValue(blockType(nested.block), items);
  return nestedBlockType(nested).kind === "dynamic" ? tupleValue(items) : listValue(blockType(nested.block), items);
}

export function labelledBlocks(nested: NestedSchema, entries: ReadonlyMap<string, Value>): Value {
  return nestedBlockType(nested).kind === "dynamic" ? objectValue(entries) : mapValue(blockType(nested.block), entries);
}

type Flag = "sensitive" | "writeOnly";
type Rewrite = (value: Value) => Value;

const flagged = { sensitive: flagSearch("sensitive"), writeOnly: flagSearch("writeOnly") };

/** Whether any attribute, at any depth, has the flag. */
export function containsFlag(block: BlockSchema, flag: Flag): boolean {
  return flagged[flag](block).length > 0;
}

/** Finds the names of a block's attributes and blocks that have the flag, or have it inside. */
function flagSearch(flag: Flag): (block: BlockSchema) => string[] {
  const within = (nested: NestedSchema | undefined): boolean =>
    nested !== undefined && containsFlag(nested.block, flag);
  return memoize(({ attributes, blocks }) => {
    const ofAttributes = [...attributes].filter(([, attribute]) => attribute[flag] || within(attribute.nested));
    const ofBlocks = [...blocks].filter(([, nested]) => within(nested));
    return [...ofAttributes, ...ofBlocks].map(([name]) => name);
  });
}

/** Rewrites each object of a nested attribute or block. Items of a set are given no step, as no path enters one. */
export function mapNested(
  value: Value,
  nested: NestedSchema,
  rewrite: (object: Value, step?: PathStep) => Value,
): Value {
  if (nested.nesting === "single" || nested.nesting === "group") return rewrite(value);
  if (isSequence(value)) {
    const items = value.items.map((item, index) => rewrite(item, value.kind === "set" ? undefined : index));
    return items.every((item, index) => item === value.items[index]) ? value : withItems(value, items);
  }
  if (!isMapping(value)) return value;
  return withEntries(value, new Map([...value.entries].map(([key, entry]) => [key, rewrite(entry, key)])));
}

function rewriteFlagged(value: Value, block: BlockSchema, flag: Flag, rewrite: Rewrite): Value {
  if (!isMapping(value)) return value;
  let changed: Map<string, Value> | undefined;
  for (const name of flagged[flag](block)) {
    const entry = value.entries.get(name);
    if (!entry) continue;
    const attribute = block.attributes.get(name);
    const nested = attribute?.nested ?? block.blocks.get(name);
    let result = entry;
    if (nested && containsFlag(nested.block, flag)) {
      result = mapNested(entry, nested, (object) => rewriteFlagged(object, nested.block, flag, rewrite));
    }
    if (attribute?.[flag]) result = rewrite(result);
    if (result === entry) continue;
    changed ??= new Map(value.entries);
    changed.set(name, result);
  }
  return changed ? withEntries(value, changed) : value;
}

/** Marks the attributes that the schema calls sensitive, null ones too. A set that holds one is marked whole. */
export function markSensitive(value: Value, block: BlockSchema): Value {
  return rewriteFlagged(value, block, "sensitive", (attribute) => mark(attribute, SENSITIVE));
}

/** The values of the attributes that the schema calls sensitive, inside sets too. */
export function sensitiveAttributes(value: Value, block: BlockSchema): Value[] {
  const found: Value[] = [];
  rewriteFlagged(value, block, "sensitive", (attribute) => {
    found.push(attribute);
    return attribute;
  });
  return found;
}

/** Makes each write-only attribute null. It stays sensitive if it was, and is no longer ephemeral. */
export function withoutWriteOnly(value: Value, block: BlockSchema): Value {
  const erase: Rewrite = (attribute) => mark(nullValue(attribute.type), attribute.marks & SENSITIVE);
  return rewriteFlagged(value, block, "writeOnly", erase);
}

/** The type to convert a given value to: in a nested attribute, whatever is not required may be left out. */
export function attributeConstraint({ type, nested }: AttributeSchema): Type {
  if (!nested) return type;
  const attributes = [...nested.block.attributes];
  const element = objectType(
    attributes.map(([name, attribute]) => [name, attributeConstraint(attribute)]),
    new Set(attributes.filter(([, attribute]) => !attribute.required).map(([name]) => name)),
  );
  return nested.nesting === "single" || nested.nesting === "group" ? element : { kind: nested.nesting, element };
}

/** Converts an object or map to the block's type, filling in what it leaves out. Throws a ConversionError. */
export function coerce(value: Value, block: BlockSchema): Value {
  return coerceBlock(value, block, []);
}

function coerceBlock(value: Value, block: BlockSchema, path: Path): Value {
  if (value.kind === "null" || value.kind === "unknown") return retyped(value, blockType(block));
  if (!isMapping(value)) throw new ConversionError("an object is required", path);
  for (const name of value.entries.keys()) {
    if (!block.attributes.has(name) && !block.blocks.has(name)) {
      throw new ConversionError(`unexpected attribute "${name}"`, path);
    }
  }
  const entries = new Map<string, Value>();
  for (const [name, attribute] of block.attributes) {
    const given = value.entries.get(name);
    if (!given && attribute.required) throw new ConversionError(`attribute "${name}" is required`, path);
    entries.set(name, given ? coerceAttribute(given, attribute, [...path, name]) : nullValue(attribute.type));
  }
  for (const [name, nested] of block.blocks) {
    const given = value.entries.get(name);
    entries.set(name, given ? coerceNested(given, nested, [...path, name]) : noBlocks(nested));
  }
  return mark(objectValue(entries), value.marks);
}

function coerceAttribute(value: Value, attribute: AttributeSchema, path: Path): Value {
  try {
    return convert(value, attributeConstraint(attribute));
  } catch (cause) {
    throw cause instanceof ConversionError ? new ConversionError(cause.message, [...path, ...cause.path]) : cause;
  }
}

function coerceNested(value: Value, nested: NestedSchema, path: Path): Value {
  const { nesting, block } = nested;
  if (nesting === "single" || nesting === "group") return coerceBlock(value, block, path);
  if (value.kind === "null" || value.kind === "unknown") return retyped(value, nestedBlockType(nested));
  if (nesting === "map" && isMapping(value)) {
    const entries = new Map([...value.entries].map(([key, entry]) => [key, coerceBlock(entry, block, [...path, key])]));
    return mark(labelledBlocks(nested, entries), value.marks);
  }
  if (nesting === "map" || !isSequence(value)) throw new ConversionError(`a ${nesting} is required`, path);
  const items = value.items.map((item, index) => coerceBlock(item, block, [...path, index]));
  return mark(repeatedBlocks(nested, items), value.marks);
}

function retyped(value: Value, type: Type): Value {
  return mark(value.kind === "null" ? nullValue(type) : unknownValue(type), value.marks);
}

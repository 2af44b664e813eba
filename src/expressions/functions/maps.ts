import { addToGroup } from "../../support/groups.ts";
import { convert, Mismatch, tryConvert } from "../../values/convert.ts";
import { mark } from "../../values/marks.ts";
import { dynamicType, listType, mapType, objectType, stringType, type Type, tupleType } from "../../values/type.ts";
import { typesEqual } from "../../values/type-relations.ts";
import {
  isMapping,
  isSequence,
  mapValue,
  objectValue,
  stringValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import { csvHeaderHint } from "../csv-header.ts";
import {
  ANYTHING,
  declare,
  elementOf,
  type FunctionTable,
  param,
  reject,
  sequenceOf,
  stringList,
  textOf,
} from "./declare.ts";
import { listOrTuple, requireIndexed } from "./lists.ts";

const MAPPING_REQUIRED = "a map or an object is required";
const stringListType = listType(stringType);

function requireMapping({ type }: Value, argument: number): void {
  if (type.kind !== "map" && type.kind !== "object") reject(MAPPING_REQUIRED, argument);
}

/** A map if the type is one, and otherwise an object. */
function mapOrObject(type: Type, entries: Iterable<readonly [string, Value]>): Value {
  return type.kind === "map" ? mapValue(type.element, entries) : objectValue(entries);
}

function rejectMissing(key: string, shownKeys: Iterable<string> = []): never {
  const hint = csvHeaderHint(key, shownKeys).replace(/^(.+)\.$/, ".$1");
  return reject(`there is no key "${key}", and no default is given${hint}`, 1);
}

function lookedUpType([map, key, fallback, excess]: readonly [Value, Value, ...Value[]]): Type {
  if (excess) reject("there can be only one default", 3);
  requireMapping(map, 0);
  if (map.type.kind === "object") {
    if (key.kind !== "string") return dynamicType;
    const { attributes } = map.type;
    return attributes.get(key.value) ?? fallback?.type ?? rejectMissing(key.value, map.marks ? [] : attributes.keys());
  }
  const element = elementOf(map.type);
  if (fallback && tryConvert(fallback, element) instanceof Mismatch) reject("must be of the map's element type", 2);
  return element;
}

function mergedType(maps: readonly Value[]): Type {
  for (const [index, map] of maps.entries()) {
    if (map.type.kind === "dynamic") return dynamicType;
    requireMapping(map, index);
  }
  const [first] = maps;
  const isKnown = maps.every(({ kind }) => kind !== "unknown");
  // A known object has its type worked out as it is built.
  if (!first || (isKnown && first.type.kind === "object")) return dynamicType;
  if (maps.every(({ type }) => typesEqual(type, first.type))) return first.type;
  if (isKnown || maps.some(({ kind, type }) => kind === "unknown" && type.kind === "map")) return dynamicType;
  return objectType(maps.flatMap(attributeTypes));
}

function attributeTypes(map: Value): (readonly [string, Type])[] {
  if (isMapping(map)) return Array.from(map.entries, ([key, { type }]) => [key, type]);
  return map.kind === "unknown" && map.type.kind === "object" ? [...map.type.attributes] : [];
}

function mergedEntries(map: Value, argument: number): Iterable<readonly [string, Value]> {
  if (isMapping(map)) return map.entries;
  // After a bare null OpenTofu no longer checks types, and these two then pass for maps.
  if (map.kind === "set") return map.items.map((item) => [textOf(item, argument), item]);
  return isSequence(map) && map.items.length === 0 ? [] : reject(MAPPING_REQUIRED, argument);
}

function zipped<T>(keys: Value, values: readonly T[]): [string, T][] {
  const { items } = sequenceOf(keys, 0);
  if (items.length !== values.length) reject("there must be as many values as keys", 1);
  return values.map((value, index) => [textOf(items[index] ?? keys, 0), value]);
}

function transpose(lists: ReadonlyMap<string, Value>): Value {
  const holders = new Map<string, string[]>();
  for (const [key, list] of lists) {
    for (const item of sequenceOf(list, 0).items) {
      const member = textOf(item, 0);
      addToGroup(holders, member, key);
    }
  }
  const entries = Array.from(holders, ([member, keys]) => [member, stringList(keys)] as const);
  return mapValue(stringListType, entries);
}

export const mapFunctions: FunctionTable = {
  keys: declare({
    description: "Lists the keys of a map or object, in order.",
    parameters: [param.value("inputMap", { allowUnknown: true, outerMarks: true })],
    returns([map]) {
      requireMapping(map, 0);
      return map.type.kind === "map" ? stringListType : dynamicType;
    },
    call([map], type) {
      if (map.type.kind === "object") return listOrTuple(type, Array.from(map.type.attributes.keys(), stringValue));
      return map.kind === "map" ? stringList([...map.entries.keys()]) : unknownValue(type);
    },
  }),
  lookup: declare({
    description: "Returns the element of a map or object at a key, or a default if there is none.",
    parameters: [param.entries("inputMap", { outerMarks: true }), param.string("key", { outerMarks: true })],
    variadic: param.value("default", { ...ANYTHING, allowMarked: true }),
    returns: lookedUpType,
    mayBeNull: true,
    call([entries, key, fallback], type) {
      return entries.get(key) ?? (fallback ? convert(fallback, type) : rejectMissing(key));
    },
  }),
  merge: declare({
    description: "Combines maps or objects. Where a key repeats, the last one wins. Null arguments are skipped.",
    parameters: [],
    variadic: param.value("maps", { allowNull: true, allowDynamic: true, allowMarked: true }),
    returns: mergedType,
    call(maps, type) {
      const merged = new Map<string, Value>();
      let marks = 0;
      for (const [index, map] of maps.entries()) {
        if (map.kind === "null") continue;
        marks |= map.marks;
        for (const [key, value] of mergedEntries(map, index)) merged.set(key, value);
      }
      return mark(mapOrObject(type, merged), marks);
    },
  }),
  transpose: declare({
    description: "Swaps the keys and the values of a map of lists of strings.",
    parameters: [param.entries("values", { type: mapType(stringListType) })],
    returns: mapType(stringListType),
    call: ([lists], type) =>
      [...lists.values()].some((list) => list.hasUnknown) ? unknownValue(type) : transpose(lists),
  }),
  values: declare({
    description: "Lists the values of a map or object, in the order of their keys.",
    parameters: [param.entries("mapping", { outerMarks: true })],
    returns([map]) {
      requireMapping(map, 0);
      return map.type.kind === "object" ? tupleType([...map.type.attributes.values()]) : listType(elementOf(map.type));
    },
    call: ([entries], type) => listOrTuple(type, [...entries.values()]),
  }),
  zipmap: declare({
    description: "Makes a map or object from a list of keys and a list of as many values.",
    parameters: [
      param.sequence("keys", { type: stringListType, outerMarks: true }),
      param.sequence("values", { outerMarks: true }),
    ],
    returns([keys, values]) {
      requireIndexed(values, 1);
      if (values.type.kind !== "tuple") return mapType(elementOf(values.type));
      return keys.hasUnknown ? dynamicType : objectType(zipped(keys, values.type.elements));
    },
    call([keys, values], type) {
      return keys.hasUnknown ? unknownValue(type) : mark(mapOrObject(type, zipped(keys, values.items)), keys.deepMarks);
    },
  }),
};

import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { convert, Mismatch, tryConvert } from "./convert.ts";
import { ValueError } from "./errors.ts";
import {
  type Json,
  type JsonBuilder,
  JsonNumber,
  type JsonObject,
  parseJson,
  quoteJson,
  readJson,
  stringifyJson,
} from "./json-text.ts";
import { isInfinite } from "./number.ts";
import { formatNumber } from "./number-text.ts";
import { type PathStep, typeAtStep } from "./path.ts";
import { setValue } from "./set.ts";
import { dynamicType, numberType, type ObjectType, type Type } from "./type.ts";
import { typeFromJson, typeToJson } from "./type-json.ts";
import { conforms, describeOne, hasDynamic, isPrimitiveType, typesEqual, withoutOptional } from "./type-relations.ts";
import {
  boolValue,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  normalize,
  nullValue,
  numberValue,
  objectOfType,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from "./value.ts";
import { elementTypeOf } from "./walk.ts";

export { typeFromJson, typeToJson };

/**
 * Compact JSON. Where the type is dynamic, the value's own type is written beside it; by default no type is.
 * Marks are ignored, and an unknown or infinite value is a ValueError.
 */
export function toJson(value: Value, type: Type = value.type): string {
  return write(conforms(value.type, type) ? value : convert(value, type), type);
}

function write(value: Value, type: Type): string {
  if (value.kind === "unknown") throw new ValueError("a value that is not yet known cannot be written as JSON");
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return `{"value":${write(value, value.type)},"type":${stringifyJson(typeToJson(value.type))}}`;
  }
  if (value.kind === "string") return quoteJson(value.value);
  if (value.kind === "number") {
    if (isInfinite(value.value)) throw new ValueError("infinity cannot be written as JSON");
    return formatNumber(value.value);
  }
  if (!isSequence(value) && !isMapping(value)) return value.kind === "null" ? "null" : String(value.value);
  const isOwnType = type === value.type;
  const parts: string[] = [];
  let length = 0;
  const add = (child: Value, step: PathStep): void => {
    const text = write(child, isOwnType ? child.type : (typeAtStep(type, step) ?? child.type));
    parts.push(typeof step === "string" ? `${quoteJson(step)}:${text}` : text);
    length += text.length;
    checkLimit(LIMITS.stringLength, length);
  };
  if (isSequence(value)) value.items.forEach(add);
  else value.entries.forEach(add);
  return isSequence(value) ? `[${parts.join(",")}]` : `{${parts.join(",")}}`;
}

/**
 * Reads JSON as a type. A string is taken for JSON text; see `decodeJson`. Attributes that are left out are null.
 * Throws a JsonSyntaxError or a ConversionError.
 */
export function fromJson(source: Json, type: Type): Value {
  return decodeJson(typeof source === "string" ? parseJson(source) : source, type);
}

/** The same for JSON that is already parsed, where a string is a string. */
export function decodeJson(json: Json, type: Type): Value {
  const result = read(json, withoutOptional(type));
  if (result instanceof Mismatch) throw result.toError(type);
  return result;
}

const IMPLIED: JsonBuilder<Value> = {
  scalar: impliedFromJson,
  array: tupleValue,
  object: objectValue,
  key: normalize,
  mayReplace: (earlier, later) => typesEqual(earlier.type, later.type),
};

/** The value that JSON text spells by itself. As in OpenTofu, a key may be repeated only with values of one type. */
export function impliedFromJsonText(text: string): Value {
  return readJson(text, IMPLIED);
}

/** The value that parsed JSON spells by itself: arrays are tuples, objects are objects, and null has no type. */
export function impliedFromJson(json: Json): Value {
  if (typeof json === "string") return stringValue(json);
  if (typeof json === "number") return numberValue(json);
  if (typeof json === "boolean") return boolValue(json);
  if (json === null) return nullValue();
  if (json instanceof JsonNumber) return convert(stringValue(json.text), numberType);
  if (Array.isArray(json)) return tupleValue(json.map(impliedFromJson));
  const entries = new Map<string, Value>();
  json.forEach((field, key) => {
    entries.set(normalize(key), impliedFromJson(field));
  });
  return objectValue(entries);
}

function read(json: Json, type: Type): Value | Mismatch {
  if (json === null) return nullValue(type);
  if (json instanceof Map) {
    if (type.kind === "object") return readObject(json, type);
    if (type.kind === "map") return readMap(json, type.element);
    if (type.kind === "dynamic") return readTyped(json);
  } else if (Array.isArray(json)) {
    if (type.kind === "list" || type.kind === "set" || type.kind === "tuple") return readSequence(json, type);
  } else if (isPrimitiveType(type)) {
    const keepsSpelling = json instanceof JsonNumber && type.kind === "string";
    return tryConvert(keepsSpelling ? stringValue(json.text) : impliedFromJson(json), type);
  }
  return new Mismatch(`${type.kind === "dynamic" ? "a value with its type" : describeOne(type)} is required`);
}

function readTyped(json: JsonObject): Value | Mismatch {
  const value = json.get("value");
  if (value === undefined || !json.has("type")) return new Mismatch('"value" and "type" are required');
  return read(value, withoutOptional(typeFromJson(json.get("type"))));
}

function readSequence(json: readonly Json[], type: Type): Value | Mismatch {
  if (type.kind === "tuple" && json.length !== type.elements.length) {
    return new Mismatch(`a tuple of length ${type.elements.length} is required`);
  }
  const items: Value[] = [];
  for (const field of json) {
    const item = read(field, typeAtStep(type, items.length) ?? dynamicType);
    if (item instanceof Mismatch) return item.inside(items.length);
    items.push(item);
  }
  if (!("element" in type)) return tupleValue(items);
  return (type.kind === "set" ? setValue : listValue)(elementTypeOf(items, type.element), items);
}

function readMap(json: JsonObject, element: Type): Value | Mismatch {
  const entries = new Map<string, Value>();
  for (const [key, field] of json) {
    const item = read(field, element);
    if (item instanceof Mismatch) return item.inside(key);
    entries.set(normalize(key), item);
  }
  return mapValue(elementTypeOf(entries.values(), element), entries);
}

function readObject(json: JsonObject, type: ObjectType): Value | Mismatch {
  for (const name of json.keys()) {
    if (!type.attributes.has(name)) return new Mismatch(`attribute ${JSON.stringify(name)} is not expected`);
  }
  const entries = new Map<string, Value>();
  for (const [name, attribute] of type.attributes) {
    const item = read(json.get(name) ?? null, attribute);
    if (item instanceof Mismatch) return item.inside(name);
    entries.set(name, item);
  }
  return hasDynamic(type) ? objectValue(entries) : objectOfType(type, entries);
}

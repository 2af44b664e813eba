import { ConversionError } from "./errors.ts";
import { mark, unmark } from "./marks.ts";
import { formatNumber, parseNumber } from "./number-text.ts";
import { type PathStep, typeAtStep } from "./path.ts";
import { lengthBounds, refinedUnknown } from "./refinements.ts";
import { setValue } from "./set.ts";
import {
  type CollectionType,
  dynamicType,
  type ObjectType,
  objectType,
  type TupleType,
  type Type,
  tupleType,
} from "./type.ts";
import {
  childTypes,
  describeOne,
  hasDynamic,
  isCollectionType,
  typesEqual,
  withoutOptional,
} from "./type-relations.ts";
import { canCollect, elementTarget, isConvertible, unify } from "./unify.ts";
import {
  boolValue,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  type UnknownValue,
  unknownValue,
  type Value,
} from "./value.ts";
import { elementTypeOf } from "./walk.ts";

/** Why a value did not convert. It is returned rather than thrown, since `try` and `can` make failure common. */
export class Mismatch {
  path: PathStep[] = [];

  constructor(readonly reason: string) {}

  inside(step: PathStep): this {
    this.path.unshift(step);
    return this;
  }

  toError(wanted: Type): ConversionError {
    return new ConversionError(this.reason, this.path, wanted);
  }
}

/** Converts a value to a type or type constraint, keeping its marks. Throws a ConversionError. */
export function convert(value: Value, type: Type): Value {
  const result = tryConvert(value, type);
  if (result instanceof Mismatch) throw result.toError(type);
  return result;
}

export function tryConvert(value: Value, type: Type): Value | Mismatch {
  if (type.kind === "dynamic" || typesEqual(value.type, type)) return value;
  const result = convertUnmarked(unmark(value), type);
  if (!(result instanceof Mismatch)) return mark(result, value.marks);
  // The keys inside a sensitive value are secrets too.
  if (value.marks !== 0) result.path = [];
  return result;
}

function required(from: Type, to: Type): Mismatch {
  return new Mismatch(`${describeOne(withoutOptional(to))} is required, not ${describeOne(from)}`);
}

function convertUnmarked(value: Value, type: Type): Value | Mismatch {
  if (value.kind === "null" || value.kind === "unknown") {
    if (!isConvertible(value.type, type)) return required(value.type, type);
    const resolved = resolveDynamic(value.type, withoutOptional(type));
    return value.kind === "null" ? nullValue(resolved) : convertUnknown(value, resolved);
  }
  if (isCollectionType(type)) return toCollection(value, type);
  if (type.kind === "object") return toObject(value, type);
  if (type.kind === "tuple") return toTuple(value, type);
  if (value.kind === "number" && type.kind === "string") return stringValue(formatNumber(value.value));
  if (value.kind === "bool" && type.kind === "string") return stringValue(String(value.value));
  if (value.kind === "string") return type.kind === "number" ? textToNumber(value.value) : textToBool(value.value);
  return required(value.type, type);
}

function textToNumber(text: string): Value | Mismatch {
  const number = parseNumber(text);
  return number === undefined ? new Mismatch("a number is required") : numberValue(number);
}

function textToBool(text: string): Value | Mismatch {
  if (text === "true" || text === "1") return boolValue(true);
  if (text === "false" || text === "0") return boolValue(false);
  return new Mismatch(`a bool is required${/^(true|false)$/i.test(text) ? ", written in lower case" : ""}`);
}

/** Fills the dynamic places of the target from the source type, for a value that has no content to go by. */
function resolveDynamic(from: Type | undefined, to: Type): Type {
  if (!from || from.kind === "dynamic" || !hasDynamic(to)) return to;
  if (to.kind === "tuple")
    return tupleType(to.elements.map((type, index) => resolveDynamic(typeAtStep(from, index), type)));
  if (to.kind === "object") {
    return objectType([...to.attributes].map(([name, type]) => [name, resolveDynamic(typeAtStep(from, name), type)]));
  }
  return isCollectionType(to) ? { kind: to.kind, element: resolveDynamic(unify(childTypes(from)), to.element) } : from;
}

function convertUnknown(value: UnknownValue, type: Type): Value {
  const notNull = value.refinements?.notNull;
  if (!isCollectionType(type) || value.type.kind === "dynamic") return refinedUnknown(type, { notNull });
  const { min, max } = lengthBounds(value);
  return refinedUnknown(type, { notNull, minLength: type.kind === "set" ? Math.min(min, 1) : min, maxLength: max });
}

/** OpenTofu rebuilds a null that it moves into an object or a set, which drops its marks. */
function bareIfNull(value: Value): Value {
  return value.kind === "null" ? unmark(value) : value;
}

function toObject(value: Value, type: ObjectType): Value | Mismatch {
  if (!isMapping(value) || (value.kind === "map" && !isConvertible(value.type, type)))
    return required(value.type, type);
  const missing = [...type.attributes.keys()].filter((name) => !value.entries.has(name) && !type.optional?.has(name));
  if (missing.length > 0) {
    const names = missing.map((name) => JSON.stringify(name)).join(", ");
    return new Mismatch(missing.length === 1 ? `attribute ${names} is required` : `attributes ${names} are required`);
  }
  const entries = new Map<string, Value>();
  for (const [name, wanted] of type.attributes) {
    const given = value.entries.get(name);
    const converted = given ? tryConvert(given, wanted) : nullValue(withoutOptional(wanted));
    if (converted instanceof Mismatch) return converted.inside(name);
    entries.set(name, bareIfNull(converted));
  }
  return objectValue(entries);
}

function toTuple(value: Value, type: TupleType): Value | Mismatch {
  if (value.kind !== "tuple") return required(value.type, type);
  if (value.items.length !== type.elements.length) {
    return new Mismatch(`a tuple of length ${type.elements.length} is required, not ${value.items.length}`);
  }
  const items = convertEach(value.items, (index) => type.elements[index] ?? dynamicType);
  return items instanceof Mismatch ? items : tupleValue(items);
}

function convertEach(
  items: readonly Value[],
  typeAt: (index: number) => Type,
  keys?: readonly string[],
): Value[] | Mismatch {
  const converted: Value[] = [];
  for (const [index, item] of items.entries()) {
    const result = tryConvert(item, typeAt(index));
    if (result instanceof Mismatch) return result.inside(keys?.[index] ?? index);
    converted.push(result);
  }
  return converted;
}

function toCollection(value: Value, type: CollectionType): Value | Mismatch {
  if (!canCollect(value.type, type) || !(isSequence(value) || isMapping(value))) return required(value.type, type);
  const target = elementTarget(value.type, type);
  if (!target) return mixedElements(type);
  const given = isSequence(value) ? value.items : [...value.entries.values()];
  const isOpenSet = value.kind === "set" && value.hasUnknown && given.length > 1 && type.kind === "list";
  if ((given.length === 0 || isOpenSet) && !isConvertible(value.type, type)) return required(value.type, type);
  if (isOpenSet) return unknownValue(resolveDynamic(value.type, withoutOptional(type)));

  const keys = isMapping(value) ? [...value.entries.keys()] : undefined;
  const items = convertElements(given, target, type, keys);
  if (items instanceof Mismatch) return items;
  const element = hasDynamic(target) ? elementTypeOf(items, withoutOptional(target)) : withoutOptional(target);
  if (keys)
    return mapValue(
      element,
      items.map((item, index) => [keys[index] ?? "", item]),
    );
  if (type.kind === "set") return setValue(element, items.map(bareIfNull));
  return listValue(element, value.kind === "tuple" ? items : items.map(bareIfNull));
}

function mixedElements(type: CollectionType): Mismatch {
  return new Mismatch(`all elements of a ${type.kind} must have the same type`);
}

/** Converts each element, and then, where the target leaves their types open, brings them to one type. */
function convertElements(
  given: readonly Value[],
  target: Type,
  type: CollectionType,
  keys?: readonly string[],
): Value[] | Mismatch {
  let items = convertEach(given, () => target, keys);
  if (items instanceof Mismatch || items.length === 0 || !hasDynamic(target)) return items;
  if (type.kind === "list" || (type.kind === "map" && target.kind !== "dynamic" && target.kind !== "tuple")) {
    const common = unify(items.map((item) => item.type));
    if (!common) return mixedElements(type);
    items = convertEach(items, () => common, keys);
    if (items instanceof Mismatch) return items;
  }
  const element = elementTypeOf(items, dynamicType);
  if (!items.every((item) => item.type.kind === "dynamic" || typesEqual(item.type, element)))
    return mixedElements(type);
  return convertEach(items, () => element, keys);
}

import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { ConversionError } from "./errors.ts";
import { bigIntToNum, bitLength, FULL_PRECISION, floatToNum, isInteger, toBigInt, toFloat } from "./number.ts";
import { parseNumber } from "./number-text.ts";
import type { Path } from "./path.ts";
import {
  boolValue,
  normalize,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from "./value.ts";

/** A value as ordinary JavaScript data. `undefined` stands for one that is not yet known. */
export type Plain = undefined | null | boolean | string | number | bigint | Plain[] | { [key: string]: Plain };

export type PlainObject = Record<string, Plain>;

/** Marks are dropped. Integers beyond 2^53 become bigints, and fractions the nearest double. */
export function toPlain(value: Value): Plain {
  switch (value.kind) {
    case "unknown":
      return undefined;
    case "null":
      return null;
    case "string":
    case "bool":
      return value.value;
    case "number":
      return typeof value.value !== "number" && isInteger(value.value) ? toBigInt(value.value) : toFloat(value.value);
    case "map":
    case "object":
      return Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, toPlain(item)]));
    default:
      return value.items.map(toPlain);
  }
}

/**
 * Arrays and `Set`s become tuples, plain objects and `Map`s objects. A field that is `undefined` is left out, and
 * elsewhere `undefined` is null. `special` may give the value of any object. Throws a ConversionError.
 */
export function fromPlain(data: unknown, special?: (object: object) => Value | undefined, path: Path = []): Value {
  if (data === undefined || data === null) return nullValue();
  // `slice` can cut a character in half. A provider would get U+FFFD for it, and answer with that.
  if (typeof data === "string") return stringValue(data.toWellFormed());
  if (typeof data === "boolean") return boolValue(data);
  if (typeof data === "bigint") return numberValue(bigIntToNum(data, Math.max(FULL_PRECISION, bitLength(data))));
  if (typeof data === "number") {
    if (Number.isNaN(data)) throw new ConversionError("NaN cannot be used as a value", path);
    // By way of its digits, so that 0.1 is the same number here as in a configuration.
    return numberValue(parseNumber(String(data)) ?? floatToNum(data));
  }
  if (typeof data !== "object") throw new ConversionError(`a ${typeof data} cannot be used as a value`, path);
  checkLimit(LIMITS.valueDepth, path.length);
  const known = special?.(data);
  if (known) return known;
  if (Array.isArray(data) || data instanceof Set) {
    return tupleValue(Array.from(data, (item, index) => fromPlain(item, special, [...path, index])));
  }
  const fields = fieldsOf(data, path).filter(([, field]) => field !== undefined);
  return objectValue(
    fields.map(([key, field]) => [normalize(key.toWellFormed()), fromPlain(field, special, [...path, key])]),
  );
}

function fieldsOf(data: object, path: Path): [string, unknown][] {
  if (data instanceof Map) return Array.from(data, ([key, field]) => [String(key), field]);
  const prototype: object | null = Object.getPrototypeOf(data);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return Object.entries(data);
  throw new ConversionError(`an instance of ${prototype.constructor.name} cannot be used as a value`, path);
}

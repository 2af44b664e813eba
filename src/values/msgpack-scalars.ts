import { ValueError } from "./errors.ts";
import { ARRAY, MAP, MsgpackReader, MsgpackWriter } from "./msgpack-bytes.ts";
import { bigIntToNum, compareNumbers, floatToNum, isInteger, type Num, toBigInt, toFloat } from "./number.ts";
import { formatNumber, parseNumber } from "./number-text.ts";
import { refinedUnknown, safePrefix } from "./refinements.ts";
import type { Type } from "./type.ts";
import {
  type Bound,
  floatValue,
  type NumberValue,
  nullValue,
  numberValue,
  type Refinements,
  type UnknownValue,
  unknownValue,
  type Value,
} from "./value.ts";

/** As a 64-bit integer or a double where that is exact, and otherwise as decimal text. */
export function writeNumber(writer: MsgpackWriter, value: Num): void {
  if (typeof value === "number") {
    writer.integer(value);
  } else if (isInteger(value)) {
    const integer = toBigInt(value);
    if (BigInt.asIntN(64, integer) === integer) writer.integer(integer);
    else writer.string(formatNumber(value));
  } else if (compareNumbers(floatToNum(toFloat(value)), value) === 0) {
    writer.float(toFloat(value));
  } else {
    writer.string(formatNumber(value));
  }
}

export function readNumber(reader: MsgpackReader): NumberValue {
  const integer = reader.takeInteger();
  if (integer !== undefined) return numberValue(typeof integer === "number" ? integer : bigIntToNum(integer), 64);
  const float = reader.takeFloat();
  if (float !== undefined && !Number.isNaN(float)) return floatValue(float);
  const parsed = float === undefined ? parseNumber(reader.string()) : undefined;
  if (parsed === undefined) throw new ValueError("a number is required");
  return numberValue(parsed);
}

const PLAIN_UNKNOWN = 0;
const REFINED_UNKNOWN = 12;
const KEY = { isNull: 1, prefix: 2, lower: 3, upper: 4, minLength: 5, maxLength: 6 } as const;

/** Receivers refuse refinements of more than a kilobyte. */
const MAX_PREFIX_BYTES = 256;

function shortPrefix(prefix: string): string {
  return Buffer.byteLength(prefix) <= MAX_PREFIX_BYTES ? prefix : safePrefix(prefix, MAX_PREFIX_BYTES - 1);
}

export function writeUnknown(writer: MsgpackWriter, value: UnknownValue): void {
  const body = value.refinements && value.type.kind !== "dynamic" ? encodeRefinements(value.refinements) : undefined;
  if (body) writer.extension(REFINED_UNKNOWN, body);
  else writer.extension(PLAIN_UNKNOWN, Uint8Array.of(0));
}

function encodeRefinements({
  notNull,
  prefix,
  lower,
  upper,
  minLength,
  maxLength,
}: Refinements): Uint8Array | undefined {
  const count = [notNull, prefix, lower, upper, minLength, maxLength !== undefined].filter(Boolean).length;
  if (count === 0) return undefined;
  const writer = new MsgpackWriter();
  const field = (key: number): MsgpackWriter => {
    writer.integer(key);
    return writer;
  };
  writer.header(MAP, count);
  if (notNull) field(KEY.isNull).bool(false);
  if (prefix) field(KEY.prefix).string(shortPrefix(prefix));
  if (lower) writeBound(field(KEY.lower), lower);
  if (upper) writeBound(field(KEY.upper), upper);
  if (minLength) field(KEY.minLength).integer(minLength);
  if (maxLength !== undefined) field(KEY.maxLength).integer(maxLength);
  return writer.finish();
}

function writeBound(writer: MsgpackWriter, bound: Bound): void {
  writer.header(ARRAY, 2);
  writeNumber(writer, bound.value);
  writer.bool(bound.inclusive);
}

export function readUnknown(code: number, body: Uint8Array, type: Type): Value {
  if (body.length <= 1) return unknownValue(type);
  if (code !== REFINED_UNKNOWN) throw new ValueError(`extension type ${code} is not known`);
  const reader = new MsgpackReader(body);
  const refinements: { -readonly [Key in keyof Refinements]: Refinements[Key] } = {};
  for (let left = reader.header(MAP); left > 0; left--) {
    const key = readCount(reader);
    if (key === KEY.isNull) refinements.notNull = !reader.bool();
    else if (key === KEY.prefix) refinements.prefix = reader.string();
    else if (key === KEY.lower) refinements.lower = readBound(reader);
    else if (key === KEY.upper) refinements.upper = readBound(reader);
    else if (key === KEY.minLength) refinements.minLength = readCount(reader);
    else if (key === KEY.maxLength) refinements.maxLength = readCount(reader);
    else reader.skip();
  }
  return refinements.notNull === false ? nullValue(type) : refinedUnknown(type, refinements);
}

function readCount(reader: MsgpackReader): number {
  const count = reader.takeInteger();
  if (count === undefined || count < 0) throw new ValueError("a whole number is required");
  return Number(count);
}

function readBound(reader: MsgpackReader): Bound {
  if (reader.header(ARRAY) !== 2) throw new ValueError("a bound is required");
  return { value: readNumber(reader).value, inclusive: reader.bool() };
}

import { checkLimit, LIMITS } from "../diagnostics/limits.ts";

/** A safe integer (or -0) is always a JavaScript number, and every other number is a `BigFloat`. */
export type Num = number | BigFloat;

/** `mantissa * 2 ** exponent`, with an odd mantissa. An infinity has the mantissa 1 or -1 and the exponent Infinity. */
export interface BigFloat extends Exact {
  /** The bits that it was rounded to, which decide how many digits it prints with. */
  readonly precision: number;
}

/** `mantissa * 2 ** exponent`, not yet rounded. */
export interface Exact {
  readonly mantissa: bigint;
  readonly exponent: number;
}

export const FULL_PRECISION = 512;
const BITS_PER_DIGIT = Math.log2(10);

export function infinity(negative: boolean, precision = FULL_PRECISION): BigFloat {
  return { mantissa: negative ? -1n : 1n, exponent: Number.POSITIVE_INFINITY, precision };
}

export function isInfinite(value: Num): boolean {
  return typeof value !== "number" && value.exponent === Number.POSITIVE_INFINITY;
}

export function isInteger(value: Num): boolean {
  return typeof value === "number" || (value.exponent >= 0 && !isInfinite(value));
}

/** True of -0 too. */
export function isNegative(value: Num): boolean {
  return typeof value === "number" ? value < 0 || Object.is(value, -0) : value.mantissa < 0n;
}

export function magnitude(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function bitLength(integer: bigint): number {
  const hex = magnitude(integer).toString(16);
  return (hex.length - 1) * 4 + 32 - Math.clz32(Number.parseInt(hex.charAt(0), 16));
}

export function exact(value: Num): Exact {
  return typeof value === "number" ? { mantissa: BigInt(value), exponent: 0 } : value;
}

/** Rounds to nearest, ties to even. */
export function roundBits(value: Exact, precision: number): Exact {
  const excess = bitLength(value.mantissa) - precision;
  if (excess <= 0) return value;
  const shift = BigInt(excess);
  const whole = magnitude(value.mantissa);
  let kept = whole >> shift;
  const dropped = whole - (kept << shift);
  const half = 1n << (shift - 1n);
  if (dropped > half || (dropped === half && (kept & 1n) === 1n)) kept++;
  return { mantissa: value.mantissa < 0n ? -kept : kept, exponent: value.exponent + excess };
}

export function rounded(value: Exact, precision: number): Num {
  if (value.mantissa === 0n) return 0;
  const near = roundBits(value, precision);
  const zeros = bitLength(near.mantissa & -near.mantissa) - 1;
  const mantissa = near.mantissa >> BigInt(zeros);
  const exponent = near.exponent + zeros;
  const scale = bitLength(mantissa) + exponent;
  if (exponent >= 0 && scale <= 53) return Number(mantissa << BigInt(exponent));
  checkLimit(LIMITS.exponent, Math.floor(Math.abs(scale) / BITS_PER_DIGIT));
  return { mantissa, exponent, precision };
}

export function product(a: Exact, b: Exact): Exact {
  return { mantissa: a.mantissa * b.mantissa, exponent: a.exponent + b.exponent };
}

export function sum(a: Exact, b: Exact): Exact {
  const exponent = Math.min(a.exponent, b.exponent);
  const mantissa = (a.mantissa << BigInt(a.exponent - exponent)) + (b.mantissa << BigInt(b.exponent - exponent));
  return { mantissa, exponent };
}

export function opposite(value: Exact): Exact {
  return { mantissa: -value.mantissa, exponent: value.exponent };
}

/** Enough bits of `a / b` to round to the precision. The lowest one records whether anything was left over. */
export function quotient(a: Exact, b: Exact, precision: number): Exact {
  const shift = Math.max(0, precision + 2 + bitLength(b.mantissa) - bitLength(a.mantissa));
  const dividend = magnitude(a.mantissa) << BigInt(shift);
  const divisor = magnitude(b.mantissa);
  const bits = ((dividend / divisor) << 1n) | (dividend % divisor === 0n ? 0n : 1n);
  const negative = a.mantissa < 0n !== b.mantissa < 0n;
  return { mantissa: negative ? -bits : bits, exponent: a.exponent - b.exponent - shift - 1 };
}

/** Negative, zero or positive, as `a` is below, at or above `b`. */
export function compareNumbers(a: Num, b: Num): number {
  if (typeof a === "number" && typeof b === "number") return a - b || 0;
  if (isInfinite(a) || isInfinite(b)) return infiniteSign(a) - infiniteSign(b);
  const difference = sum(exact(a), opposite(exact(b))).mantissa;
  return Number(difference > 0n) - Number(difference < 0n);
}

function infiniteSign(value: Num): number {
  if (!isInfinite(value)) return 0;
  return isNegative(value) ? -1 : 1;
}

/** Drops any fraction. The number must be finite. */
export function toBigInt(value: Num): bigint {
  const { mantissa, exponent } = exact(value);
  const whole = magnitude(mantissa) << BigInt(exponent);
  return mantissa < 0n ? -whole : whole;
}

/** Exact however long the integer is, unless a precision is given. */
export function bigIntToNum(integer: bigint, precision = Math.max(64, bitLength(integer))): Num {
  return rounded({ mantissa: integer, exponent: 0 }, precision);
}

/** The nearest double. */
export function toFloat(value: Num): number {
  if (typeof value === "number") return value;
  const { mantissa, exponent } = roundBits(value, 53);
  // In two steps, since 2 ** exponent alone may be out of a double's range when the product is not.
  const half = Math.trunc(exponent / 2);
  return isInfinite(value) ? Number(mantissa) * exponent : Number(mantissa) * 2 ** half * 2 ** (exponent - half);
}

/** The exact value of a double, which must not be NaN. */
export function floatToNum(value: number): Num {
  if (Number.isSafeInteger(value)) return value;
  if (Number.isNaN(value)) throw new RangeError("NaN has no value in the language");
  if (!Number.isFinite(value)) return infinity(value < 0, 53);
  let scaled = value;
  let exponent = 0;
  for (; !Number.isInteger(scaled); exponent--) scaled *= 2;
  return rounded({ mantissa: BigInt(scaled), exponent }, 53);
}

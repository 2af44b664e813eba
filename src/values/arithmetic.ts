import { ValueError } from "./errors.ts";
import {
  bitLength,
  exact,
  FULL_PRECISION,
  infinity,
  isInfinite,
  isNegative,
  opposite,
  product,
  quotient,
  roundBits,
  rounded,
  sum,
  toBigInt,
} from "./number.ts";
import { type NumberValue, numberValue } from "./value.ts";

// These take values rather than bare numbers, because a small integer's precision is kept on its value.
// Marks are not carried over.

export function negate({ value, precision }: NumberValue): NumberValue {
  return numberValue(typeof value === "number" ? -value : { ...value, mantissa: -value.mantissa }, precision);
}

export function add(left: NumberValue, right: NumberValue): NumberValue {
  const { value: a } = left;
  const { value: b } = right;
  const precision = Math.max(left.precision, right.precision);
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) {
    return numberValue(a + b, precision);
  }
  if (isInfinite(a) && isInfinite(b) && isNegative(a) !== isNegative(b)) {
    throw new ValueError("opposite infinities have no sum");
  }
  if (isInfinite(a) || isInfinite(b)) return numberValue(infinity(isNegative(isInfinite(a) ? a : b), precision));
  return numberValue(rounded(sum(exact(a), exact(b)), precision), precision);
}

export function subtract(left: NumberValue, right: NumberValue): NumberValue {
  return add(left, negate(right));
}

/** Unlike the other operations, a product widens its precision as far as it needs, up to the full 512 bits. */
export function multiply(left: NumberValue, right: NumberValue): NumberValue {
  const { value: a } = left;
  const { value: b } = right;
  const precision = Math.max(left.precision, right.precision);
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) {
    return numberValue(a * b, precision);
  }
  const negative = isNegative(a) !== isNegative(b);
  if (isInfinite(a) || isInfinite(b)) {
    if (a === 0 || b === 0) throw new ValueError("zero times infinity has no value");
    return numberValue(infinity(negative, precision));
  }
  if (a === 0 || b === 0) return numberValue(negative ? -0 : 0, precision);
  const result = rounded(product(exact(a), exact(b)), FULL_PRECISION);
  if (typeof result === "number") return numberValue(result, precision);
  return numberValue({ ...result, precision: Math.max(precision, bitLength(result.mantissa)) });
}

export function divide(left: NumberValue, right: NumberValue): NumberValue {
  const { value: a } = left;
  const { value: b } = right;
  const precision = Math.max(left.precision, right.precision);
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return numberValue(a / b, precision);
  if (a === 0 && b === 0) throw new ValueError("zero divided by zero has no value");
  if (isInfinite(a) && isInfinite(b)) throw new ValueError("infinity divided by infinity has no value");
  const negative = isNegative(a) !== isNegative(b);
  if (b === 0 || isInfinite(a)) return numberValue(infinity(negative, precision));
  if (a === 0 || isInfinite(b)) return numberValue(negative ? -0 : 0, precision);
  return numberValue(rounded(quotient(exact(a), exact(b), precision), precision), precision);
}

/** The remainder has the sign and the precision of the dividend. Modulo zero is the dividend itself. */
export function modulo(left: NumberValue, right: NumberValue): NumberValue {
  const { value: a, precision } = left;
  const { value: b } = right;
  if (b === 0) return numberValue(a, precision);
  if (isInfinite(a) || isInfinite(b)) throw new ValueError("a remainder with infinity has no value");
  if (a === 0) return numberValue(isNegative(b) ? 0 : a, precision);
  if (typeof a === "number" && typeof b === "number") return numberValue(a % b || 0, precision);
  const times = roundBits({ mantissa: toBigInt(divide(left, right).value), exponent: 0 }, precision);
  const taken = roundBits(product(exact(b), times), precision);
  return numberValue(rounded(sum(exact(a), opposite(taken)), precision), precision);
}

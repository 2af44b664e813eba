import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import {
  type BigFloat,
  bitLength,
  compareNumbers,
  type Exact,
  exact,
  FULL_PRECISION,
  infinity,
  isInfinite,
  isInteger,
  isNegative,
  magnitude,
  type Num,
  product,
  quotient,
  roundBits,
  rounded,
} from "./number.ts";

const SMALL_INTEGER = /^-?\d{1,15}$/;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([eEpP])([+-]?\d+))?$/;
const INFINITY = /^[+-]?[Ii]nf$/;

/** Reads a decimal to full precision. Undefined when the text is no number; a LimitError when it is too large. */
export function parseNumber(text: string): Num | undefined {
  if (SMALL_INTEGER.test(text)) return Number(text);
  const match = DECIMAL.exec(text);
  if (!match) return INFINITY.test(text) ? infinity(text.startsWith("-")) : undefined;
  const [, sign, whole = "", fraction = "", marker = "e", written = "0"] = match;
  const digits = (whole + fraction).replace(/^0+/, "");
  if (digits === "") return sign === "-" ? -0 : 0;
  const twos = Number(written) - fraction.length;
  const fives = marker.toLowerCase() === "p" ? -fraction.length : twos;
  checkLimit(LIMITS.exponent, Math.max(Math.abs(twos), Math.abs(fives), digits.length - 1));
  const scaled = { mantissa: BigInt(sign + digits), exponent: twos };
  const power = powerOfFive(Math.abs(fives));
  return rounded(fives < 0 ? quotient(scaled, power, FULL_PRECISION) : product(scaled, power), FULL_PRECISION);
}

/** Large powers are rounded along the way, at the widths OpenTofu's are, since that can move a last digit. */
function powerOfFive(count: number): Exact {
  const head = Math.min(count, 27);
  let result: Exact = { mantissa: 5n ** BigInt(head), exponent: 0 };
  let square: Exact = { mantissa: 5n, exponent: 0 };
  for (let rest = count - head; rest > 0; rest >>= 1) {
    if (rest & 1) result = roundBits(product(result, square), FULL_PRECISION + 64);
    square = roundBits(product(square, square), FULL_PRECISION + 128);
  }
  return result;
}

/** `0.digits * 10 ** point`, without trailing zeros. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

function decimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return { digits: digits.slice(0, end), point: end === 0 ? 0 : point };
}

function toDecimal({ mantissa, exponent }: Exact): Decimal {
  const whole = magnitude(mantissa);
  const digits = String(exponent >= 0 ? whole << BigInt(exponent) : whole * 5n ** BigInt(-exponent));
  return decimal(digits, digits.length + Math.min(exponent, 0));
}

function truncate(value: Decimal, length: number): Decimal {
  return decimal(value.digits.slice(0, length), value.point);
}

function roundUp(value: Decimal, length: number): Decimal {
  if (length >= value.digits.length) return value;
  const raised = String(BigInt(value.digits.slice(0, length)) + 1n);
  return decimal(raised, value.point + raised.length - length);
}

/** To nearest, ties to even. */
function roundDigits(value: Decimal, length: number): Decimal {
  if (length < 0 || length >= value.digits.length) return value;
  const dropped = value.digits.slice(length);
  const up = dropped === "5" ? Number(value.digits.charAt(length - 1)) % 2 === 1 : dropped > "5";
  return up ? roundUp(value, length) : truncate(value, length);
}

/** The fewest digits that lie within half a unit in the last place, and so read back as the same number. */
function shortest(value: BigFloat): Decimal {
  const padding = value.precision + 1 - bitLength(value.mantissa);
  const halves = magnitude(value.mantissa) << BigInt(padding);
  const exponent = value.exponent - padding;
  const lower = toDecimal({ mantissa: halves - 1n, exponent }).digits;
  const upper = toDecimal({ mantissa: halves + 1n, exponent }).digits;
  const boundsReadBack = (halves & 2n) === 0n;
  const full = toDecimal(value);
  for (let length = 1; length <= full.digits.length; length++) {
    const digit = Number(full.digits[length - 1]);
    const high = Number(upper[length - 1] ?? 0);
    const downFits = digit !== Number(lower[length - 1] ?? 0) || (boundsReadBack && length === lower.length);
    const upFits = digit !== high && (boundsReadBack || digit + 1 < high || length < upper.length);
    if (downFits && upFits) return roundDigits(full, length);
    if (downFits) return truncate(full, length);
    if (upFits) return roundUp(full, length);
  }
  return full;
}

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  if (places <= 0) return whole;
  const fraction = point >= 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  return `${whole}.${fraction.slice(0, places).padEnd(places, "0")}`;
}

function scientific({ digits, point }: Decimal, places: number): string {
  const exponent = digits === "" ? 0 : point - 1;
  const suffix = `e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  return fixed({ digits, point: 1 }, places) + suffix;
}

function general(value: Decimal, widest: number): string {
  const { digits, point } = value;
  const limit = widest > digits.length && digits.length >= point ? digits.length : widest;
  const isPlain = digits === "" || (point > -4 && point <= limit);
  return isPlain ? fixed(value, digits.length - point) : scientific(value, digits.length - 1);
}

/** Like C's `%e`, `%f` and `%g`. Without a number of places, it prints the fewest digits that read back. */
export function formatFloat(value: Num, style: "e" | "f" | "g", places?: number): string {
  const sign = isNegative(value) ? "-" : "";
  if (isInfinite(value)) return sign === "" ? "+Inf" : "-Inf";
  if (places === undefined) {
    const few = typeof value === "number" ? toDecimal(exact(value)) : shortest(value);
    if (style === "f") return sign + fixed(few, few.digits.length - few.point);
    return sign + (style === "e" ? scientific(few, few.digits.length - 1) : general(few, 6));
  }
  const all = toDecimal(exact(value));
  if (style === "f") return sign + fixed(roundDigits(all, all.point + places), places);
  if (style === "e") return sign + scientific(roundDigits(all, places + 1), places);
  const significant = Math.max(places, 1);
  return sign + general(roundDigits(all, significant), significant);
}

/** The language's text for a number: the shortest decimal that reads back, never with an exponent. */
export function formatNumber(value: Num): string {
  if (typeof value !== "number") return formatFloat(value, "f");
  return Object.is(value, -0) ? "-0" : String(value);
}

/** Fractions of different precisions are equal when they print alike, so a provider's 0.1 equals the literal. */
export function numbersEqual(a: Num, b: Num): boolean {
  if (typeof a === "number" || typeof b === "number") return a === b;
  if (a.precision === b.precision || isInteger(a) || isInteger(b)) return compareNumbers(a, b) === 0;
  return formatNumber(a) === formatNumber(b);
}

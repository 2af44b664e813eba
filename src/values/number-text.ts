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
  const power = { mantissa: 5n ** BigInt(Math.abs(fives)), exponent: 0 };
  return rounded(fives < 0 ? quotient(scaled, power, FULL_PRECISION) : product(scaled, power), FULL_PRECISION);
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

/** To nearest, ties to even. */
function roundDigits(value: Decimal, length: number): Decimal {
  if (length < 0 || length >= value.digits.length) return value;
  const [kept, dropped] = [value.digits.slice(0, length), value.digits.slice(length)];
  const isUp = dropped === "5" ? /[13579]$/.test(kept) : dropped > "5";
  const digits = isUp ? String(BigInt(kept) + 1n) : kept;
  return decimal(digits, value.point + digits.length - length);
}

/** How many zeros end the roundest whole number that is above `low` and at most `high`. */
function mostZeros(low: string, high: string): number {
  const padded = low.padStart(high.length, "0");
  let shared = 0;
  while (shared < high.length && padded[shared] === high[shared]) shared++;
  return high.length - shared - 1;
}

/** The fewest digits that lie within half a unit in the last place, and so read back as the same number. */
function shortest(value: BigFloat): Decimal {
  const padding = value.precision + 1 - bitLength(value.mantissa);
  const exponent = value.exponent - padding;
  // The number and that half unit, both times the power of ten that makes them whole.
  const radius = exponent >= 0 ? 1n << BigInt(exponent) : 5n ** BigInt(-exponent);
  const centre = (magnitude(value.mantissa) * radius) << BigInt(padding);
  const digits = String(centre);
  const full = decimal(digits, digits.length + Math.min(exponent, 0));
  // The two ends are ties, which read back as this number only if its last bit is zero.
  const isEven = padding > 1;
  const low = String(centre - radius - (isEven ? 1n : 0n));
  const zeros = mostZeros(low, String(centre + radius));
  const fits = isEven || mostZeros(low, String(centre + radius - 1n)) === zeros;
  if (fits) return roundDigits(full, digits.length - zeros);
  // Where the roundest choice is an upper end that does not read back, OpenTofu only cuts digits off.
  return decimal(digits.slice(0, digits.length - mostZeros(low, digits)), full.point);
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
  const isPlain = digits === "" || (point > -4 && point <= widest);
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

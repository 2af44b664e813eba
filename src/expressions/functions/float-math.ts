// `log` and `pow` work on doubles, where the last digit depends on the method. These methods give the digits
// of OpenTofu on x86-64; `Math.log`, `Math.exp` and `Math.pow` do not.

const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
// The polynomial of fdlibm's logarithm, split into its odd and even terms.
const LOG_ODD = [0.14798198605116586, 0.1818357216161805, 0.2857142874366239, 0.6666666666666735];
const LOG_EVEN = [0.15313837699209373, 0.22222198432149784, 0.3999999999940942];

const EXP_LN2_HIGH = 0.693147180559663;
const EXP_LN2_LOW = 2.8235290563031577e-13;
const INVERSE_FACTORIALS = [1 / 40320, 1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1];

/** A finite, nonzero number as a fraction in [0.5, 1) and a power of two. */
function split(x: number): [fraction: number, exponent: number] {
  const estimate = Math.floor(Math.log2(Math.abs(x)));
  const fraction = scale(x, -estimate);
  return Math.abs(fraction) >= 1 ? [fraction / 2, estimate + 1] : [fraction, estimate];
}

/** Multiplies by a power of two that need not itself fit a double. */
function scale(x: number, exponent: number): number {
  const half = Math.trunc(exponent / 2);
  return x * 2 ** half * 2 ** (exponent - half);
}

/** `a * b + c` without rounding the product, by Dekker's exact product and Knuth's exact sum. */
function multiplyAdd(a: number, b: number, c: number): number {
  const upperHalf = (x: number) => x * 134217729 - (x * 134217729 - x);
  const [aHigh, bHigh] = [upperHalf(a), upperHalf(b)];
  const [aLow, bLow] = [a - aHigh, b - bHigh];
  const product = a * b;
  const productError = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
  const sum = product + c;
  const sumError = product - (sum - (sum - product)) + (c - (sum - product));
  return sum + (sumError + productError);
}

export function naturalLog(x: number): number {
  if (x <= 0 || !Number.isFinite(x)) return Math.log(x);
  const [fraction, exponent] = split(x);
  const [f, k] = fraction < Math.SQRT1_2 ? [fraction * 2 - 1, exponent - 1] : [fraction - 1, exponent];
  const s = f / (2 + f);
  const square = s * s;
  const fourth = square * square;
  const series = (terms: readonly number[]) => terms.reduce((sum, term) => term + fourth * sum);
  const remainder = square * series(LOG_ODD) + fourth * series(LOG_EVEN);
  const halfSquare = 0.5 * f * f;
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + remainder) + k * LN2_LOW) - f);
}

/** A Taylor series for a sixteenth of the reduced argument, squared four times. */
function exponential(x: number): number {
  // Adding and subtracting this much rounds to a whole number, with ties to even.
  const k = x * Math.LOG2E + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;
  const reduced = multiplyAdd(-k, EXP_LN2_LOW, multiplyAdd(-k, EXP_LN2_HIGH, x)) / 16;
  let lessOne = reduced * INVERSE_FACTORIALS.reduce((sum, term) => multiplyAdd(sum, reduced, term));
  for (let step = 0; step < 3; step++) lessOne *= lessOne + 2;
  return scale(multiplyAdd(lessOne, lessOne + 2, 1), k);
}

/** Repeated squaring for the nearest whole exponent, times the exponential of what is left. */
export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && !Number.isFinite(exponent))) return 1;
  if (base === 0 || !Number.isFinite(base) || Math.abs(exponent) >= 2 ** 63) return base ** exponent;
  if (Math.abs(exponent) === 0.5) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base);

  let whole = -Math.round(-Math.abs(exponent));
  const rest = Math.abs(exponent) - whole;
  let product = rest === 0 ? 1 : exponential(rest * naturalLog(base));
  let productScale = 0;
  let [square, squareScale] = split(base);
  for (; whole > 0; whole = Math.floor(whole / 2)) {
    if (whole % 2 === 1) {
      product *= square;
      productScale += squareScale;
    }
    const [fraction, shift] = split(square * square);
    [square, squareScale] = [fraction, 2 * squareScale + shift];
  }
  return exponent < 0 ? scale(1 / product, -productScale) : scale(product, productScale);
}

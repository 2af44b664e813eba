import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { LimitError } from "../../../src/diagnostics/limits.ts";
import { add, divide, modulo, multiply, subtract } from "../../../src/values/arithmetic.ts";
import { ValueError } from "../../../src/values/errors.ts";
import { bigIntToNum, compareNumbers, floatToNum, toBigInt, toFloat } from "../../../src/values/number.ts";
import { formatFloat, formatNumber, numbersEqual, parseNumber } from "../../../src/values/number-text.ts";
import { floatValue, intValue, numberValue } from "../../../src/values/value.ts";
import { decimalTexts, SEEDED } from "../../support/arbitrary-values.ts";

const parsed = (text: string) => parseNumber(text) ?? assert.fail(`${text} is no number`);
const literal = (text: string) => numberValue(parsed(text));

test("the text of a number reads back as the same number", () => {
  const readsBack = (text: string) => assert.deepEqual(parsed(formatNumber(parsed(text))), parsed(text));
  fc.assert(fc.property(decimalTexts, readsBack), SEEDED);
});

test("arithmetic on integers that fit is exact", () => {
  const integers = fc.oneof(fc.maxSafeInteger().map(BigInt), fc.bigInt({ min: -(2n ** 200n), max: 2n ** 200n }));
  const agrees = (a: bigint, b: bigint) => {
    const [left, right] = [literal(String(a)), literal(String(b))];
    assert.equal(toBigInt(add(left, right).value), a + b);
    assert.equal(toBigInt(subtract(left, right).value), a - b);
    assert.equal(toBigInt(multiply(left, right).value), a * b);
    assert.equal(toBigInt(modulo(left, right).value), b === 0n ? a : a % b);
    assert.equal(Math.sign(compareNumbers(left.value, right.value)), Math.sign(Number(a - b)));
  };
  fc.assert(fc.property(integers, integers, agrees), SEEDED);
});

test("at 53 bits, sums and quotients round as doubles do", () => {
  const doubles = fc.double({ min: 1e-100, max: 1e100, noNaN: true });
  const agrees = (a: number, b: number) => {
    assert.equal(toFloat(add(floatValue(a), floatValue(b)).value), a + b);
    assert.equal(toFloat(divide(floatValue(a), floatValue(b)).value), a / b);
  };
  fc.assert(fc.property(doubles, doubles, agrees), SEEDED);
});

test("every double converts there and back", () => {
  const survives = (value: number) => assert.equal(toFloat(floatToNum(value)), value);
  fc.assert(fc.property(fc.double({ noNaN: true }), survives), SEEDED);
});

test("a result has the greater precision of its operands", () => {
  assert.equal(formatNumber(divide(intValue(1), intValue(3)).value), "0.33333333333333333334");
  assert.equal(formatNumber(divide(floatValue(1), floatValue(3)).value), "0.3333333333333333");
  assert.equal(formatNumber(divide(intValue(2), literal("3")).value), `0.${"6".repeat(153)}7`);
});

test("a double equals the literal that prints alike, though they differ in value", () => {
  assert.ok(numbersEqual(floatToNum(0.1), parsed("0.1")));
  assert.ok(compareNumbers(floatToNum(0.1), parsed("0.1")) > 0);
  assert.ok(!numbersEqual(floatToNum(1e23), bigIntToNum(10n ** 23n)));
});

test("dividing by zero is infinite, and what has no value is an error", () => {
  const infinite = divide(literal("-1"), literal("0"));
  assert.equal(formatNumber(infinite.value), "-Inf");
  assert.throws(() => divide(literal("0"), literal("0")), ValueError);
  assert.throws(() => subtract(infinite, infinite), ValueError);
  assert.throws(() => multiply(infinite, literal("0")), ValueError);
});

test("formats round to even, on the exact value", () => {
  assert.equal(formatFloat(parsed("2.5"), "f", 0), "2");
  assert.equal(formatFloat(parsed("0.375"), "f", 2), "0.38");
  assert.equal(formatFloat(parsed("999.96"), "f", 1), "1000.0");
  assert.equal(formatFloat(parsed("0.0004"), "f", 2), "0.00");
  assert.equal(formatFloat(parsed("12345.678"), "e", 2), "1.23e+04");
  assert.equal(formatFloat(parsed("12345678901"), "g", 10), "1.23456789e+10");
  assert.equal(formatFloat(parsed("0.00001"), "g"), "1e-05");
  assert.equal(formatFloat(parsed("100"), "g", 10), "100");
});

test("an exponent past the limit is refused, whether written or computed", () => {
  assert.throws(() => parseNumber("1e999999999"), LimitError);
  assert.throws(() => parseNumber("1e-999999999"), LimitError);
  assert.throws(() => multiply(literal("1e90000"), literal("1e90000")), LimitError);
  assert.equal(parseNumber("0e999999999"), 0);
});

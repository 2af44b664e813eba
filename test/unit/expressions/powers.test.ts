// Whole powers, and logarithms once they are rounded, must be exactly OpenTofu's. Each hash is of the answers that
// OpenTofu 1.11.5 gave for the same arguments, read as doubles and joined by commas.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { callFunction } from "../../../src/expressions/function.ts";
import { numberFunctions } from "../../../src/expressions/functions/numbers.ts";
import { toFloat } from "../../../src/values/number.ts";
import { floatValue } from "../../../src/values/value.ts";

const call = (name, ...args) => toFloat(callFunction(numberFunctions[name], args.map(floatValue)).value);
const through = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const hashOf = (answers) => createHash("sha1").update(answers.join()).digest("hex");

const powers = (bases, exponents) => bases.flatMap((base) => exponents.map((exponent) => call("pow", base, exponent)));
const roundedLogs = (n) => [2, 10].flatMap((base) => ["floor", "ceil"].map((way) => call(way, call("log", n, base))));

/** A number, the doubles next to it, and the whole numbers next to it. */
const around = (n) => [n, n * (1 - 2 ** -53), n * (1 + 2 ** -52), ...(n > 1 ? [n - 1, n + 1] : [])];

test("whole powers", () => {
  const bases = [...through(-20, 20), 60, 100, 1000, 1024, 0.1, 0.5, 0.9, 1.05, 1.1, 1.5, 2.5];
  assert.equal(hashOf(powers(bases, through(-70, 70))), "e89a993acff0631e36734da160498103f29c6248");
  assert.equal(hashOf(powers([2], through(-1080, 1030))), "b7451b86594fa6b9c02ee1516f0bfa14e81a63a9");
  assert.equal(hashOf(powers([10], through(-330, 310))), "734ad9b789a3ee7b2aa9ec3217bff4a2a3640eae");
});

test("infinite and huge exponents", () => {
  assert.deepEqual(powers([1, -1], [Infinity, -Infinity, 1e300]), [1, 1, 1, 1, 1, 1]);
  assert.deepEqual(powers([0.5, -2], [Infinity, -Infinity, 1e300]), [0, Infinity, 0, Infinity, 0, Infinity]);
});

test("rounded logarithms of every number up to 65,536", () => {
  assert.equal(hashOf(through(1, 65536).flatMap(roundedLogs)), "98400e3734ae34a4179cc5c6159e6eceeb6a23ca");
});

test("rounded logarithms around the powers of 2 and 10", () => {
  const exact = [...through(-1022, 1023).map((e) => 2 ** e), ...through(0, 22).map((e) => Number(`1e${e}`))];
  assert.equal(hashOf(exact.flatMap(around).flatMap(roundedLogs)), "c820f4a6ff3cac8c8dd620d8434f00e0f3f13f79");
});

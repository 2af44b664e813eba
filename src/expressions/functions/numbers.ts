import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { add, negate } from "../../values/arithmetic.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import {
  bigIntToNum,
  compareNumbers,
  isInfinite,
  isInteger,
  isNegative,
  toBigInt,
  toFloat,
} from "../../values/number.ts";
import { numbersEqual } from "../../values/number-text.ts";
import { listType, numberType } from "../../values/type.ts";
import {
  floatValue,
  intValue,
  listValue,
  type NumberValue,
  numberValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import { declare, type FunctionTable, param, reject, textOf } from "./declare.ts";

const LONGEST_RANGE = 1024;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

function rounding(description: string, direction: 1n | -1n) {
  return declare({
    description,
    parameters: [param.number("num")],
    returns: numberType,
    call([{ value, precision }]) {
      if (isInfinite(value)) return numberValue(value);
      const isAwayFromZero = !isInteger(value) && isNegative(value) === direction < 0n;
      return numberValue(bigIntToNum(toBigInt(value) + (isAwayFromZero ? direction : 0n), precision), precision);
    },
  });
}

function extreme(description: string, direction: 1 | -1) {
  return declare({
    description,
    parameters: [],
    variadic: param.number("numbers"),
    returns: numberType,
    call(numbers) {
      if (numbers.length === 0) reject("at least one number is required");
      return numbers.reduce((best, next) => (direction * compareNumbers(next.value, best.value) > 0 ? next : best));
    },
  });
}

function inDoubles(description: string, second: string, compute: (a: number, b: number) => number) {
  const double = ({ value }: NumberValue, index: number) => {
    const near = toFloat(value);
    return Number.isFinite(near) || isInfinite(value) ? near : reject("the number is too large for a double", index);
  };
  return declare({
    description,
    parameters: [param.number("num"), param.number(second)],
    returns: numberType,
    call([a, b]) {
      const result = compute(double(a, 0), double(b, 1));
      return Number.isNaN(result) ? reject("the result is not a real number") : floatValue(result);
    },
  });
}

/** A whole power is multiplied out by squaring, because `Math.pow` can miss even `pow(10, -5)` in its last digit. */
function power(base: number, exponent: number): number {
  if (Math.abs(base) === 1 && Math.abs(exponent) === Number.POSITIVE_INFINITY) return 1;
  if (!Number.isInteger(exponent)) return base ** exponent;
  let product = 1;
  for (let square = base, rest = Math.abs(exponent); rest > 0; square *= square, rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) product *= square;
  }
  if (!Number.isFinite(product)) return base ** exponent;
  return exponent < 0 ? 1 / product : product;
}

function parseInteger(text: string, base: number): Value {
  if (base < 2 || base > DIGITS.length) reject(`the base must be from 2 to ${DIGITS.length}`, 1);
  const written = /^[+-]?([0-9a-zA-Z]+)$/.exec(text)?.[1] ?? "";
  checkLimit(LIMITS.exponent, written.length);
  const digits = Array.from(base <= 36 ? written.toLowerCase() : written, (digit) => DIGITS.indexOf(digit));
  if (digits.length === 0 || digits.some((digit) => digit >= base)) reject("this is no whole number in that base", 0);
  const whole = digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
  return numberValue(bigIntToNum(text.startsWith("-") ? -whole : whole), 64);
}

function range(args: readonly NumberValue[]): Value {
  const [start, end, given] = args.length === 1 ? [numberValue(0, 53), ...args] : args;
  if (!start || !end || args.length > 3) reject("one, two or three arguments are required");
  const step = given ?? intValue(compareNumbers(end.value, start.value) < 0 ? -1 : 1);
  const direction = compareNumbers(step.value, 0) < 0 ? -1 : 1;
  const remaining = ({ value }: NumberValue) => direction * compareNumbers(end.value, value);
  if (remaining(start) < 0) reject("the step leads away from this end", 1);

  const items: Value[] = [];
  for (let next = start; remaining(next) > 0 && !numbersEqual(next.value, end.value); next = add(next, step)) {
    if (items.push(next) > LONGEST_RANGE) reject(`the limit on the length of a range is ${LONGEST_RANGE}`);
  }
  return listValue(numberType, items);
}

function summand(item: Value): NumberValue {
  const number = tryConvert(item, numberType);
  return number instanceof Mismatch || number.kind !== "number" ? reject("every element must be a number", 0) : number;
}

export const numberFunctions: FunctionTable = {
  abs: declare({
    description: "Returns a number without its sign.",
    parameters: [param.number("num", { outerMarks: true })],
    returns: numberType,
    call: ([number]) => (isNegative(number.value) ? negate(number) : number),
  }),
  ceil: rounding("Rounds a number up to a whole number.", 1n),
  floor: rounding("Rounds a number down to a whole number.", -1n),
  log: inDoubles("Returns the logarithm of a number in a base, in double precision.", "base", (number, base) => {
    return Math.log(number) / Math.log(base);
  }),
  max: extreme("Returns the greatest of one or more numbers.", 1),
  min: extreme("Returns the least of one or more numbers.", -1),
  parseint: declare({
    description: "Reads a string as a whole number in a base from 2 to 62.",
    parameters: [param.value("number"), param.integer("base")],
    returns: ([text]) => (text.type.kind === "string" ? numberType : reject("a string is required", 0)),
    call: ([text, base]) => parseInteger(textOf(text, 0), base),
  }),
  pow: inDoubles("Raises a number to a power, in double precision.", "power", power),
  range: declare({
    description: `Lists up to ${LONGEST_RANGE} numbers, given an end; a start and an end; or a start, an end and a step. The end is left out.`,
    parameters: [],
    variadic: param.number("params"),
    returns: listType(numberType),
    call: range,
  }),
  signum: declare({
    description: "Returns -1, 0 or 1 for a negative, zero or positive whole number.",
    parameters: [param.integer("num")],
    returns: numberType,
    call: ([number]) => intValue(Math.sign(number) || 0),
  }),
  sum: declare({
    description: "Adds up a list or set of numbers, which must not be empty.",
    parameters: [param.sequence("list")],
    returns: numberType,
    call([list]) {
      if (list.items.length === 0) reject("must not be empty", 0);
      return list.hasUnknown ? unknownValue(numberType) : list.items.map(summand).reduce(add);
    },
  }),
};

import type { Binary, BinaryOperator, Expression, Unary } from "../hcl/ast.ts";
import { add, divide, modulo, multiply, negate, subtract } from "../values/arithmetic.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { equals } from "../values/equality.ts";
import { ValueError } from "../values/errors.ts";
import { mark, unmark } from "../values/marks.ts";
import { compareNumbers } from "../values/number.ts";
import { numberBounds } from "../values/refinements.ts";
import { boolType, dynamicType, numberType, type Type } from "../values/type.ts";
import { boolValue, isTrue, type NumberValue, unknownValue, type Value } from "../values/value.ts";
import type { Frame } from "./evaluation.ts";

interface Operator {
  readonly operand: Type;
  readonly result: Type;
  /** Gets operands of the right type, which may be unknown. Only `==` and `!=` get null. */
  apply(left: Value, right: Value): Value;
}

const UNKNOWN_BOOL = unknownValue(boolType, { notNull: true });
const UNKNOWN_NUMBER = unknownValue(numberType, { notNull: true });

function arithmetic(operation: (left: NumberValue, right: NumberValue) => NumberValue): Operator {
  return {
    operand: numberType,
    result: numberType,
    apply: (left, right) =>
      left.kind === "number" && right.kind === "number" ? operation(left, right) : UNKNOWN_NUMBER,
  };
}

function predicate(operand: Type, apply: Operator["apply"]): Operator {
  return { operand, result: boolType, apply };
}

function not(value: Value): Value {
  return value.kind === "bool" ? mark(boolValue(!value.value), value.marks) : value;
}

function or(left: Value, right: Value): Value {
  if (isTrue(left) || isTrue(right)) return boolValue(true);
  return left.kind === "unknown" || right.kind === "unknown" ? UNKNOWN_BOOL : boolValue(false);
}

/** The bounds of an unknown number may already settle it. */
function less(left: Value, right: Value): Value {
  if (left.kind === "number" && right.kind === "number") return boolValue(compareNumbers(left.value, right.value) < 0);
  const [a, b] = [numberBounds(left), numberBounds(right)];
  if (compareNumbers(a.upper.value, b.lower.value) < 0) return boolValue(true);
  return compareNumbers(a.lower.value, b.upper.value) > 0 ? boolValue(false) : UNKNOWN_BOOL;
}

const OPERATORS: Readonly<Record<BinaryOperator, Operator>> = {
  "+": arithmetic(add),
  "-": arithmetic(subtract),
  "*": arithmetic(multiply),
  "/": arithmetic(divide),
  "%": arithmetic(modulo),
  "==": predicate(dynamicType, equals),
  "!=": predicate(dynamicType, (left, right) => not(equals(left, right))),
  "<": predicate(numberType, less),
  ">": predicate(numberType, (left, right) => less(right, left)),
  "<=": predicate(numberType, (left, right) => or(less(left, right), equals(left, right))),
  ">=": predicate(numberType, (left, right) => or(less(right, left), equals(left, right))),
  "||": predicate(boolType, or),
  "&&": predicate(boolType, (left, right) => not(or(not(left), not(right)))),
};

function operandOf(value: Value, type: Type, symbol: string, source: Expression, frame: Frame): Value | undefined {
  const converted = tryConvert(value, type);
  if (!(converted instanceof Mismatch)) return converted;
  frame.fail(source, "Invalid operand", `This cannot be an operand of ${symbol}: ${converted.reason}.`);
  return undefined;
}

export function evaluateUnary(node: Unary, frame: Frame): Value {
  const type = node.operator === "!" ? boolType : numberType;
  const start = frame.checkpoint;
  const operand = operandOf(frame.value(node.operand), type, node.operator, node.operand, frame);
  if (!operand || frame.failedSince(start)) return unknownValue(type);
  if (operand.kind === "bool") return not(operand);
  if (operand.kind === "number") return mark(negate(operand), operand.marks);
  // Without its marks, as in OpenTofu.
  if (operand.kind === "unknown") return unknownValue(type, { notNull: true });
  frame.fail(node, "Operation failed", `The operand of ${node.operator} is null.`);
  return unknownValue(type);
}

export function evaluateBinary(node: Binary, frame: Frame): Value {
  const start = frame.checkpoint;
  let value = frame.value(node.first);
  for (let index = 0, link = node.rest[0]; link; link = node.rest[++index]) {
    const middle = frame.checkpoint;
    value = combine(value, frame.value(link.operand), { node, link, start, middle }, frame);
  }
  return value;
}

/** One operator of a run. The left side's problems begin at the checkpoint `start`, and the right side's at `middle`. */
interface Application {
  readonly node: Binary;
  readonly link: Binary["rest"][number];
  readonly start: number;
  readonly middle: number;
}

function combine(givenLeft: Value, givenRight: Value, application: Application, frame: Frame): Value {
  const { node, link, start } = application;
  const symbol = link.operator;
  const operator = OPERATORS[symbol];
  const left = operandOf(givenLeft, operator.operand, symbol, link === node.rest[0] ? node.first : node, frame);
  const right = operandOf(givenRight, operator.operand, symbol, link.operand, frame);
  if (!left || !right) return unknownValue(operator.result);
  const marks = left.marks | right.marks;
  const settled = symbol === "&&" || symbol === "||" ? shortCircuit(left, right, application, frame) : undefined;
  if (settled) return mark(settled, marks);
  return frame.failedSince(start)
    ? mark(unknownValue(operator.result), marks)
    : apply(symbol, left, right, node, frame);
}

function apply(symbol: BinaryOperator, left: Value, right: Value, node: Binary, frame: Frame): Value {
  const operator = OPERATORS[symbol];
  try {
    const hasNull = left.kind === "null" || right.kind === "null";
    if (hasNull && operator.operand !== dynamicType) {
      throw new ValueError(`the ${left.kind === "null" ? "left" : "right"} operand is null`);
    }
    const result = operator.apply(left, right);
    // Whether a value is null tells nothing of its parts.
    const shown = hasNull && !frame.scope.nullTestsKeepInnerMarks ? unmark(result) : result;
    return mark(shown, left.marks | right.marks);
  } catch (cause) {
    if (!(cause instanceof ValueError)) throw cause;
    frame.fail(node, "Operation failed", `The ${symbol} operator failed: ${cause.message}.`);
    return unknownValue(operator.result);
  }
}

/**
 * Where one side of `&&` or `||` decides the result, or may yet do so, the errors of the other side are taken back.
 * Null counts as false here.
 */
function shortCircuit(
  left: Value,
  right: Value,
  { link, start, middle }: Application,
  frame: Frame,
): Value | undefined {
  const deciding = link.operator === "||";
  const decides = (side: Value): boolean => side.kind !== "unknown" && isTrue(side) === deciding;
  const bothUnknown = left.kind === "unknown" && right.kind === "unknown";
  if (bothUnknown && middle > start) return undefined;
  if (decides(left) || (left.kind === "unknown" && !decides(right))) {
    frame.takeBack(middle);
  } else if (decides(right) || right.kind === "unknown") {
    frame.run.problems.splice(start, middle - start);
  } else {
    return undefined;
  }
  return decides(left) || decides(right) ? boolValue(deciding) : UNKNOWN_BOOL;
}

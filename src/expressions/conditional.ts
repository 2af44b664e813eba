import { LIMITS, LimitError } from "../diagnostics/limits.ts";
import type { Conditional, Expression } from "../hcl/ast.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import { compareNumbers, isInfinite } from "../values/number.ts";
import { formatPath, type Path, typeAtStep } from "../values/path.ts";
import { isNeverNull, lengthBounds, numberBounds, refinedUnknown } from "../values/refinements.ts";
import { boolType, dynamicType, type Type } from "../values/type.ts";
import { describeOne, isCollectionType, typesEqual } from "../values/type-relations.ts";
import { unify } from "../values/unify.ts";
import { type Bound, nullValue, unknownValue, type Value } from "../values/value.ts";
import type { Frame } from "./evaluation.ts";

const INCONSISTENT = "Inconsistent conditional result types";

/** Both branches are always evaluated, because the type of the result depends on both. */
export function evaluateConditional(node: Conditional, frame: Frame): Value {
  const given = frame.value(node.condition);
  const condition = given.kind === "unknown" ? given : tryConvert(given, boolType);
  const choice = !(condition instanceof Mismatch) && condition.kind === "bool" ? condition.value : undefined;
  const whenTrue = branch(node.whenTrue, choice === true, frame);
  const whenFalse = branch(node.whenFalse, choice === false, frame);
  const type = resultType(whenTrue, whenFalse);
  if (!type) return frame.fail(node, INCONSISTENT, describeMismatch(whenTrue, whenFalse, frame));

  const marks = given.marks | whenTrue.marks | whenFalse.marks;
  if (given.kind === "unknown") return mark(either(whenTrue, whenFalse, type), marks);
  if (choice === undefined) {
    if (condition instanceof Mismatch && given.kind !== "null") {
      frame.fail(node.condition, "Incorrect condition type", `This cannot be a condition: ${condition.reason}.`);
    } else {
      frame.fail(node.condition, "Null condition", "A condition must be true or false, and this one is null.");
    }
    return unknownValue(type);
  }
  const result = tryConvert(choice ? whenTrue : whenFalse, type);
  if (!(result instanceof Mismatch)) return mark(result, marks);
  const detail = `The ${choice} result does not fit the type of the other: ${result.reason}.`;
  frame.fail(choice ? node.whenTrue : node.whenFalse, INCONSISTENT, detail);
  return mark(unknownValue(type), marks);
}

function branch(expression: Expression, isTaken: boolean, frame: Frame): Value {
  if (isTaken) return frame.value(expression);
  const start = frame.checkpoint;
  try {
    return frame.value(expression);
  } catch (cause) {
    // A template that counts down to zero goes on below it in the branch that is not taken.
    if (cause instanceof LimitError && cause.limit === LIMITS.templateDepth) return unknownValue();
    throw cause;
  } finally {
    if (frame.failedSince(start)) frame.takeBack(start);
  }
}

function isBareNull(value: Value): boolean {
  return value.kind === "null" && value.type.kind === "dynamic" && value.marks === 0;
}

function resultType(a: Value, b: Value): Type | undefined {
  if (isBareNull(a)) return b.type;
  if (isBareNull(b)) return a.type;
  return a.type.kind === "dynamic" || b.type.kind === "dynamic" ? dynamicType : unify([a.type, b.type]);
}

/** What is certain whichever branch is taken. */
function either(a: Value, b: Value, type: Type): Value {
  if (a.kind === "null" && b.kind === "null") return nullValue(type);
  const notNull = isNeverNull(a) && isNeverNull(b);
  if (a.type.kind === "number" && b.type.kind === "number") {
    const [left, right] = [numberBounds(a), numberBounds(b)];
    const lower = outermost(left.lower, right.lower, -1);
    return refinedUnknown(type, { notNull, lower, upper: outermost(left.upper, right.upper, 1) });
  }
  if (!isCollectionType(a.type) || !typesEqual(a.type, b.type)) return refinedUnknown(type, { notNull });
  const [left, right] = [branchLength(a), branchLength(b)];
  const maxLength = left.max === undefined || right.max === undefined ? undefined : Math.max(left.max, right.max);
  return refinedUnknown(type, { notNull, minLength: Math.min(left.min, right.min), maxLength });
}

/** OpenTofu takes no bounds from a set whose members may yet merge. */
function branchLength(value: Value): ReturnType<typeof lengthBounds> {
  const bounds = lengthBounds(value);
  return value.kind === "set" && bounds.min !== bounds.max ? { min: 0, max: undefined } : bounds;
}

function outermost(a: Bound, b: Bound, direction: number): Bound | undefined {
  const order = compareNumbers(a.value, b.value) * direction;
  const bound = order > 0 || (order === 0 && a.inclusive) ? a : b;
  return isInfinite(bound.value) && !bound.inclusive ? undefined : bound;
}

/** Names the innermost place at which the two types part. */
function describeMismatch(whenTrue: Value, whenFalse: Value, frame: Frame): string {
  const isSecret = frame.isSecret || (whenTrue.deepMarks | whenFalse.deepMarks) !== 0;
  const { path, a, b } = isSecret
    ? { path: [], a: whenTrue.type, b: whenFalse.type }
    : parting(whenTrue.type, whenFalse.type, []);
  const place = path.length === 0 ? "" : ` at ${formatPath(path).replace(/^\./, "")}`;
  const [left, right] = [describeOne(a), describeOne(b)];
  const difference =
    left === right
      ? `each is ${left}, but their contents differ`
      : `the true result is ${left}, and the false one ${right}`;
  return `The two results must convert to one type, and do not${place}: ${difference}.`;
}

function parting(a: Type, b: Type, path: Path): { path: Path; a: Type; b: Type } {
  if (a.kind !== b.kind) return { path, a, b };
  for (const step of fixedSteps(a)) {
    const [left, right] = [typeAtStep(a, step), typeAtStep(b, step)];
    if (left && right && !unify([left, right])) return parting(left, right, [...path, step]);
  }
  return { path, a, b };
}

function fixedSteps(type: Type): Iterable<string | number> {
  if (type.kind === "object") return type.attributes.keys();
  return type.kind === "tuple" ? type.elements.keys() : [];
}

import { unlessFailing } from "../diagnostics/causes.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Path, PathStep } from "../values/path.ts";
import type { Expression, ObjectItem, TraversalStep } from "./ast.ts";

/** Where an expression is read for its form, a JSON string stands for the native expression that it spells. */
export function nativeForm(expression: Expression): Expression {
  return expression.kind === "json" ? expression.asExpression() : expression;
}

/** The name, if the expression is nothing but a name. */
export function keywordOf(expression: Expression): string | undefined {
  const native = unlessFailing(() => nativeForm(expression));
  return native?.kind === "variable" && native.steps.length === 0 ? native.name : undefined;
}

/** The text, if the expression is a string without interpolation in the native syntax. */
export function literalText(expression: Expression): string | undefined {
  return expression.kind === "literal" && expression.value.kind === "string" ? expression.value.value : undefined;
}

/** The attribute name or literal key of a step; undefined if it takes evaluation, or is no string or whole number. */
export function staticStep(step: TraversalStep): PathStep | undefined {
  if (step.kind === "attribute") return step.name;
  return step.kind === "splat" ? undefined : staticKey(step.key);
}

export function staticKey(key: Expression): PathStep | undefined {
  if (key.kind !== "literal") return undefined;
  const { value } = key;
  if (value.kind === "number") return typeof value.value === "number" ? value.value : undefined;
  return value.kind === "string" ? value.value : undefined;
}

export function withoutParentheses(expression: Expression): Expression {
  return expression.kind === "wrapped" ? withoutParentheses(expression.inner) : expression;
}

export function staticList(expression: Expression): readonly Expression[] {
  const list = withoutParentheses(expression);
  if (list.kind === "tuple") return list.items;
  fail("Invalid expression", "A list that is written out in brackets is required here.", expression.range);
}

export function staticMap(expression: Expression): readonly ObjectItem[] {
  const map = withoutParentheses(expression);
  if (map.kind === "object") return map.items;
  fail("Invalid expression", "A map that is written out in braces is required here.", expression.range);
}

/** The innermost expression that visibly builds the part of the value at `path`. */
export function expressionAt(expression: Expression, path: Path): Expression {
  let current = expression;
  for (const step of path) {
    const inner = childAt(withoutParentheses(current), step);
    if (!inner) break;
    current = inner;
  }
  return current;
}

function childAt(expression: Expression, step: PathStep): Expression | undefined {
  if (expression.kind === "tuple") return typeof step === "number" ? expression.items[step] : undefined;
  if (expression.kind !== "object") return undefined;
  return expression.items.findLast(({ key }) => keyText(key) === step)?.value;
}

/** The key of an object's item, if it is plain text. */
export function keyText(key: Expression): string | undefined {
  return key.kind === "json" ? key.text : literalText(key);
}

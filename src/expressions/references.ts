import { unlessFailing } from "../diagnostics/causes.ts";
import { spanning } from "../diagnostics/range.ts";
import type { CallNode, Expression, JsonString, TraversalStep, VariableNode } from "../hcl/ast.ts";
import { staticStep } from "../hcl/static.ts";
import { memoize } from "../support/memoize.ts";
import type { PathStep } from "../values/path.ts";
import type { Reference } from "./scope.ts";

export type { Reference };

/** The same object each time, so a scope may remember what it has resolved. */
export const referenceOf = memoize((variable: VariableNode): Reference => {
  const steps: PathStep[] = [];
  let range = { ...variable.range, end: variable.steps[0]?.range.start ?? variable.range.end };
  for (const step of variable.steps) {
    const key = staticStep(step);
    if (key === undefined) break;
    steps.push(key);
    range = spanning(range, step.range);
  }
  const member = memberOf(variable.steps.slice(steps.length));
  return { root: variable.name, steps, syntax: variable.steps, range, ...(member !== undefined && { member }) };
});

function memberOf([selector, next]: readonly TraversalStep[]): string | undefined {
  const step = selector?.kind === "splat" ? selector.each[0] : next;
  return step?.kind === "attribute" ? step.name : undefined;
}

/** What an expression refers to outside itself, in source order. */
export function references(expression: Expression): Reference[] {
  return freeVariables(expression).map(referenceOf);
}

export function freeVariables(expression: Expression): VariableNode[] {
  const found: VariableNode[] = [];
  visit(expression, [], (node, bound) => {
    if (node.kind === "variable" && !bound.includes(node.name)) found.push(node);
  });
  return found;
}

export function functionCalls(expression: Expression): CallNode[] {
  const found: CallNode[] = [];
  visit(expression, [], (node) => {
    if (node.kind === "call") found.push(node);
  });
  return found;
}

/** `bound` holds the names that the `for` expressions around a node declare. */
type Visitor = (node: Expression, bound: readonly string[]) => void;

function visit(node: Expression, bound: readonly string[], visitor: Visitor): void {
  visitor(node, bound);
  for (const child of operands(node)) visit(child, bound, visitor);
  if (node.kind !== "for") return;
  const inside = [...bound, node.valueName, node.keyName ?? node.valueName];
  for (const child of [node.key, node.value, node.condition]) {
    if (child) visit(child, inside, visitor);
  }
}

/** The expressions directly inside a node that are evaluated in the node's own scope. */
export function operands(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case "literal":
      return [];
    case "variable":
      return keysOf(node.steps);
    case "access":
      return [node.source, ...keysOf(node.steps)];
    case "call":
      // The second argument of `convert` is a type, whose keywords only look like references.
      return node.name === "convert" || node.name === "core::convert" ? node.args.slice(0, 1) : node.args;
    case "unary":
      return [node.operand];
    case "binary":
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case "conditional":
      return [node.condition, node.whenTrue, node.whenFalse];
    case "tuple":
      return node.items;
    case "object":
      return node.items.flatMap(({ key, value }) => [key, value]);
    case "for":
      return [node.collection];
    case "template":
      return node.parts;
    case "join":
      return [node.loop];
    case "wrapped":
      return [node.inner];
    case "json":
      return templateOf(node);
  }
}

function keysOf(steps: readonly TraversalStep[]): Expression[] {
  return steps.flatMap((step) => {
    if (step.kind === "splat") return keysOf(step.each);
    return step.kind === "index" ? [step.key] : [];
  });
}

/** A template with bad syntax refers to nothing; evaluating it reports the error. */
function templateOf(node: JsonString): Expression[] {
  return unlessFailing(() => [node.asTemplate()]) ?? [];
}

import { diagnosticsIn } from "../diagnostics/causes.ts";
import { type Diagnostic, TufaError } from "../diagnostics/diagnostic.ts";
import { LIMITS, LimitError } from "../diagnostics/limits.ts";
import type { Expression, JsonString } from "../hcl/ast.ts";
import { tupleValue, unknownValue, type Value } from "../values/value.ts";
import { evaluateAccess, evaluateVariable } from "./access.ts";
import { evaluateConditional } from "./conditional.ts";
import { type Evaluation, Frame } from "./evaluation.ts";
import { describeReferences, explain } from "./explain.ts";
import { evaluateFor } from "./for.ts";
import { evaluateOrReuseCall } from "./loop-invariants.ts";
import { evaluateObject } from "./object.ts";
import { evaluateBinary, evaluateUnary } from "./operators.ts";
import type { Scope } from "./scope.ts";
import { evaluateJoin, evaluateTemplate } from "./template.ts";

/** Throws a TufaError with every error that it finds. Anything else that a scope or function throws passes through. */
export function evaluate(expression: Expression, scope: Scope): Value {
  if (expression.kind === "literal") return expression.value;
  const run: Evaluation = { problems: [], fatal: [], built: { elements: 0, characters: 0 }, value: dispatch };
  let value: Value;
  try {
    value = dispatch(expression, new Frame(run, scope));
  } catch (cause) {
    throw placed(cause, expression);
  }
  if (run.problems.length > 0 || run.fatal.length > 0) throw new TufaError(explain(run.problems, run.fatal));
  return value;
}

/** What an expression refers to, for an error that is about its result. */
export function referredValues(expression: Expression, scope: Scope): Diagnostic["values"] {
  return describeReferences(
    expression,
    new Frame({ problems: [], fatal: [], built: { elements: 0, characters: 0 }, value: dispatch }, scope),
  );
}

/** A limit is met deep inside some value, which does not know where in the source it is being built. */
function placed(cause: unknown, { range }: Expression): unknown {
  if (cause instanceof LimitError && !cause.diagnostics[0]?.range) return new LimitError(cause.limit, range);
  // Templates that call one another can add their nesting up to more than any one file may have.
  const isOverflow = cause instanceof RangeError && cause.message.includes("call stack");
  return isOverflow ? new LimitError(LIMITS.nesting, range) : cause;
}

function dispatch(node: Expression, frame: Frame): Value {
  switch (node.kind) {
    case "literal":
      return node.value;
    case "variable":
      return evaluateVariable(node, frame);
    case "access":
      return evaluateAccess(node, frame);
    case "call":
      return evaluateOrReuseCall(node, frame);
    case "unary":
      return evaluateUnary(node, frame);
    case "binary":
      return evaluateBinary(node, frame);
    case "conditional":
      return evaluateConditional(node, frame);
    case "tuple":
      return tupleValue(node.items.map((item) => dispatch(item, frame)));
    case "object":
      return evaluateObject(node, frame);
    case "for":
      return evaluateFor(node, frame);
    case "template":
      return evaluateTemplate(node, frame);
    case "join":
      return evaluateJoin(node, frame);
    case "wrapped":
      return dispatch(node.inner, frame);
    case "json":
      return evaluateJsonString(node, frame);
  }
}

function evaluateJsonString(node: JsonString, frame: Frame): Value {
  let template: Expression;
  try {
    template = node.asTemplate();
  } catch (cause) {
    frame.run.fatal.push(...diagnosticsIn(cause));
    return unknownValue();
  }
  return dispatch(template, frame);
}

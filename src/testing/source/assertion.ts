import type { CheckRule } from "../../config/declarations.ts";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import { reportFailure } from "../../diagnostics/problems.ts";
import type { Scope } from "../../expressions/scope.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type ConditionEvaluator, tryConditions } from "../../sources/hcl/run/conditions.ts";
import { ConditionResults } from "../../sources/tree/checks.ts";
import type { Value } from "../../values/value.ts";
import type { TestStatus } from "../results.ts";
import { describeDifferences } from "./difference.ts";

/** The roots that the test file gives a meaning. */
export const TEST_ROOTS: ReadonlySet<string> = new Set(["var", "run"]);

/** A root module with the values of one phase, which assertions are about. */
export interface Examinee {
  readonly evaluator: ConditionEvaluator;
  /** Those that were evaluated, with their marks. */
  outputs(): Map<string, Value>;
  /** A warning for each check that was tried and could not be decided. */
  undecidedChecks(): Diagnostic[];
  /** The module's own names, its outputs, and the test's. */
  scopeOf(rule: CheckRule, testScope: Scope): Promise<Scope>;
}

export async function assertRule(
  examinee: Examinee,
  rule: CheckRule,
  testScope: Scope,
): Promise<{ status: TestStatus; diagnostics: Diagnostic[] }> {
  const { evaluator } = examinee;
  const verdicts = new ConditionResults("assert", 1);
  const diagnostics: Diagnostic[] = [];
  let scope = testScope;
  try {
    scope = await examinee.scopeOf(rule, testScope);
    await tryConditions(evaluator, {
      rules: [rule],
      scope,
      verdicts,
      summary: "Test assertion failed",
      severity: "error",
    });
  } catch (cause) {
    reportFailure(cause, (diagnostic) => diagnostics.push(diagnostic));
  }
  const { status } = verdicts;
  if (status === "fail") {
    const more = await explainInequality(evaluator, rule.condition, scope);
    return { status, diagnostics: diagnostics.map((each) => ({ ...each, detail: each.detail + more })) };
  }
  if (status === "unknown" && diagnostics.length === 0) {
    const detail = "The condition needs a value that this run does not know. Apply it, or override the value.";
    diagnostics.push(error("Unknown condition value", detail, rule.condition.range));
  }
  return { status: status === "unknown" ? "error" : status, diagnostics };
}

async function explainInequality(evaluator: ConditionEvaluator, condition: Expression, scope: Scope): Promise<string> {
  if (condition.kind !== "binary") return "";
  const [second, third] = condition.rest;
  if (second?.operator !== "==" || third) return "";
  const lines = describeDifferences(
    await evaluator.evaluate(condition.first, scope),
    await evaluator.evaluate(second.operand, scope),
  );
  return lines.length === 0 ? "" : `\n\nThe two sides differ:${lines.map((line) => `\n  ${line}`).join("")}`;
}

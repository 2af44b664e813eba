import type { CheckRule } from "../../../config/declarations.ts";
import { diagnosticsIn } from "../../../diagnostics/causes.ts";
import { type Diagnostic, fail, throwOrReport, warning } from "../../../diagnostics/diagnostic.ts";
import { formatPlace, onLine, type Range } from "../../../diagnostics/range.ts";
import { ENFORCING } from "../../../engine/purpose.ts";
import type { Host } from "../../../engine/source.ts";
import { referredValues } from "../../../expressions/evaluate.ts";
import { references } from "../../../expressions/references.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import { Mismatch, tryConvert } from "../../../values/convert.ts";
import { boolType, stringType } from "../../../values/type.ts";
import type { Value } from "../../../values/value.ts";
import type { ConditionResults } from "../../tree/checks.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** As much of a module instance as it takes to try a condition. */
export interface ConditionEvaluator {
  readonly evaluation: { readonly host: Pick<Host, "report"> };
  evaluate(expression: Expression, scope: Scope): Promise<Value>;
}

export interface ConditionSet {
  readonly rules: readonly CheckRule[];
  readonly scope: Scope;
  readonly verdicts: ConditionResults;
  readonly summary: string;
  readonly severity: Diagnostic["severity"];
  /** Where to point in place of the condition: at the value that it is about. */
  readonly subject?: Range;
  /** Where the value was written, if `subject` is not that place. */
  readonly givenAt?: Range;
}

export function severityIn({ evaluation }: ModuleInstance): Diagnostic["severity"] {
  return ENFORCING.has(evaluation.host.purpose) ? "error" : "warning";
}

/** Tries every rule, and then throws for those that failed. */
export async function tryConditions(instance: ConditionEvaluator, conditions: ConditionSet): Promise<void> {
  const diagnostics: Diagnostic[] = [];
  for (const rule of conditions.rules) {
    try {
      diagnostics.push(...(await tryRule(instance, rule, conditions)));
    } catch (cause) {
      diagnostics.push(...diagnosticsIn(cause));
      conditions.verdicts.add("error");
    }
  }
  throwOrReport(diagnostics, instance.evaluation.host.report);
}

/** Finds the mistakes in rules that are not tried while validating, since their block may have no instance. */
export async function validateRules(
  instance: ModuleInstance,
  rules: readonly CheckRule[],
  scope: Scope,
): Promise<void> {
  const expressions = rules.flatMap(({ condition, errorMessage }) => [condition, errorMessage]);
  await instance.evaluation.host.failures.all(expressions.map((expression) => instance.evaluate(expression, scope)));
}

/** Of an assertion, OpenTofu validates the message and the names in the condition, but does not evaluate that. */
export async function validateAsserts(instance: ModuleInstance, rules: readonly CheckRule[]): Promise<void> {
  for (const rule of rules) {
    for (const reference of references(rule.condition)) instance.scope.lookup(reference);
    await messageOf(instance, rule, instance.scope, true);
  }
}

async function tryRule(instance: ConditionEvaluator, rule: CheckRule, conditions: ConditionSet): Promise<Diagnostic[]> {
  const { condition } = rule;
  const { scope, verdicts, summary, severity, subject, givenAt } = conditions;
  const result = tryConvert(await instance.evaluate(condition, scope), boolType);
  if (result instanceof Mismatch || result.kind === "null") {
    return fail("Invalid condition result", "A condition must be true or false.", condition.range);
  }
  const holds = result.kind !== "bool" || result.value;
  const message = await messageOf(instance, rule, scope, holds);
  if (holds) {
    verdicts.add(result.kind === "bool" ? "pass" : "unknown");
    return [];
  }
  verdicts.add("fail", message);
  const paragraphs = [
    message,
    givenAt && `The value is given ${onLine(givenAt)}.`,
    subject && `This was checked by the validation rule at ${formatPlace(rule.range)}.`,
  ];
  const detail = paragraphs.filter(Boolean).join("\n\n");
  const values = referredValues(condition, scope);
  return [{ severity, summary, detail, range: subject ?? condition.range, checkable: verdicts.address, values }];
}

/** The message is evaluated even when it is not needed, so that a mistake in it does not wait for a bad day. */
async function messageOf(
  instance: ConditionEvaluator,
  { errorMessage }: CheckRule,
  scope: Scope,
  holds: boolean,
): Promise<string> {
  const message = tryConvert(await instance.evaluate(errorMessage, scope), stringType);
  if (message instanceof Mismatch)
    return fail("Invalid error message", "error_message must be a string.", errorMessage.range);
  if (message.marks === 0 || holds)
    return message.kind === "string" ? message.value.trim() : "The condition does not hold.";
  const detail = "The message is made from a sensitive or ephemeral value, so it is not shown.";
  instance.evaluation.host.report(warning("Error message refers to sensitive values", detail, errorMessage.range));
  return "The condition does not hold, and its message is hidden.";
}

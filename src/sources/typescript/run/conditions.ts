import { formatConfigResource, formatInstance } from "../../../addresses/resource.ts";
import type { CheckRule } from "../../../config/declarations.ts";
import type { Diagnostic } from "../../../diagnostics/diagnostic.ts";
import { ENFORCING } from "../../../engine/purpose.ts";
import type { Host } from "../../../engine/source.ts";
import { evaluate } from "../../../expressions/evaluate.ts";
import { constantScope } from "../../../expressions/scope.ts";
import type { Expression } from "../../../hcl/ast.ts";
import type { CheckResult } from "../../../state/state.ts";
import { cached } from "../../../support/memoize.ts";
import { type ConditionEvaluator, tryConditions } from "../../hcl/run/conditions.ts";
import { ConditionResults } from "../../tree/checks.ts";
import type { DataSnapshot } from "../output.ts";
import type { DeclaredCheck, DeclaredCondition, DeclaredResource } from "./declarations.ts";
import type { Resolver } from "./resolver.ts";

/** Tries a program's conditions by the rules of HCL's, and keeps their outcomes. */
export class Conditions {
  private readonly tried = new Map<string, { kind: CheckResult["kind"]; name: string; verdicts: ConditionResults }>();
  private readonly evaluator: ConditionEvaluator;

  constructor(
    private readonly host: Host,
    private readonly resolver: Resolver,
  ) {
    this.evaluator = { evaluation: { host }, evaluate: async (expression, scope) => evaluate(expression, scope) };
  }

  async tryResource(resource: DeclaredResource, stage: "precondition" | "postcondition"): Promise<void> {
    const { address, preconditions, postconditions, site } = resource;
    const after = postconditions?.conditions ?? [];
    const count = preconditions.length + after.length;
    const verdicts = this.verdictsOf("resource", formatConfigResource(address), formatInstance(address), count);
    const severity = ENFORCING.has(this.host.purpose) ? "error" : "warning";
    const tried = stage === "precondition" ? preconditions : after;
    await this.try(tried, site, verdicts, `Resource ${stage} failed`, severity);
  }

  tryCheck(check: DeclaredCheck): Promise<void> {
    const verdicts = this.verdictsOf("check", check.name, check.address, 1);
    return this.try([check], check.site, verdicts, "Check block assertion failed", "warning");
  }

  /** One for each instance. The tree joins those of one declaration. */
  results(): CheckResult[] {
    return [...this.tried.values()].map(({ kind, name, verdicts: { address, status, messages } }) => ({
      kind,
      address: name,
      status,
      instances: [{ address, status, messages }],
    }));
  }

  private verdictsOf(kind: CheckResult["kind"], name: string, address: string, count: number): ConditionResults {
    const entry = cached(this.tried, address, () => ({ kind, name, verdicts: new ConditionResults(address, count) }));
    return entry.verdicts;
  }

  private async try(
    conditions: readonly DeclaredCondition[],
    site: Error,
    verdicts: ConditionResults,
    summary: string,
    severity: Diagnostic["severity"],
  ): Promise<void> {
    const range = this.resolver.place(site);
    const literal = async (given: DataSnapshot): Promise<Expression> => {
      return { kind: "literal", value: (await this.resolver.data(given, site)).value, range };
    };
    const rules: CheckRule[] = [];
    for (const { condition, message } of conditions) {
      rules.push({ condition: await literal(condition), errorMessage: await literal(message), range });
    }
    await tryConditions(this.evaluator, { rules, scope: constantScope(), verdicts, summary, severity });
  }
}

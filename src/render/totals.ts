import { type Dialect, OPENTOFU } from "../addresses/dialect.ts";
import { type Plan, summarize } from "../engine/plan.ts";
import type { Style } from "./style.ts";

// Review tools and test libraries parse these lines, so their words never change.

export function planTotals(plan: Plan, dialect = OPENTOFU): string {
  const words = ["to import", "to add", "to change", "to destroy", "to forget"] as const;
  return `Plan: ${counts(plan, words, dialect)}.${actionCount(plan, "to invoke")}`;
}

export function appliedTotals(plan: Plan, operation: "apply" | "destroy", dialect: Dialect): string {
  if (operation === "destroy") return `Destroy complete! Resources: ${summarize(plan.changes).destroy} destroyed.`;
  const words = ["imported", "added", "changed", "destroyed", "forgotten"] as const;
  return `Apply complete! Resources: ${counts(plan, words, dialect)}.${actionCount(plan, "invoked")}`;
}

export function renderApplied(plan: Plan, operation: "apply" | "destroy", style: Style, dialect: Dialect): string {
  return `\n${style.bold(style.green(appliedTotals(plan, operation, dialect)))}\n`;
}

function counts(plan: Plan, words: readonly [string, string, string, string, string], dialect: Dialect): string {
  const summary = summarize(plan.changes);
  const [imported, added, changed, destroyed, forgotten] = words;
  return [
    ...(summary.import > 0 ? [`${summary.import} ${imported}`] : []),
    `${summary.add} ${added}`,
    `${summary.change} ${changed}`,
    `${summary.destroy} ${destroyed}`,
    ...(summary.forget > 0 && dialect.countsForgotten ? [`${summary.forget} ${forgotten}`] : []),
  ].join(", ");
}

function actionCount({ invocations = [] }: Plan, words: string): string {
  return invocations.length > 0 ? ` Actions: ${invocations.length} ${words}.` : "";
}

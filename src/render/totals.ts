import type { PlanSummary } from "../engine/plan.ts";
import type { Style } from "./style.ts";

// Review tools and test libraries parse these lines, so their words never change.

export function planTotals(summary: PlanSummary): string {
  return `Plan: ${counts(summary, ["to import", "to add", "to change", "to destroy", "to forget"])}.`;
}

export function appliedTotals(summary: PlanSummary, operation: "apply" | "destroy"): string {
  if (operation === "destroy") return `Destroy complete! Resources: ${summary.destroy} destroyed.`;
  return `Apply complete! Resources: ${counts(summary, ["imported", "added", "changed", "destroyed", "forgotten"])}.`;
}

export function renderApplied(summary: PlanSummary, operation: "apply" | "destroy", style: Style): string {
  return `\n${style.bold(style.green(appliedTotals(summary, operation)))}\n`;
}

function counts(summary: PlanSummary, words: readonly [string, string, string, string, string]): string {
  const [imported, added, changed, destroyed, forgotten] = words;
  return [
    ...(summary.import > 0 ? [`${summary.import} ${imported}`] : []),
    `${summary.add} ${added}`,
    `${summary.change} ${changed}`,
    `${summary.destroy} ${destroyed}`,
    ...(summary.forget > 0 ? [`${summary.forget} ${forgotten}`] : []),
  ].join(", ");
}

import { formatInstance } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/declarations.ts";
import { type Plan, summarize } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { listedDrift, noChangesLine } from "../plan.ts";
import { unreadNotes } from "../plan-parts.ts";
import type { Style } from "../style.ts";
import { actionSymbol } from "../symbols.ts";
import { planTotals } from "../totals.ts";
import type { Cause } from "./causes.ts";
import { describeEffects, type Entry, type Review, reviewOf, trailOf } from "./review.ts";

const MAX_ADDRESS_COLUMN = 60;

/** A line for each change with its cause, destructive ones first; then the causes that reach furthest, and totals. */
export function renderSummary(plan: Plan, config: ModuleNode | undefined, style: Style): string {
  const review = reviewOf(plan, config);
  const lines = [...changeLines(review.entries, style), ...otherLines(plan, style)];
  const paragraphs = [lines, rootLines(review, style), [closingLine(plan, lines.length > 0, style)], unreadNotes(plan)];
  return `${paragraphs
    .filter((paragraph) => paragraph.length > 0)
    .map((paragraph) => paragraph.join("\n"))
    .join("\n\n")}\n`;
}

function changeLines(entries: readonly Entry[], style: Style): string[] {
  const widest = entries.reduce((width, { change }) => Math.max(width, formatObjectId(change).length), 0);
  return entries.map(({ change, kind, cause }) => {
    const address = formatObjectId(change).padEnd(Math.min(widest, MAX_ADDRESS_COLUMN));
    const isDestructive = kind === "destroy" || kind === "replace";
    const subject = isDestructive ? style.bold(address) : address;
    return `${actionSymbol(change.action, style)} ${subject}  ${cause.text}${style.dim(trailText(cause))}`;
  });
}

/** The text of a cause already names the first object of its trail. */
function trailText(cause: Cause): string {
  if (!cause.root) return "";
  const further = trailOf(cause)
    .slice(1)
    .map((step) => ` ← ${step ? formatInstance(step.address) : "…"}`);
  return `${further.join("")} (${cause.root.text})`;
}

function otherLines(plan: Plan, style: Style): string[] {
  const drift = plan.mode === "refresh-only" ? listedDrift(plan) : [];
  const happened = { delete: "deleted outside Tufa", "no-op": "moved" };
  return [
    ...drift.map(({ change }) => {
      const text =
        change.action === "delete" || change.action === "no-op" ? happened[change.action] : "changed outside Tufa";
      return `${actionSymbol(change.action, style)} ${formatObjectId(change)}  ${text}; only state is updated`;
    }),
    ...plan.outputs
      .filter(({ action }) => action !== "no-op")
      .map(({ name, action }) => `${actionSymbol(action, style)} output.${name}`),
  ];
}

function rootLines({ roots }: Review, style: Style): string[] {
  if (roots.length === 0) return [];
  const lines = roots.map(({ cause, effects }) => {
    return `    ${style.bold(formatInstance(cause.address))}: ${cause.text} → ${describeEffects(effects)}`;
  });
  return [style.bold("Root causes:"), ...lines];
}

function closingLine(plan: Plan, hasLines: boolean, style: Style): string {
  if (plan.errored) return `${style.bold(style.red("Planning failed."))} This summary is incomplete.`;
  return hasLines ? planTotals(summarize(plan.changes)) : noChangesLine(plan.mode, style);
}

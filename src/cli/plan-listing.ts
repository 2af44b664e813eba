import type { ModuleNode } from "../config/module-node.ts";
import type { Plan } from "../engine/plan.ts";
import type { ListingOptions } from "../render/change.ts";
import { renderPlan } from "../render/plan.ts";
import { listedChanges } from "../render/plan-parts.ts";
import { renderSummary } from "../render/review/summary.ts";
import type { Terminal } from "./terminal.ts";

/** The listing of a plan. Where it scrolls out of a person's window, the summary follows. */
export function planListing(
  terminal: Terminal,
  plan: Plan,
  config: ModuleNode | undefined,
  options: ListingOptions,
): string {
  const { style } = terminal;
  const listing = renderPlan(plan, style, options, config?.module.dialect ?? terminal.dialect());
  const scrolls = terminal.isWatched && listing.split("\n").length > terminal.size().rows;
  if (!scrolls || listedChanges(plan).length === 0) return listing;
  return `${listing}\n${style.bold("Summary:")}\n${renderSummary(plan, style, [])}`;
}

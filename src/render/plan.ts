import { type Dialect, OPENTOFU } from "../addresses/dialect.ts";
import { formatInstance, formatResource } from "../addresses/resource.ts";
import type { Action } from "../engine/actions.ts";
import type { Plan, PlanMode, ResourceChange } from "../engine/plan.ts";
import { addToGroup } from "../support/groups.ts";
import type { Path } from "../values/path.ts";
import {
  diffOf,
  type ListingOptions,
  listingLayout,
  renderChange,
  renderDrift,
  renderOutputChanges,
} from "./change.ts";
import { deferredParagraphs } from "./deferred.ts";
import type { Diff } from "./diff/diff.ts";
import type { ListingLayout } from "./diff/print.ts";
import { renderInvocation } from "./invocations.ts";
import { listedChanges, unreadNotes } from "./plan-parts.ts";
import type { Style } from "./style.ts";
import { actionSymbol } from "./symbols.ts";
import { planTotals } from "./totals.ts";

const LEGEND: readonly (readonly [Action, string])[] = [
  ["create", "create"],
  ["update", "update in-place (current -> planned)"],
  ["delete", "destroy"],
  ["delete-then-create", "destroy and then create replacement"],
  ["create-then-delete", "create replacement and then destroy"],
  ["forget-then-create", "forget and then create replacement"],
  ["read", "read (data resources)"],
  ["forget", "forget"],
];

const MOST_MATCHES_LISTED = 20;

/** Other tools match these lines. */
const NO_CHANGES: Readonly<Record<PlanMode, string>> = {
  normal: "Your infrastructure matches the configuration.",
  "refresh-only": "Your infrastructure still matches the configuration.",
  destroy: "No objects need to be destroyed.",
};

/**
 * The whole plan for people to read: drift, changes, totals and outputs. Tools that post plans on pull requests cut it
 * at fixed phrases, some of which name the dialect's product.
 */
export function renderPlan(plan: Plan, style: Style, options: ListingOptions = {}, dialect = OPENTOFU): string {
  const layout = listingLayout(style, options);
  const changes = listedChanges(plan);
  const outputs = renderOutputChanges(plan.outputs, layout);
  const isIdle = changes.length === 0 && outputs.length === 0 && !plan.invocations?.length;
  const drift = isIdle && plan.mode !== "refresh-only" ? [] : driftParagraphs(plan, layout, dialect);
  const paragraphs = [...drift, ...changeParagraphs(plan, changes, layout, dialect)];
  if (outputs.length > 0) paragraphs.push(`Changes to Outputs:\n${outputs.join("\n")}`);
  if (isIdle && plan.errored) {
    paragraphs.push(`${style.bold(style.red("Planning failed."))} Tufa met an error before it found any change.`);
  } else if (isIdle && drift.length === 0) {
    paragraphs.push(noChangesLine(plan.mode, style));
  } else if (changes.length === 0 && outputs.length > 0) {
    paragraphs.push("You can apply this plan to store these output values, without changing any real infrastructure.");
  }
  return `\n${[...paragraphs, ...deferredParagraphs(plan, style), ...matchNotes(plan), ...unreadNotes(plan)].join("\n\n")}\n`;
}

function matchNotes({ matches }: Plan): string[] {
  return [...(matches ?? [])].map(([pattern, addresses]) => {
    const more = addresses.length > MOST_MATCHES_LISTED ? [`and ${addresses.length - MOST_MATCHES_LISTED} more`] : [];
    return [`The pattern ${pattern} matched:`, ...addresses.slice(0, MOST_MATCHES_LISTED), ...more].join("\n  ");
  });
}

export function noChangesLine(mode: PlanMode, style: Style): string {
  return style.bold(`${style.green("No changes.")} ${NO_CHANGES[mode]}`);
}

/** The drift that bears on the plan, and all of it in a refresh-only plan. */
export function listedDrift(plan: Plan): { readonly change: ResourceChange; readonly diff: Diff }[] {
  if (plan.mode === "refresh-only") return plan.drift.map((change) => ({ change, diff: diffOf(change) }));
  const relevant = new Map<string, Path[]>();
  for (const { resource, path } of plan.relevantAttributes) {
    addToGroup(relevant, resource, path);
  }
  return plan.drift.flatMap((change) => {
    const focus = relevant.get(formatInstance(change.address));
    const diff = focus && diffOf(change, focus);
    return diff && diff.action !== "no-op" ? [{ change, diff }] : [];
  });
}

function driftParagraphs(plan: Plan, layout: ListingLayout, { product }: Dialect): string[] {
  const entries = listedDrift(plan).map(({ change, diff }) => renderDrift(change, diff, layout));
  if (entries.length === 0) return [];
  const { style } = layout;
  const consequence =
    plan.mode === "refresh-only"
      ? "Applying this refresh-only plan records these changes in state. It does not undo them."
      : "Unless you have made equivalent changes to your configuration, or named these\nattributes in ignore_changes, the plan below may undo the changes or react to them.";
  return [style.bold(`${style.cyan("Note:")} Objects have changed outside of ${product}`), ...entries, consequence];
}

function changeParagraphs(
  plan: Plan,
  changes: readonly ResourceChange[],
  layout: ListingLayout,
  dialect: Dialect,
): string[] {
  const { invocations = [] } = plan;
  if (changes.length === 0 && invocations.length === 0) return [];
  const { style } = layout;
  return [
    ...legend(changes, style),
    ...countMoves(changes, style),
    plan.errored
      ? "Tufa planned the following actions before it met an error:"
      : `${dialect.product} will perform the following actions:`,
    ...changes.map((change) => renderChange(change, layout)),
    ...invocations.map((invocation) => renderInvocation(invocation, layout)),
    planTotals(plan, dialect).replace("Plan:", style.bold),
  ];
}

function legend(changes: readonly ResourceChange[], style: Style): string[] {
  const actions = new Set(changes.map((change) => change.action));
  const lines = LEGEND.filter(([action]) => actions.has(action)).map(([action, meaning]) => {
    return `${actionSymbol(action, style)} ${meaning}`;
  });
  return lines.length === 0 ? [] : [`The plan uses these symbols:\n${lines.join("\n")}`];
}

/** These moves need no `moved` block, so nothing in the configuration would explain them. */
function countMoves(changes: readonly ResourceChange[], style: Style): string[] {
  const lines = changes.flatMap(({ address, previousAddress: previous }) => {
    if (!previous || formatResource(previous) !== formatResource(address)) return [];
    const resource = formatResource(address);
    if (previous.key === undefined && address.key === 0)
      return [`${resource} now has count: its object moves to index 0.`];
    if (previous.key === 0 && address.key === undefined)
      return [`${resource} no longer has count: it keeps the object from index 0.`];
    return [];
  });
  return lines.length === 0 ? [] : [lines.map((line) => `${style.cyan("Note:")} ${line}`).join("\n")];
}

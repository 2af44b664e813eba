import { formatInstance, formatKey, formatModule, type ResourceAddress } from "../addresses/resource.ts";
import { does, isReplace } from "../engine/actions.ts";
import type { OutputChange, ResourceChange } from "../engine/plan.ts";
import { formatObjectId } from "../state/state.ts";
import type { Path } from "../values/path.ts";
import { quote } from "../values/quote.ts";
import { dynamicType } from "../values/type.ts";
import { compareBlock } from "./diff/compare-blocks.ts";
import { compareValues } from "./diff/compare-values.ts";
import type { Diff } from "./diff/diff.ts";
import { declaredSensitive, pairOf, withoutNulls } from "./diff/pair.ts";
import { attributeName, type ListingLayout, padder, printDiff } from "./diff/print.ts";
import { withoutHiddenValues } from "./hidden-paths.ts";
import type { Style } from "./style.ts";
import { actionSymbol } from "./symbols.ts";
import { printable } from "./words.ts";

export interface ListingOptions {
  readonly showSensitive?: boolean;
}

export function listingLayout(style: Style, { showSensitive = false }: ListingOptions): ListingLayout {
  return { style, depth: 0, symbols: true, showUnchanged: false, showSensitive, arrowToNull: true };
}

/** With `focus`, only what changes along those paths. */
export function diffOf(change: ResourceChange, focus?: readonly Path[]): Diff {
  const { before, after } = withoutHiddenValues(change);
  return compareBlock(pairOf(before, after, change.replacePaths, focus), change.schema.block);
}

/** A planned change: its heading, notes and diff. */
export function renderChange(change: ResourceChange, layout: ListingLayout): string {
  const comments = [plannedHeading(change, layout.style), ...notes(change, layout.style)];
  const forgets = change.action === "forget";
  return renderEntry(change, comments, diffOf(change), {
    ...layout,
    symbols: !forgets,
    arrowToNull: !forgets,
    showUnchanged: change.importing !== undefined,
  });
}

/** What happened to an object outside Tufa. */
export function renderDrift(change: ResourceChange, diff: Diff, layout: ListingLayout): string {
  const happened = change.action === "delete" ? "has been deleted" : "has changed";
  const { style } = layout;
  const heading =
    change.action === "no-op" ? plannedHeading(change, style) : `${style.bold(formatObjectId(change))} ${happened}`;
  return renderEntry(change, [heading, ...notes(change, style)], diff, layout);
}

/** One entry for each output that changes. */
export function renderOutputChanges(outputs: readonly OutputChange[], layout: ListingLayout): string[] {
  const pad = padder(outputs.map(({ name }) => attributeName(name)));
  return outputs.flatMap(({ name, before, after, beforeSensitive, afterSensitive }) => {
    const pair = declaredSensitive(withoutNulls(pairOf(before, after)), beforeSensitive, afterSensitive);
    const diff = compareValues(pair, dynamicType);
    if (diff.action === "no-op") return [];
    return [`${actionSymbol(diff.action, layout.style)} ${pad(attributeName(name))} = ${printDiff(diff, layout)}`];
  });
}

/** `resource "aws_vpc" "main"` */
export function blockHeader({ mode, type, name }: ResourceAddress): string {
  return `${mode === "managed" ? "resource" : mode} ${quote(type)} ${quote(name)}`;
}

function renderEntry(change: ResourceChange, comments: readonly string[], diff: Diff, layout: ListingLayout): string {
  const body = `${actionSymbol(change.action, layout.style)} ${blockHeader(change.address)} ${printDiff(diff, layout)}`;
  return comments.map((comment) => `  # ${comment}\n`).join("") + body;
}

function plannedHeading(change: ResourceChange, style: Style): string {
  const subject = style.bold(formatObjectId(change));
  if (change.action === "no-op" && change.previousAddress) {
    return `${style.bold(formatInstance(change.previousAddress))} has moved to ${subject}`;
  }
  return `${subject} ${fate(change, (text) => style.bold(style.red(text)))}`;
}

function fate({ action, reason }: ResourceChange, alarming: (text: string) => string): string {
  if (isReplace(action)) {
    const replaced = alarming("replaced");
    if (reason === "replace_because_tainted") return `is tainted, so it must be ${replaced}`;
    if (reason === "replace_by_request") return `will be ${replaced}, as requested`;
    if (reason === "replace_by_triggers") return `will be ${replaced} due to changes in replace_triggered_by`;
    return `must be ${replaced}`;
  }
  if (action === "create") return "will be created";
  if (action === "update") return "will be updated in-place";
  if (action === "read") return "will be read during apply";
  if (action === "delete") return `will be ${alarming("destroyed")}`;
  if (action === "forget") return `will be removed from the Tufa state ${alarming("but will not be destroyed")}`;
  return "will be imported";
}

function notes(change: ResourceChange, style: Style): string[] {
  const { action, previousAddress, importing } = change;
  const isOnlyImported = action === "no-op" && !previousAddress;
  const remarks = [
    (action !== "forget" || change.reason?.startsWith("forgot_")) && describeReason(change),
    change.deposed !== undefined && "left over from a partially-failed replacement of this instance",
    action === "forget-then-create" && "the old object will be forgotten, not destroyed",
    previousAddress && action !== "no-op" && `moved from ${formatInstance(previousAddress)}`,
    importing &&
      !isOnlyImported &&
      `imported from ${importing.isIdentity ? printable(importing.id) : quote(importing.id)}`,
    importing?.generatedConfig && isOnlyImported && "config will be generated",
  ];
  const lines = remarks.filter(Boolean).map((remark) => `(${remark})`);
  if (importing && does(action, "delete")) lines.push(style.yellow("Warning: the imported object will be destroyed"));
  return lines;
}

/** Why an object is deleted or read late. */
export function describeReason({ reason, address, previousAddress = address }: ResourceChange): string | undefined {
  switch (reason) {
    case "delete_because_no_resource_config":
      return `because ${address.type}.${address.name} is not in configuration`;
    case "delete_because_no_module":
      return `because ${formatModule(address.module)} is not in configuration`;
    case "delete_because_no_move_target":
      return `because ${formatInstance(previousAddress)} was moved to ${formatInstance(address)}, which is not in configuration`;
    case "delete_because_wrong_repetition":
      if (address.key === undefined) return "because resource uses count or for_each";
      return `because resource does not use ${typeof address.key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `because index ${formatKey(address.key)} is out of range for count`;
    case "delete_because_each_key":
      return `because key ${formatKey(address.key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "because enabled is false";
    case "forgot_because_lifecycle_destroy_in_config":
      return "because its lifecycle has destroy = false";
    case "forgot_because_lifecycle_destroy_in_state":
      return "because its lifecycle had destroy = false when it was last applied";
    case "read_because_config_unknown":
      return "config refers to values not yet known";
    case "read_because_dependency_pending":
      return "depends on a resource or a module with changes pending";
    case "read_because_check_nested":
      return "config will be reloaded to verify a check block";
    default:
      return undefined;
  }
}

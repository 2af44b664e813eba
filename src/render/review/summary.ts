import { stripVTControlCharacters } from "node:util";
import type { Plan } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import type { Style } from "../style.ts";
import { actionSymbol } from "../symbols.ts";
import { headlineOf, isAlarming, noticesOf, type PlanNotice } from "./notices.ts";
import { describeEffects, describeEntry, isDestructive, type Review, reviewOf } from "./review.ts";
import { changedOutputs, recordedDrift } from "./state-only.ts";

const MAX_ADDRESS_COLUMN = 60;

/** A line for each change with its causes, destructive ones first; then the root causes, notices and totals. */
export function renderSummary(plan: Plan, style: Style, notices: readonly PlanNotice[] = noticesOf(plan)): string {
  const review = reviewOf(plan);
  const stateOnly = [...recordedDrift(plan), ...changedOutputs(plan)].map(({ name, action, text }) =>
    `${actionSymbol(action, style)} ${name}  ${text}`.trimEnd(),
  );
  const headline = headlineOf(plan);
  const paragraphs = [
    [...changeLines(review, style), ...stateOnly].join("\n"),
    rootLines(review, style).join("\n"),
    renderNotices(notices, style),
    plan.errored ? style.bold(style.red(headline)) : headline,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

export function renderNotices(notices: readonly PlanNotice[], style: Style): string {
  const paragraphs = notices.map((notice) => {
    const title = (isAlarming(notice) ? style.red : style.yellow)(stripVTControlCharacters(notice.title));
    const detail = stripVTControlCharacters(notice.detail).replace(/^(?=.)/gm, "    ");
    return [style.bold(title), detail].filter(Boolean).join("\n");
  });
  return paragraphs.join("\n\n");
}

function changeLines({ entries, trails }: Review, style: Style): string[] {
  const widest = entries.reduce((width, { change }) => Math.max(width, formatObjectId(change).length), 0);
  return entries.map((entry) => {
    const address = formatObjectId(entry.change).padEnd(Math.min(widest, MAX_ADDRESS_COLUMN));
    const subject = isDestructive(entry) ? style.bold(address) : address;
    return `${actionSymbol(entry.change.action, style)} ${subject}  ${describeEntry(entry, trails, style.dim)}`;
  });
}

function rootLines({ roots }: Review, style: Style): string[] {
  const lines = roots.map(
    ({ subject, text, effects }) => `    ${style.bold(subject)}: ${text} → ${describeEffects(effects)}`,
  );
  return lines.length > 0 ? [style.bold("Root causes:"), ...lines] : [];
}

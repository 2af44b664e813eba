// The page's list of changes, with its search box and filters.

import { formatConfigResource, formatInstance } from "../../addresses/resource.ts";
import type { Plan, ResourceChange } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import { plural } from "../../support/plural.ts";
import { diffOf, renderChange, renderDrift } from "../change.ts";
import { type ListingLayout, printDiff } from "../diff/print.ts";
import { createStyle } from "../style.ts";
import { type Cause, describeCause } from "./cause.ts";
import { fromTerminal, html, type Markup } from "./markup.ts";
import { describeEntry, type Entry, kindsOf, type Review, TOTALS } from "./review.ts";
import type { Trails } from "./trails.ts";

const OPEN_STEPS = 3;
/** Every change in a chain repeats the trail behind it, so the page would grow with the square of its length. */
const MAX_STEPS = 60;

export function changesSection(
  plan: Plan,
  { entries, roots, trails }: Review,
  layout: ListingLayout,
): Markup | undefined {
  if (entries.length === 0) return undefined;
  const drift = new Map(plan.drift.map((one) => [formatObjectId(one), one]));
  const rootsByEntry = new Map<Entry, number[]>();
  for (const [index, { effects }] of roots.entries())
    for (const entry of effects) addToGroup(rootsByEntry, entry, index);
  const items = entries.map((entry) => {
    const { change, kind, causes } = entry;
    const drifted =
      !plan.reads || causes.some((cause) => cause.kind === "drift") ? drift.get(formatObjectId(change)) : undefined;
    const driftDiffs = drifted?.action === "update" ? [renderDrift(drifted, diffOf(drifted), layout)] : [];
    const listing = [...driftDiffs, renderChange(change, layout)].join("\n\n");
    const totals = Object.entries(TOTALS).flatMap(([name, counts]) => (counts(change) ? [name] : []));
    const badges = kindsOf(entry).map((each) => html`<span class="badge ${each}">${each}</span> `);
    return html`<details class="change ${kind}" data-total="${totals.join(" ")}" data-resource="${formatConfigResource(change.address)}"
data-root="${rootsByEntry.get(entry)?.join(" ")}" data-words="${unlistedWords(change, listing, layout)}">
<summary><span class="badges">${badges}</span><span><code>${formatObjectId(change)}</code> <span class="cause">${describeEntry(entry, trails)}</span></span></summary>
${trailList(causes, trails)}<pre>${fromTerminal(listing)}</pre>
</details>`;
  });
  return html`<section aria-label="Changes">
<div id="controls">
<input id="search" type="search" placeholder="Search addresses, attributes and values" aria-label="Search">
<button id="expand">Expand all</button><button id="reset">Reset</button>
</div>
<div id="totals">${totalButtons(entries)}<span id="shown" class="hint" role="status"></span></div>
<div id="changes">${items}</div>
</section>`;
}

function totalButtons(entries: readonly Entry[]): Markup[] {
  return Object.entries(TOTALS).flatMap(([name, counts]) => {
    const count = entries.filter(({ change }) => counts(change)).length;
    const button = html`<button class="total to-${name}" data-total="${name}" aria-pressed="false"><b>${count}</b> to ${name}</button>`;
    return count > 0 ? [button] : [];
  });
}

/** What a diff leaves out as unchanged can still be searched for. It is printed as a diff is, and so hides the same. */
function unlistedWords(change: ResourceChange, listing: string, layout: ListingLayout): string {
  const whole = printDiff(diffOf(change), { ...layout, style: createStyle(false), showUnchanged: true });
  const listed = new Set(listing.split(/\s+/));
  return [...new Set(whole.split(/\s+/))].filter((word) => !listed.has(word)).join(" ");
}

function trailList(causes: readonly Cause[], trails: Trails): Markup | undefined {
  const steps: Markup[] = [];
  for (const step of trails.steps(causes)) {
    if (steps.length === MAX_STEPS) {
      steps.push(html`<li>The trail goes on from the changes above. Search for one to follow it.</li>`);
      break;
    }
    steps.push(html`<li><code>${formatInstance(step.address)}</code> ${describeCause(step)}</li>`);
  }
  if (steps.length === 0) return undefined;
  const rest = steps.length > OPEN_STEPS + 1 ? steps.splice(OPEN_STEPS) : [];
  const more = html`<details class="more"><summary>${plural(rest.length, "more step")}</summary><ol>${rest}</ol></details>`;
  return html`<div class="trail"><ol>${steps}</ol>${rest.length > 0 ? more : undefined}</div>`;
}

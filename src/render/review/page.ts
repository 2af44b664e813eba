import { createHash } from "node:crypto";
import { formatConfigResource, formatInstance } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/declarations.ts";
import { hasChanges, type Plan, type ResourceChange, summarize } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { diffOf, listingLayout, renderChange, renderDrift, renderOutputChanges } from "../change.ts";
import type { Layout } from "../diff/print.ts";
import { listedDrift, noChangesLine } from "../plan.ts";
import { unreadNotes } from "../plan-parts.ts";
import { createStyle } from "../style.ts";
import { planTotals } from "../totals.ts";
import type { Cause } from "./causes.ts";
import { drawGraph } from "./graph.ts";
import { fromTerminal, html, Markup } from "./markup.ts";
import { PAGE_SCRIPT } from "./page-script.ts";
import { PAGE_STYLE } from "./page-style.ts";
import { countByKind, describeEffects, type Entry, type Review, reviewOf, trailOf } from "./review.ts";

/** One self-contained page for a reviewer. It loads nothing, holds no sensitive value, and reads without its script. */
export async function renderPage(plan: Plan, config?: ModuleNode): Promise<string> {
  const review = reviewOf(plan, config);
  const layout = listingLayout(createStyle(true), {});
  const title = titleOf(plan);
  const policy = `default-src 'none'; style-src '${digest(PAGE_STYLE)}'; script-src '${digest(PAGE_SCRIPT)}'`;
  const graph = review.entries.length > 0 ? await drawGraph(plan, review) : undefined;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title}</title>
<style>${new Markup(PAGE_STYLE)}</style>
</head>
<body>
<header>
<h1>${title}</h1>
<p class="hint">${plan.mode === "normal" ? "Planned" : `A ${plan.mode} plan, made`} by Tufa at ${plan.timestamp}. Sensitive values are left out.</p>
${caveats(plan)}
</header>
<main>
${graph && html`<aside>${rootsSection(review)}<section id="graph"><h2>Dependencies</h2>${graph}</section></aside>`}
<div>
${changesSection(plan, review, layout)}
${listingSection(
  "Changed outside Tufa",
  listedDrift(plan).map(({ change, diff }) => renderDrift(change, diff, layout)),
  "\n\n",
)}
${listingSection("Outputs", renderOutputChanges(plan.outputs, layout), "\n")}
</div>
</main>
<script>${new Markup(PAGE_SCRIPT)}</script>
</body>
</html>
`.text;
}

function titleOf(plan: Plan): string {
  if (hasChanges(plan)) return planTotals(summarize(plan.changes));
  return plan.errored ? "Planning failed." : noChangesLine(plan.mode, createStyle(false));
}

function caveats(plan: Plan): Markup[] {
  const { errored, selection } = plan;
  const isPartial = selection.targets.length > 0 || selection.excludes.length > 0;
  return [
    ...(errored ? ["Planning met an error, so this plan is incomplete and cannot be applied."] : []),
    ...(isPartial ? ["This plan was limited with -target or -exclude, and may leave changes out."] : []),
    ...unreadNotes(plan),
  ].map((text) => html`<p class="caveat">${text}</p>`);
}

function rootsSection({ roots }: Review): Markup | undefined {
  if (roots.length === 0) return undefined;
  const items = roots.map(({ cause, effects }) => {
    return html`<button class="root ${effects[0]?.kind}" data-root="${formatInstance(cause.address)}" aria-pressed="false">
<span><code>${formatInstance(cause.address)}</code> ${cause.text}</span><b>${describeEffects(effects)}</b></button>`;
  });
  return html`<section><h2>Root causes</h2><div id="roots">${items}</div></section>`;
}

function changesSection(plan: Plan, { entries }: Review, layout: Layout): Markup | undefined {
  if (entries.length === 0) return undefined;
  const drift = new Map(
    plan.drift.filter(({ action }) => action === "update").map((one) => [formatObjectId(one), one]),
  );
  const filters = countByKind(entries).map(([kind, count]) => {
    return html`<button class="total ${kind}" data-kind="${kind}" aria-pressed="false"><b>${count}</b> to ${kind}</button>`;
  });
  return html`<section>
<h2>Changes</h2>
<div id="controls">${filters}
<span id="shown" class="hint" role="status"></span><button id="expand">Expand all</button><button id="reset">Reset</button>
<input id="search" type="search" placeholder="Search addresses, attributes and values" aria-label="Search">
</div>
<div id="changes">${entries.map((entry) => changeItem(entry, drift.get(formatObjectId(entry.change)), layout))}</div>
</section>`;
}

function changeItem({ change, kind, cause }: Entry, drift: ResourceChange | undefined, layout: Layout): Markup {
  const diffs = [...(drift ? [renderDrift(drift, diffOf(drift), layout)] : []), renderChange(change, layout)];
  const root = formatInstance((cause.root ?? cause).address);
  return html`<details class="${kind}" data-kind="${kind}" data-resource="${formatConfigResource(change.address)}" data-root="${root}">
<summary><span class="badge">${kind}</span><span><code>${formatObjectId(change)}</code> <span class="cause">${cause.text}</span></span></summary>
${trailList(cause)}<pre>${fromTerminal(diffs.join("\n\n"))}</pre>
</details>`;
}

function trailList(cause: Cause): Markup | undefined {
  const steps = trailOf(cause).map((step) => {
    return step ? html`<li><code>${formatInstance(step.address)}</code> ${step.text}</li>` : html`<li>&hellip;</li>`;
  });
  return steps.length === 0 ? undefined : html`<ol class="trail">${steps}</ol>`;
}

function listingSection(title: string, entries: readonly string[], separator: string): Markup | undefined {
  if (entries.length === 0) return undefined;
  return html`<section><h2>${title}</h2><pre class="listing">${fromTerminal(entries.join(separator))}</pre></section>`;
}

function digest(text: string): string {
  return `sha256-${createHash("sha256").update(text).digest("base64")}`;
}

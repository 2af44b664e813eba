import { createHash } from "node:crypto";
import type { Plan } from "../../engine/plan.ts";
import { listingLayout, renderDrift, renderOutputChanges } from "../change.ts";
import { createStyle } from "../style.ts";
import { drawGraph } from "./graph.ts";
import { fromTerminal, html, Markup } from "./markup.ts";
import { headlineOf, isAlarming, noticesOf, type PlanNotice } from "./notices.ts";
import { changesSection } from "./page-changes.ts";
import { PAGE_SCRIPT } from "./page-script.ts";
import { PAGE_STYLE } from "./page-style.ts";
import { describeEffects, type Review, reviewOf } from "./review.ts";
import { reviewedDrift } from "./state-only.ts";

/** One self-contained page for a reviewer. It loads nothing, holds no sensitive value, and reads without its script. */
export async function renderPage(plan: Plan): Promise<string> {
  const review = reviewOf(plan);
  const layout = listingLayout(createStyle(true), {});
  const title = headlineOf(plan);
  const policy = `default-src 'none'; style-src '${digest(PAGE_STYLE)}'; script-src '${digest(PAGE_SCRIPT)}'`;
  const graph = review.entries.length > 0 ? await drawGraph(plan, review) : undefined;
  const drift = reviewedDrift(plan).map(({ change, diff }) => renderDrift(change, diff, layout));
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
${noticeList(noticesOf(plan))}
</header>
<main>
<div>
${changesSection(plan, review, layout)}
${listingSection("Changed outside Tufa", drift, "\n\n")}
${listingSection("Outputs", renderOutputChanges(plan.outputs, layout), "\n")}
</div>
${graph && html`<aside>${rootsSection(review)}<section id="graph"><h2>Dependencies</h2>${graph}</section></aside>`}
</main>
<script>${new Markup(PAGE_SCRIPT)}</script>
</body>
</html>
`.text;
}

function noticeList(notices: readonly PlanNotice[]): Markup | undefined {
  if (notices.length === 0) return undefined;
  const items = notices.map((notice) => {
    return html`<li class="${isAlarming(notice) ? "destroy" : "update"}"><b>${notice.title}</b> <span>${notice.detail}</span></li>`;
  });
  const count = notices.length > 1 ? html`<p class="hint">${notices.length} notices:</p>` : undefined;
  return html`${count}<ul id="notices" tabindex="0" aria-label="Notices">${items}</ul>`;
}

function rootsSection({ roots }: Review): Markup | undefined {
  if (roots.length === 0) return undefined;
  const items = roots.map(({ subject, text, effects }, index) => {
    return html`<button class="root ${effects[0]?.kind}" data-root="${index}" aria-pressed="false">
<span><code>${subject}</code> ${text}</span> <b>${describeEffects(effects)}</b></button>`;
  });
  return html`<section><h2>Root causes</h2><div id="roots">${items}</div></section>`;
}

function listingSection(title: string, entries: readonly string[], separator: string): Markup | undefined {
  if (entries.length === 0) return undefined;
  return html`<section><h2>${title}</h2><pre class="listing">${fromTerminal(entries.join(separator))}</pre></section>`;
}

function digest(text: string): string {
  return `sha256-${createHash("sha256").update(text).digest("base64")}`;
}

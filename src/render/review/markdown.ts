import type { Plan } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { plural } from "../../support/plural.ts";
import { listingLayout, renderChange, renderDrift, renderOutputChanges } from "../change.ts";
import { createStyle } from "../style.ts";
import { code, fenced, prose } from "./markdown-text.ts";
import { html } from "./markup.ts";
import { headlineOf, noticesOf, type PlanNotice } from "./notices.ts";
import { describeEffects, describeEntry, type Entry, isDestructive, reviewOf } from "./review.ts";
import { changedOutputs, recordedDrift, reviewedDrift } from "./state-only.ts";

/** GitHub takes 65,536 characters. This leaves room for headings, for saying what is left out, and for a pipeline's own words. */
const ROOM = 63_000;
/** However many warnings there are, most of the comment is left for the changes. */
const ROOM_FOR_NOTICES = 12_000;
const MAX_DETAIL = 2_000;
const MAX_ROOTS = 20;

const ESCAPE = "\x1b";
/** Only a real symbol has a colour, so a line of a value that starts with a dash is not taken for one. */
const INDENTED_SYMBOL = new RegExp(`^( +)${ESCAPE}\\[\\d+m([-+~])`, "gm");

type Scrub = (text: string) => string;

/** Hands out the room in a comment, to the most important first, and counts what does not fit. */
class Room {
  readonly dropped = new Map<string, number>();
  private left = ROOM;

  constructor(private readonly scrub: Scrub) {}

  /** The texts that fit, each in its place, and an empty one for each that does not. */
  fit(noun: string, texts: readonly string[], most = ROOM): string[] {
    const floor = Math.max(0, this.left - most);
    return texts.map(this.scrub).map((text) => {
      const size = text.length + 2;
      if (text === "") return text;
      if (this.left - size >= floor) {
        this.left -= size;
        return text;
      }
      this.dropped.set(noun, (this.dropped.get(noun) ?? 0) + 1);
      return "";
    });
  }
}

/** A comment for a pull request, of under 65,000 characters. `scrub` comes before the measuring, as it may add to a text. */
export function renderMarkdown(plan: Plan, scrub: Scrub = (text) => text): string {
  const { entries, roots, trails } = reviewOf(plan);
  const room = new Room(scrub);
  const name = ({ change, kind }: Entry): string => `- **${kind}** ${code(formatObjectId(change))}`;
  const cause = (entry: Entry): string => `: ${prose(describeEntry(entry, trails))}`;
  const destructive = entries.filter(isDestructive);
  const others = entries.filter((entry) => !isDestructive(entry));
  const stateOnly = [...recordedDrift(plan), ...changedOutputs(plan)];

  const notices = room.fit("notice", noticesOf(plan).map(noticeText), ROOM_FOR_NOTICES);
  const names = room.fit("destructive change", destructive.map(name));
  const causes = room.fit(
    "cause",
    destructive.map((entry, index) => (names[index] ? cause(entry) : "")),
  );
  const rootLines = room.fit(
    "root cause",
    roots.map(({ subject, text, effects }) => `- ${prose(`${subject}: ${text} → ${describeEffects(effects)}`)}`),
    MAX_ROOTS * 200,
  );
  const otherLines = room.fit("other change", [
    ...others.map((entry) => name(entry) + cause(entry)),
    ...stateOnly.map((each) => `- **${each.action}** ${code(each.name)}${each.text && `: ${prose(each.text)}`}`),
  ]);
  const diffs = room.fit("diff", diffsOf(plan, entries));

  const paragraphs = [
    `### ${headlineOf(plan)}`,
    droppedLine(room.dropped),
    section(
      "Destroyed or replaced",
      names.map((text, index) => text + causes[index]),
      "\n",
    ),
    section("Notices", notices, "\n\n"),
    section("Root causes", rootLines, "\n"),
    section(destructive.length > 0 ? "Other changes" : "Changes", otherLines, "\n"),
    section("Diffs", diffs, "\n\n"),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function section(title: string, texts: readonly string[], separator: string): string {
  const body = texts.filter(Boolean).join(separator);
  return body && `#### ${title}\n\n${body}`;
}

function noticeText({ title, detail }: PlanNotice): string {
  const rest = detail.length - MAX_DETAIL;
  const shown =
    rest > 0 ? `${detail.slice(0, MAX_DETAIL).toWellFormed()}\n(${plural(rest, "more character")} left out)` : detail;
  return [`⚠️ ${prose(title)}`, shown && fenced(shown, "text")].filter(Boolean).join("\n\n");
}

function diffsOf(plan: Plan, entries: readonly Entry[]): string[] {
  const layout = listingLayout(createStyle(true), {});
  const outputs = renderOutputChanges(plan.outputs, layout);
  return [
    ...entries.map(({ change, kind }) => folded(kind, formatObjectId(change), renderChange(change, layout))),
    ...reviewedDrift(plan).map(({ change, diff }) =>
      folded("drift", formatObjectId(change), renderDrift(change, diff, layout)),
    ),
    ...(outputs.length > 0 ? [folded("changes to", "outputs", outputs.join("\n"))] : []),
  ];
}

/** A diff is coloured by the first character of each line. */
function folded(label: string, name: string, listing: string): string {
  const summary = html`<summary>${label} <code>${name}</code></summary>`.text;
  return `<details>${summary}\n\n${fenced(listing.replace(INDENTED_SYMBOL, "$2$1"), "diff")}\n\n</details>`;
}

function droppedLine(dropped: ReadonlyMap<string, number>): string {
  if (dropped.size === 0) return "";
  const counts = [...dropped].map(([noun, count]) => plural(count, noun)).join(", ");
  return `> Left out to fit a comment: ${counts}. \`tufa show -html\` has the whole plan.`;
}

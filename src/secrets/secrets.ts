import type { BlockSchema } from "../providers/schema.ts";
import { containsFlag, sensitiveAttributes } from "../providers/schema-values.ts";
import type { Value } from "../values/value.ts";
import { SecretKeys } from "./keys.ts";
import { SHORTEST_TEXT, type Span, TextIndex } from "./text-index.ts";
import { allTexts, markedTexts, spellingsOf, unindented, unmarkedTexts } from "./texts.ts";

export const PLACEHOLDER = "(sensitive value)";

/** From this length on, a secret does not turn up inside another word by chance. */
export const DISTINCTIVE_LENGTH = 8;
const HEAD_LENGTH = 32;
const KEYWORDS = ["true", "false", "null"];
const WORD_CHARACTER = /[\p{L}\p{N}_]/u;
const PLAIN_WORDS = /^[A-Za-z_ ]+$/;

/**
 * The texts of the values that are sensitive somewhere in one command. A mark stays with its value only until a
 * provider, a state or a shell copies it; the text gives the copy away. This changes what is shown, never a value.
 */
export class Secrets {
  readonly keys = new SecretKeys((text) => this.occursIn(text));
  /** The user has given `-show-sensitive`. */
  areAskedFor = false;
  /** Each text, with whether it is still a secret, rather than one that an earlier run left in the state. */
  private readonly known = new Map<string, boolean>();
  private readonly unindexed: string[] = [];
  private readonly whole = new TextIndex();
  /** Single lines of longer secrets, since programs' output arrives a line at a time. */
  private readonly lines = new TextIndex();
  private readonly revealed = new TextIndex();
  private readonly revealedTexts = new Set<string>();

  get isEmpty(): boolean {
    return this.known.size === 0;
  }

  /** Notes the parts of a value that are marked. */
  addMarked(value: Value): void {
    if (value.deepMarks !== 0) this.addTexts(markedTexts(value));
  }

  /** Notes the attributes that a provider calls sensitive. */
  addDeclared(value: Value, block: BlockSchema): void {
    if (containsFlag(block, "sensitive"))
      for (const attribute of sensitiveAttributes(value, block)) this.add(attribute);
  }

  /** Notes all of a value, marked or not. */
  add(value: Value): void {
    this.addTexts(allTexts(value));
  }

  addTexts(texts: Iterable<string>): void {
    for (const text of texts) this.note(text, true);
  }

  /** Notes what was sensitive when a state was written. It is hidden in this run, and not handed on to the next. */
  recall(texts: Iterable<string>): void {
    for (const text of texts) this.note(text, false);
  }

  /** Lets the unmarked parts of a value be shown, as `nonsensitive` asks. Places that are marked stay hidden. */
  reveal(value: Value): void {
    this.revealTexts(unmarkedTexts(value));
  }

  revealTexts(texts: Iterable<string>): void {
    for (const text of texts) {
      if (text.length < SHORTEST_TEXT || this.revealedTexts.has(text)) continue;
      this.revealedTexts.add(text);
      for (const spelling of spellingsOf(text)) this.revealed.add(spelling);
    }
  }

  /** The texts that were added, without those that were only recalled. */
  current(): string[] {
    return [...this.known].filter(([, isCurrent]) => isCurrent).map(([text]) => text);
  }

  occursIn(text: string): boolean {
    const holdsOne = (candidate: string): boolean => this.find(candidate, [this.whole]).length > 0;
    return holdsOne(text) || (text.includes("\n") && holdsOne(unindented(text)));
  }

  /** Like `occursIn`, for a text in which a long value may have been cut short. */
  beginsIn(text: string): boolean {
    const isCutShort = (secret: string): boolean =>
      secret.length > HEAD_LENGTH && [...spellingsOf(secret.slice(0, HEAD_LENGTH))].some((head) => text.includes(head));
    return this.occursIn(text) || [...this.known.keys()].some(isCutShort);
  }

  /** Whether the text holds something that the user asked to see. */
  isRevealedIn(text: string): boolean {
    return this.revealed.find(text).length > 0;
  }

  /** For text from elsewhere, such as a provider's error or a command's output. */
  mask(given: string): string {
    const text = this.keys.conceal(given);
    return replaceSpans(text, this.find(text, [this.whole, this.lines]), () => PLACEHOLDER);
  }

  /** Like `mask`, but every line and offset stays where it is. */
  blank(text: string): string {
    return replaceSpans(text, this.find(text, [this.whole, this.lines]), (secret) => secret.replace(/[^\r\n]/g, "*"));
  }

  /** For a finished listing or page, whose own words must survive a secret such as "resource". */
  scrub(given: string): string {
    const text = this.keys.conceal(given);
    const isUnmistakable = ({ start, end }: Span): boolean =>
      end - start >= DISTINCTIVE_LENGTH && !PLAIN_WORDS.test(text.slice(start, end));
    return replaceSpans(text, this.find(text, [this.whole]).filter(isUnmistakable), () => PLACEHOLDER);
  }

  private note(given: string, isCurrent: boolean): void {
    // A secret that is read from a file ends in a line break, which its copies often lack.
    const text = given.trim();
    if (text.length < SHORTEST_TEXT || KEYWORDS.includes(text)) return;
    if (!this.known.has(text)) this.unindexed.push(text);
    this.known.set(text, isCurrent || this.known.get(text) === true);
  }

  private find(text: string, indexes: readonly TextIndex[]): Span[] {
    if (this.isEmpty) return [];
    this.index();
    const spans = indexes.flatMap((index) => index.find(text)).filter((span) => standsOut(text, span));
    if (spans.length === 0) return spans;
    const revealed = this.revealed.find(text);
    return spans.filter(({ start, end }) => !revealed.some((shown) => shown.start <= start && end <= shown.end));
  }

  private index(): void {
    for (const text of this.unindexed.splice(0)) {
      for (const spelling of spellingsOf(text)) this.whole.add(spelling);
      const lines = text.includes("\n") ? text.split("\n").map((line) => line.trim()) : [];
      for (const line of lines) if (line.length >= DISTINCTIVE_LENGTH) this.lines.add(line);
    }
  }
}

/** A short secret counts only as a word of its own. */
function standsOut(text: string, { start, end }: Span): boolean {
  return end - start >= DISTINCTIVE_LENGTH || !WORD_CHARACTER.test(text.charAt(start - 1) + text.charAt(end));
}

function replaceSpans(text: string, spans: readonly Span[], replace: (secret: string) => string): string {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  let result = "";
  let position = 0;
  for (const { start, end } of merged) {
    result += text.slice(position, start) + replace(text.slice(start, end));
    position = end;
  }
  return result + text.slice(position);
}

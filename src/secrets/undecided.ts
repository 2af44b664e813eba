import { isRecognisable, passingForms } from "./spans.ts";
import { type Span, TextIndex } from "./text-index.ts";

/** Such as a status, which errors use in its ordinary sense too. */
const SHORT_WORD = /^[A-Za-z]{1,10}$/;

/**
 * The texts that a source may yet make sensitive. Once it has run to its end, each is a secret or is none. If it stops
 * short, nobody can tell. Most runs print nothing in between, so the work is put off until something is looked for.
 */
export class UndecidedTexts {
  private readonly decided = new Set<string>();
  private readonly sent = new Set<string>();
  private readonly suspected = new Set<string>();
  private readonly made = new Set<string>();
  private unindexed: string[] = [];
  private index = new TextIndex();
  private readonly unreadStates: (() => Iterable<string>)[] = [];
  private readonly stored = new Set<string>();

  /** Notes what is on its way to a sensitive place, but may be printed before it gets there. */
  suspect(texts: Iterable<string>): void {
    for (const text of texts) this.note(text, this.suspected);
  }

  /** Notes what a provider hands to a program, of which only what is new counts. */
  noteMade(texts: Iterable<string>): void {
    for (const text of texts) if (!this.sent.has(text)) this.note(text, this.made);
  }

  /** Notes what a provider is sent, so that its echo does not count as new. */
  noteSent(texts: Iterable<string>): void {
    for (const text of texts) this.sent.add(text);
  }

  /** Nor is anything new that a state already has in the clear. */
  noteStored(texts: () => Iterable<string>): void {
    this.unreadStates.push(texts);
  }

  /** The source has run to its end. */
  decide(): void {
    for (const texts of [this.suspected, this.made]) {
      for (const text of texts) this.decided.add(text);
      texts.clear();
    }
    this.unindexed = [];
    this.index = new TextIndex();
  }

  find(text: string): Span[] {
    this.update();
    return this.index.find(text);
  }

  all(): string[] {
    this.update();
    return this.index.all();
  }

  private update(): void {
    for (const given of this.unindexed.splice(0)) {
      const trimmed = given.trim();
      if (!isRecognisable(trimmed) || !(this.suspected.has(given) || this.isNew(given))) continue;
      for (const form of passingForms(trimmed)) this.index.add(form);
    }
  }

  private note(text: string, texts: Set<string>): void {
    if (this.decided.has(text) || texts.has(text)) return;
    texts.add(text);
    this.unindexed.push(text);
  }

  private isNew(text: string): boolean {
    if (SHORT_WORD.test(text)) return false;
    for (const texts of this.unreadStates.splice(0)) for (const stored of texts()) this.stored.add(stored);
    return !this.stored.has(text);
  }
}

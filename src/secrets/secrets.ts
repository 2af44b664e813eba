import type { InstanceAddress } from "../addresses/resource.ts";
import type { BlockSchema } from "../providers/schema.ts";
import { containsFlag, sensitiveAttributes } from "../providers/schema-values.ts";
import { Embargo } from "../support/embargo.ts";
import type { Value } from "../values/value.ts";
import { ForeseenPlaces } from "./foreseen.ts";
import { SecretKeys } from "./keys.ts";
import {
  blanked,
  DISTINCTIVE_LENGTH,
  holds,
  isRecognisable,
  linesOf,
  passingForms,
  replaceSpans,
  standsOut,
} from "./spans.ts";
import { SHORTEST_TEXT, type Span, TextIndex } from "./text-index.ts";
import { allTexts, markedTexts, shownTexts, spellingsOf, unmarkedTexts } from "./texts.ts";
import { UndecidedTexts } from "./undecided.ts";

export const PLACEHOLDER = "(sensitive value)";
const UNDECIDED_PLACEHOLDER = "(possibly sensitive)";

const CUT_SHORT = /^(.*)\.\.\."?$/s;
const PLAIN_WORDS = /^[A-Za-z_ ]+$/;

type Finder = Pick<TextIndex, "find" | "all">;

/**
 * The texts of the values that are sensitive somewhere in one command. A mark stays with its value only until a
 * provider, a state or a shell copies it; the text gives the copy away. This changes what is shown, never a value.
 */
export class Secrets {
  readonly keys = new SecretKeys((text) => this.occursIn(text));
  readonly places = new ForeseenPlaces();
  /** What a program or its modules are given, and may make sensitive in ways that cannot be foreseen. */
  readonly handedOver = new ForeseenPlaces();
  readonly undecided = new UndecidedTexts();
  /** Holds back the text that can wait for the end of a program. */
  readonly embargo = new Embargo();
  /** False for a source that may make any id a secret, and says nothing beforehand. */
  showsLabels = true;
  /** The user has given `-show-sensitive`. */
  areAskedFor = false;
  /** The texts that were added, in order, without those that were only recalled. */
  readonly current: string[] = [];
  /** Each text, with whether it is still a secret, rather than one that an earlier run left in the state. */
  private readonly known = new Map<string, boolean>();
  private readonly unindexed: string[] = [];
  private readonly added = new TextIndex();
  private readonly recalled = new TextIndex();
  private readonly whole = [this.added, this.recalled];
  /** The texts that have been seen in `places`. */
  private readonly foreseen = new Set<string>();
  /** Hidden only in passing text: what is foreseen, and single lines of longer secrets, as programs' output has them. */
  private readonly passing = new TextIndex();
  private readonly all = [...this.whole, this.passing];
  /** The texts that have been seen in `handedOver`. Most are no secrets, but progress can do without them. */
  private readonly doubtful = new Set<string>();
  private readonly doubtfulIndex = new TextIndex();
  private readonly live = [...this.all, this.undecided, this.doubtfulIndex];
  private readonly revealed = new TextIndex();
  private readonly revealedTexts = new Set<string>();

  get isEmpty(): boolean {
    return this.known.size === 0;
  }

  /** Nothing is a secret, and nothing is expected to become one. */
  get masksNothing(): boolean {
    return this.isEmpty && this.foreseen.size === 0;
  }

  /** For the run of a program that may make anything sensitive. A user who has asked to see secrets need not wait for it. */
  underEmbargo<T>(running: Promise<T>): Promise<T> {
    return this.areAskedFor ? running : this.embargo.during(running);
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

  /** Whether a part of the object may become a secret further on in the configuration. */
  foresees(address: InstanceAddress): boolean {
    return this.places.in(address).length > 0 || this.handedOver.in(address).length > 0;
  }

  /** Notes those parts. They are hidden in what cannot wait for the evaluation, and not in listings, which can. */
  addForeseen(address: InstanceAddress, object: Value): void {
    collect(this.places.textsIn(address, object), this.foreseen, this.passing);
    const handed = this.handedOver.textsIn(address, object);
    collect(handed, this.doubtful, this.doubtfulIndex);
    this.undecided.noteMade(handed);
  }

  /** The same for an object's configuration, in which nothing is the provider's own making. */
  addForeseenConfig(address: InstanceAddress, config: Value): void {
    if (this.handedOver.in(address).length > 0) this.undecided.noteSent(allTexts(config));
    this.addForeseen(address, config);
  }

  /** For a run that has not evaluated everything, and so may have stopped short of what makes them secrets. */
  presumeForeseen(): void {
    this.addTexts(this.foreseen);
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

  /** An earlier secret remains one while an object keeps it in place of what is configured. */
  addRetained(kept: Value, configured: Value): void {
    if (this.isEmpty) return;
    const given = new Set(allTexts(configured));
    this.addTexts([...allTexts(kept)].filter((text) => !given.has(text) && this.occursIn(text)));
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

  /** Notes what a function has made of an unmarked copy. What it took from the text around the copy is no secret. */
  addDerived(args: readonly Value[], result: Value): void {
    if (this.isEmpty || result.marks !== 0) return;
    const given = args.flatMap((value) => [...shownTexts(value)]);
    const copies = given.filter((text) => this.occursIn(text));
    if (copies.length === 0) return;
    const isCurrent = copies.some((text) => this.isCurrentIn(text));
    const around = given.map((text) => blanked(text, this.find(text, this.all)).toLowerCase()).join("\0");
    const isFromAround = (text: string): boolean =>
      [...spellingsOf(text)].some((spelling) => around.includes(spelling.toLowerCase()));
    const derived = [...unmarkedTexts(result)].filter((text) => !this.occursIn(text) && !isFromAround(text));
    for (const text of derived) this.note(text, isCurrent);
  }

  occursIn(text: string): boolean {
    return holds(text, (candidate) => this.find(candidate, this.whole));
  }

  /** Like `occursIn`, without what was only recalled. */
  isCurrentIn(text: string): boolean {
    return holds(text, (candidate) => this.find(candidate, [this.added]));
  }

  isForeseenIn(text: string): boolean {
    return this.foreseen.size > 0 && holds(text, (candidate) => this.find(candidate, [this.passing]));
  }

  /** Like `occursIn`, with what is foreseen or undecided, for a text that may have been cut short with "..." inside a secret. */
  beginsIn(text: string): boolean {
    if (holds(text, (candidate) => this.find(candidate, this.forMessages()))) return true;
    const kept = CUT_SHORT.exec(text)?.[1];
    if (kept === undefined) return false;
    const endings = Array.from({ length: kept.length - SHORTEST_TEXT + 1 }, (_, start) => kept.slice(start));
    const isCut = (spelling: string): boolean => endings.some((ending) => spelling.startsWith(ending));
    return this.forMessages().some((index) => index.all().some(isCut));
  }

  /** Whether the text is shown only because the user asked to see it. */
  isRevealedIn(text: string): boolean {
    if (this.revealed.find(text).length === 0 || this.occursIn(text)) return false;
    return holds(text, (candidate) => this.findAll(candidate, this.whole));
  }

  /** For text from elsewhere, such as a provider's error or a command's output. */
  mask(given: string): string {
    const text = this.keys.conceal(given);
    return replaceSpans(text, this.find(text, this.all), () => PLACEHOLDER);
  }

  /** Like `mask`, for errors and logs, which may come before a source has said what it makes of a value, or in its place. */
  maskMessage(given: string): string {
    const text = this.keys.conceal(given);
    const placeholder = (found: string): string =>
      this.find(found, this.all).length > 0 ? PLACEHOLDER : UNDECIDED_PLACEHOLDER;
    return replaceSpans(text, this.find(text, this.forMessages()), placeholder);
  }

  /** Like `mask`, for progress, which is printed before a program can say what it makes of a value. */
  maskProgress(given: string): string {
    const text = this.keys.conceal(given);
    return replaceSpans(text, this.find(text, this.live), () => PLACEHOLDER);
  }

  mayOccurInProgress(text: string): boolean {
    return holds(text, (candidate) => this.find(candidate, this.live));
  }

  /** Like `maskMessage`, but every line and offset stays where it is. */
  blank(text: string): string {
    return blanked(text, this.find(text, this.forMessages()));
  }

  /** For a finished listing or page, whose own words must survive a secret such as "resource". */
  scrub(given: string): string {
    const text = this.keys.conceal(given);
    const isUnmistakable = ({ start, end }: Span): boolean =>
      end - start >= DISTINCTIVE_LENGTH && !PLAIN_WORDS.test(text.slice(start, end));
    return replaceSpans(text, this.find(text, this.whole).filter(isUnmistakable), () => PLACEHOLDER);
  }

  private forMessages(): readonly Finder[] {
    return this.areAskedFor ? this.all : [...this.all, this.undecided];
  }

  private note(given: string, isCurrent: boolean): void {
    // A secret that is read from a file ends in a line break, which its copies often lack.
    const text = given.trim();
    if (!isRecognisable(text)) return;
    const wasCurrent = this.known.get(text);
    if (wasCurrent === true || wasCurrent === isCurrent) return;
    this.known.set(text, isCurrent);
    this.unindexed.push(text);
    if (isCurrent) this.current.push(text);
  }

  private find(text: string, indexes: readonly Finder[]): Span[] {
    const spans = this.findAll(text, indexes);
    if (spans.length === 0) return spans;
    const revealed = this.revealed.find(text);
    return spans.filter(({ start, end }) => !revealed.some((shown) => shown.start <= start && end <= shown.end));
  }

  /** Those that are revealed too. */
  private findAll(text: string, indexes: readonly Finder[]): Span[] {
    this.index();
    return indexes.flatMap((index) => index.find(text)).filter((span) => standsOut(text, span));
  }

  private index(): void {
    for (const text of this.unindexed.splice(0)) {
      const index = this.known.get(text) ? this.added : this.recalled;
      for (const spelling of spellingsOf(text)) index.add(spelling);
      for (const line of linesOf(text)) this.passing.add(line);
    }
  }
}

function collect(found: readonly string[], texts: Set<string>, index: TextIndex): void {
  for (const given of found) {
    const text = given.trim();
    if (!isRecognisable(text) || texts.has(text)) continue;
    texts.add(text);
    for (const form of passingForms(text)) index.add(form);
  }
}

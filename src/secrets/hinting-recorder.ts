import { areEmpty, type SecretHints } from "../state/hints.ts";
import type { JournalEntry, Recorder } from "../state/recorder.ts";
import type { ObjectId, State } from "../state/state.ts";
import type { Secrets } from "./secrets.ts";
import { shownObjectTexts, shownOutputTexts, shownStateTexts } from "./state-texts.ts";
import { hintsFor } from "./stored.ts";
import { spellingsOf } from "./texts.ts";

/** Records each change together with the hints that hide its secrets, so that no crash leaves the one without the other. */
export class HintingRecorder implements Recorder {
  /** Each text that has been stored, in case it turns out later to hold a secret. Undefined until there is any secret. */
  private stored: Set<string> | undefined;
  private secretsSeen = 0;
  private readonly written = { hidden: new Set<string>(), shown: new Set<string>(), keys: new Set<string>() };

  constructor(
    private readonly recorder: Recorder,
    private readonly secrets: Secrets,
  ) {}

  get state(): State {
    return this.recorder.state;
  }

  get remoteWrites(): Recorder["remoteWrites"] {
    return this.recorder.remoteWrites;
  }

  record(entry: JournalEntry): Promise<void> {
    if (this.secrets.masksNothing || !(entry.begins || entry.edits?.length)) return this.recorder.record(entry);
    const added = this.unwritten(this.hintsWith(entry));
    if (areEmpty(added)) return this.recorder.record(entry);
    return this.recorder.record({ ...entry, edits: [...(entry.edits ?? []), { kind: "hints", added }] });
  }

  private hintsWith({ begins, edits = [] }: JournalEntry): SecretHints {
    const texts = this.stored ? this.storedWithNewSecrets(this.stored) : [...shownStateTexts(this.state)];
    const objects: ObjectId[] = this.stored ? [] : this.state.objects();
    if (begins) objects.push(begins);
    for (const edit of edits) {
      if (edit.kind === "outputs") for (const text of shownOutputTexts(edit.outputs)) texts.push(text);
      if (edit.kind !== "put") continue;
      objects.push(edit.object);
      for (const text of shownObjectTexts(edit.object)) texts.push(text);
    }
    this.stored ??= new Set();
    for (const text of texts) this.stored.add(text);
    this.secretsSeen = this.secrets.current.length;
    return hintsFor(this.secrets, texts, objects, { isMidRun: true });
  }

  private storedWithNewSecrets(stored: ReadonlySet<string>): string[] {
    const spellings = this.secrets.current.slice(this.secretsSeen).flatMap((secret) => [...spellingsOf(secret)]);
    if (spellings.length === 0) return [];
    return [...stored].filter((text) => spellings.some((spelling) => text.includes(spelling)));
  }

  private unwritten({ hidden, shown, keys }: SecretHints): SecretHints {
    const { written } = this;
    return {
      hidden: hidden.filter((digest) => isFirst(written.hidden, digest)),
      shown: shown.filter((digest) => isFirst(written.shown, digest)),
      keys: new Map([...keys].filter(([key]) => isFirst(written.keys, key))),
    };
  }
}

function isFirst(seen: Set<string>, item: string): boolean {
  if (seen.has(item)) return false;
  seen.add(item);
  return true;
}

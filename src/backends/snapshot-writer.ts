import type { Cipher } from "../state/cipher.ts";
import { formatContent, formatJournalIds, type JournalIds, withHeader } from "../state/format.ts";
import { indentState } from "../state/indent.ts";
import type { State } from "../state/state.ts";
import type { StateStyle } from "../state/style.ts";
import { Unfinished } from "../state/unfinished.ts";
import type { StateStore } from "./backend.ts";
import type { StoredSnapshot } from "./stored-snapshot.ts";

/** What a snapshot is made from. */
export interface Contents extends JournalIds {
  readonly state: State;
  readonly unfinished: Unfinished;
  readonly lineage: string;
}

/** Writes the whole state to its store, one snapshot at a time, and knows what the store holds. */
export class SnapshotWriter {
  /** The content is worked out only once there is something to compare it with. */
  private stored: { serial: number; size: number; content?: string } | undefined;
  /** A write that failed may have been stored all the same, and a server may refuse its serial a second time. */
  private attemptedSerial = 0;
  private prepared: Promise<void> | undefined;
  private latest: Promise<void> = Promise.resolve();
  private writtenAt: number | undefined;

  constructor(
    private readonly store: StateStore,
    private readonly cipher: Cipher,
    private readonly original: StoredSnapshot | undefined,
    readonly style: StateStyle,
  ) {
    this.stored = original && { serial: original.serial, size: original.data.length };
  }

  get exists(): boolean {
    return this.stored !== undefined;
  }

  get serial(): number {
    return this.stored?.serial ?? 0;
  }

  get nextSerial(): number {
    return Math.max(this.serial, this.attemptedSerial) + 1;
  }

  get size(): number {
    return this.stored?.size ?? 0;
  }

  get hasWritten(): boolean {
    return this.writtenAt !== undefined;
  }

  /** How long until the store takes another write. */
  get delayMs(): number {
    return Math.max(0, (this.writtenAt ?? 0) + (this.store.writeIntervalMs ?? 0) - Date.now());
  }

  /** Whether the store holds this, whatever the form. */
  holds(contents: Contents): boolean {
    return this.contentOf(contents) === this.storedContent();
  }

  /** Stores what `current` gives when its turn comes, unless that is stored. `announce` is given the text first. */
  save(current: () => Contents, announce?: (text: string) => Promise<void>): Promise<void> {
    const start = async (): Promise<void> => {
      const contents = current();
      const content = this.contentOf(contents);
      if (this.isUpToDate(content)) return;
      await this.write(contents, content, this.nextSerial, announce);
    };
    this.latest = this.latest.then(start, start);
    return this.latest;
  }

  /** Stores it under this serial. If it continues the stored history, only as a change, and under the next one. */
  async replace(contents: Contents, serial: number, isSameHistory: boolean): Promise<void> {
    const content = this.contentOf(contents);
    if (isSameHistory && this.isUpToDate(content)) return;
    await this.write(contents, content, isSameHistory ? serial + 1 : serial);
  }

  async empty(): Promise<void> {
    await this.store.file?.prepareWrite(this.hasWritten ? undefined : await this.reencryptedOriginal());
    await this.store.write(new Uint8Array(), { lineage: "", serial: 0 });
  }

  async idle(): Promise<void> {
    await this.latest.catch(() => undefined);
  }

  /** Makes sure that a local state can be written, and backs it up. */
  async prepare(): Promise<void> {
    const { file } = this.store;
    this.prepared ??= file && this.reencryptedOriginal().then((replacement) => file.prepareWrite(replacement));
    await this.prepared;
  }

  /**
   * The text for errored.tfstate. Its serial is no higher than the next, so that `state push` refuses it once another
   * run has written. It lists the unfinished operations even if there are none, which tells a push that none are.
   */
  sealErrored({ state, unfinished, lineage }: Contents): Promise<Buffer> {
    const serial = this.serial + 1;
    const text = withHeader(formatContent(state, this.style) + unfinished.format(), lineage, serial, this.style);
    return this.cipher.encrypt(Buffer.from(text), { serial, lineage });
  }

  private isUpToDate(content: string): boolean {
    const mustBeWritten = this.original?.outdated || this.store.file?.writesElsewhere;
    const isInDoubt = this.attemptedSerial > this.serial;
    return (this.hasWritten || !mustBeWritten) && !isInDoubt && content === this.storedContent();
  }

  private storedContent(): string | undefined {
    const { stored, original } = this;
    if (stored && original) {
      stored.content ??= this.contentOf({ ...original, unfinished: new Unfinished(original.unfinished?.operations()) });
    }
    return stored?.content;
  }

  private async write(
    { state: { outputs }, lineage, unfinished, endedJournalId }: Contents,
    content: string,
    serial: number,
    announce?: (text: string) => Promise<void>,
  ): Promise<void> {
    const compact = withHeader(content + formatJournalIds({ endedJournalId }), lineage, serial, this.style);
    const isForPeople =
      (this.store.file || this.style.isAlwaysIndented) && !this.cipher.encrypts && !this.cipher.reformats;
    // One that is written amid operations is soon replaced.
    const text = isForPeople && !unfinished.isAnyRunning ? indentState(compact) : compact;
    await announce?.(text);
    const plain = Buffer.from(text);
    const data = await this.cipher.encrypt(plain, { serial, lineage });
    await this.prepare();
    if (!this.store.file) this.attemptedSerial = serial;
    await this.store.write(data, { lineage, serial, outputs: data.equals(plain) ? outputs : undefined });
    this.writtenAt = Date.now();
    this.stored = { serial, size: data.length, content };
  }

  /** A backup must not stay readable with a retired key, or with none. */
  private async reencryptedOriginal(): Promise<Buffer | undefined> {
    if (!this.original?.outdated) return undefined;
    const { data, serial, lineage } = this.original;
    return this.cipher.encrypt(data, { serial, lineage });
  }

  /** What is worth a write when it changes, as the ID of a journal that has ended is not. */
  private contentOf({ state, unfinished, journalId }: Contents): string {
    const operations = unfinished.isEmpty ? "" : unfinished.format();
    return formatContent(state, this.style) + operations + formatJournalIds({ journalId });
  }
}

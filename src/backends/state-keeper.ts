import { randomUUID } from "node:crypto";
import { error, TufaError } from "../diagnostics/diagnostic.ts";
import { retrying } from "../net/retry.ts";
import { formatContent, type Snapshot, withHeader } from "../state/format.ts";
import { formatJournalHeader, snapshotDigest } from "../state/journal.ts";
import type { JournalEntry, Recorder } from "../state/recorder.ts";
import { recoveryWarning } from "../state/recovery.ts";
import { State } from "../state/state.ts";
import { rescueState } from "./errored-state.ts";
import { JournalWriter } from "./journal-writer.ts";
import {
  describeCause,
  explaining,
  type FoundJournal,
  readStored,
  reportJournal,
  type Storage,
  type StoredSnapshot,
  setAside,
} from "./stored-snapshot.ts";

const MIB = 1024 * 1024;
/** How long a run waits for a server that has gone away. */
const OUTAGE_PATIENCE_MS = 30_000;
/** Snapshots follow changes this closely, unless that would write more than the rate below. */
const SNAPSHOT_INTERVAL_MS = 250;
const SNAPSHOT_BYTES_PER_MS = (4 * MIB) / 1000;
/** Where the journal dies with this machine, a change waits for its snapshot, unless that is larger than this. */
const WRITE_THROUGH_SIZE = MIB;

/** Keeps one state safe while it changes: each change in the journal at once, and in a snapshot soon after. */
export class StateKeeper implements Recorder {
  private readonly original: StoredSnapshot | undefined;
  private currentState: State;
  private currentLineage: string;
  /** What the store holds. The content is worked out only once there is something to compare it with. */
  private stored: { serial: number; size: number; content?: string } | undefined;
  /** A journal that was there before, and has to go before another can start. */
  private inherited: FoundJournal | undefined;
  private journal: Promise<JournalWriter> | undefined;
  private writer: JournalWriter | undefined;
  private latestSnapshot: Promise<void> = Promise.resolve();
  private waitingSnapshot: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private written = false;
  private unsaved = false;
  private failure: TufaError | undefined;

  /** `locked` means that no other run can be at work, so a journal can only be from a crash. */
  static async open(storage: Storage, locked: boolean): Promise<StateKeeper> {
    const { snapshot, found } = await readStored(storage);
    const keeper = new StateKeeper(storage, snapshot, found);
    if (found && !locked) reportJournal(storage, found, snapshot);
    if (found && locked) {
      const recovered = found.journal && found.edits && recoveryWarning(found.journal, true);
      if (recovered) storage.surroundings.report(recovered);
      await explaining("Cannot save the recovered state", storage.store.location, keeper.retireInherited());
    }
    return keeper;
  }

  private constructor(
    private readonly storage: Storage,
    snapshot: StoredSnapshot | undefined,
    found: FoundJournal | undefined,
  ) {
    this.original = snapshot;
    this.stored = snapshot && { serial: snapshot.serial, size: snapshot.data.length };
    this.inherited = found;
    this.currentLineage =
      snapshot?.lineage || (found?.edits?.length ? found.journal?.lineage : undefined) || randomUUID();
    this.currentState = snapshot?.state.clone() ?? new State();
    for (const edit of found?.edits ?? []) this.currentState.apply(edit);
  }

  get state(): State {
    return this.currentState;
  }

  get exists(): boolean {
    return this.stored !== undefined || Boolean(this.inherited?.edits?.length);
  }

  get lineage(): string {
    const hasNone = !this.exists || (this.original?.lineage === "" && !this.written);
    return hasNone ? "" : this.currentLineage;
  }

  /** Edits that only a journal holds count as the snapshot that they will become. */
  get serial(): number {
    const pending = Boolean(this.inherited?.edits?.length) && formatContent(this.currentState) !== this.storedContent();
    return (this.stored?.serial ?? 0) + Number(pending);
  }

  /** Of the snapshot that was stored before any journal was recovered. */
  get openedSerial(): number {
    return this.original?.serial ?? 0;
  }

  async record(entry: JournalEntry): Promise<void> {
    // The operation will not start, so no recovery may take it to have been in flight.
    if (entry.begins && this.failure) throw this.failure;
    for (const edit of entry.edits ?? []) this.currentState.apply(edit);
    this.unsaved = true;
    try {
      this.journal ??= this.startJournal();
      await (await this.journal).write(entry);
      if (entry.edits?.length && !this.failure) {
        if (this.writesThrough) await this.snapshot();
        else this.scheduleSnapshot();
      }
    } catch (cause) {
      this.noteFailure(cause);
    }
    if (this.failure) throw this.failure;
  }

  /** Stores the state, unless it is as stored. Whatever cannot be stored is left in errored.tfstate. */
  async save(state: State = this.currentState): Promise<void> {
    this.currentState = state;
    this.unsaved = false;
    try {
      await this.settle();
      await this.retireInherited();
      await this.snapshot();
    } catch (cause) {
      // No higher, so that `state push` refuses it once another run has written.
      const serial = (this.stored?.serial ?? 0) + 1;
      const data = await this.seal(withHeader(formatContent(state), this.currentLineage, serial), serial);
      const advice = await rescueState(data, this.storage.surroundings.dir);
      throw new TufaError([error("Failed to save the state", `${this.describe(cause)}\n\n${advice}`)]);
    }
    if (!this.journal) return;
    this.journal = this.writer = undefined;
    // A journal that stays does no harm: it ends with the checkpoint of this snapshot.
    await this.storage.journal.clear().catch(() => undefined);
  }

  /** Stores a snapshot from elsewhere, with its own lineage and serial. */
  async replace({ state, lineage, serial }: Snapshot): Promise<void> {
    const { location } = this.storage.store;
    await explaining("Failed to save the state", location, this.retireInherited());
    const content = formatContent(state);
    const sameHistory = lineage === this.lineage && serial === this.serial;
    if (sameHistory && this.isStored(content)) return;
    this.currentState = state;
    this.currentLineage = lineage || this.currentLineage;
    await explaining("Failed to save the state", location, this.store(content, sameHistory ? serial + 1 : serial));
  }

  /** Saves what was recorded since the last save. */
  async close(): Promise<void> {
    try {
      if (this.unsaved) await this.save();
    } finally {
      await this.settle();
      await this.storage.journal.close();
    }
  }

  private async settle(): Promise<void> {
    await this.journal?.catch(() => undefined);
    await this.writer?.idle();
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.latestSnapshot.catch(() => undefined);
  }

  private describe(cause: unknown): string {
    return `${this.storage.store.location}: ${describeCause(cause)}`;
  }

  private noteFailure(cause: unknown): void {
    const detail = `${this.describe(cause)}\n\nNo further change is started, since it could not be recorded.`;
    this.failure ??= new TufaError([error("Failed to record a change", detail)]);
  }

  /** After one failure, nothing is waited for twice. */
  private patiently(action: () => Promise<void>): Promise<void> {
    return retrying({ patienceMs: this.failure ? 0 : (this.storage.patience ?? OUTAGE_PATIENCE_MS) }, action);
  }

  private async startJournal(): Promise<JournalWriter> {
    await this.retireInherited();
    const { journal, cipher } = this.storage;
    const header = formatJournalHeader(this.currentLineage, this.stored?.serial ?? 0);
    this.writer = new JournalWriter(header, cipher, (text) => this.patiently(() => journal.append(text)));
    return this.writer;
  }

  private async retireInherited(): Promise<void> {
    const found = this.inherited;
    if (!found) return;
    if (!found.edits) await setAside(this.storage, found, this.original);
    else if (found.edits.length > 0) await this.snapshot();
    await this.storage.journal.clear();
    this.inherited = undefined;
  }

  private get writesThrough(): boolean {
    return !this.storage.store.journal && (this.stored?.size ?? 0) <= WRITE_THROUGH_SIZE;
  }

  private scheduleSnapshot(): void {
    const size = this.stored?.size ?? 0;
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        this.snapshot().catch((cause) => this.noteFailure(cause));
      },
      Math.max(SNAPSHOT_INTERVAL_MS, size / SNAPSHOT_BYTES_PER_MS),
    );
  }

  /** Resolves when the store holds every change so far. Those who ask during one write share the next. */
  private snapshot(): Promise<void> {
    const start = async (): Promise<void> => {
      this.waitingSnapshot = undefined;
      const content = formatContent(this.currentState);
      if (!this.isStored(content)) await this.store(content, (this.stored?.serial ?? 0) + 1);
    };
    this.waitingSnapshot ??= this.latestSnapshot.then(start, start);
    this.latestSnapshot = this.waitingSnapshot;
    return this.latestSnapshot;
  }

  private isStored(content: string): boolean {
    const mustBeWritten = this.original?.outdated || this.storage.store.writesElsewhere;
    return (this.written || !mustBeWritten) && content === this.storedContent();
  }

  private storedContent(): string | undefined {
    if (this.stored && this.original) this.stored.content ??= formatContent(this.original.state);
    return this.stored?.content;
  }

  private async store(content: string, serial: number): Promise<void> {
    const { store } = this.storage;
    const text = withHeader(content, this.currentLineage, serial);
    // A journal that has failed must not keep the snapshot from being stored.
    await this.writer?.write({ snapshotDigest: snapshotDigest(text) }).catch((cause) => this.noteFailure(cause));
    const data = await this.seal(text, serial);
    if (!this.written) await store.backUp?.(await this.reencryptedOriginal());
    await this.patiently(() => store.write(data));
    this.written = true;
    this.stored = { serial, size: data.length, content };
  }

  private seal(text: string, serial: number): Promise<Buffer> {
    return this.storage.cipher.encrypt(Buffer.from(text), { serial, lineage: this.currentLineage });
  }

  /** A backup must not stay readable with a retired key, or with none. */
  private async reencryptedOriginal(): Promise<Buffer | undefined> {
    if (!this.original?.outdated) return undefined;
    const { data, serial, lineage } = this.original;
    return this.storage.cipher.encrypt(data, { serial, lineage });
  }
}

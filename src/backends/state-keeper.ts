import { randomUUID } from "node:crypto";
import { error, TufaError } from "../diagnostics/diagnostic.ts";
import { isDenied, unlessDenied } from "../net/outage.ts";
import type { Snapshot } from "../state/format.ts";
import type { Journal } from "../state/journal.ts";
import type { JournalEntry, Recorder } from "../state/recorder.ts";
import { haveSameObject, recoveredWarning, unaccountedFor, unfinishedWarning } from "../state/recovery.ts";
import { isEmpty, State } from "../state/state.ts";
import { type StateStyle, stateStyle } from "../state/style.ts";
import { Unfinished } from "../state/unfinished.ts";
import { sha256 } from "../support/sha256.ts";
import { rescueState } from "./errored-state.ts";
import { describeCause, explaining } from "./explain.ts";
import { GroupCommit } from "./group-commit.ts";
import { JournalWriter } from "./journal-writer.ts";
import { type Contents, SnapshotWriter } from "./snapshot-writer.ts";
import {
  type FoundJournal,
  missingJournalError,
  readStored,
  reportLeftInPlace,
  type Storage,
  type StoredSnapshot,
  setAside,
} from "./stored-snapshot.ts";

const MIB = 1024 * 1024;
/** Other tools read only snapshots. These follow the journal this closely, unless that would exceed the rate. */
const LOCAL_PACE = { intervalMs: 250, bytesPerMs: (4 * MIB) / 1000 };
const REMOTE_PACE = { intervalMs: 10_000, bytesPerMs: MIB / 1000 };

/**
 * Keeps one state safe while it changes. A change is durable once it is in the journal, or in a snapshot where there
 * can be no journal. A remote store always gets the first changes as a snapshot, which shows that it can be written.
 * That and the following snapshots name the journal, until the last: so no reader can overlook it, whatever its rights.
 */
export class StateKeeper implements Recorder, Snapshot {
  private contents: Contents;
  private readonly snapshots: SnapshotWriter;
  private readonly journal: JournalWriter;
  private commits = this.newCommits();
  /** Entries that nobody acts on until something else has been stored after them. */
  private readonly deferred: JournalEntry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private unsaved = false;
  private failure: TufaError | undefined;
  private closing: Promise<void> | undefined;

  static async open(storage: Storage): Promise<StateKeeper> {
    // Then no other run can be at work, so a journal can only be from a crash.
    const locked = storage.unlock !== undefined;
    const stored = await readStored(storage);
    const { snapshot, found } = stored;
    const missing = missingJournalError(storage, stored);
    const keeper = new StateKeeper(storage, snapshot, found, missing && new TufaError([missing]));
    if (storage.needsAll) keeper.refuseIfIncomplete();
    // A run removes a remote journal only as it unlocks, so finding one does not show that the run died.
    const wasInterrupted = found?.recovered && (storage.store.file || keeper.isAheadOfStore);
    if (!missing && !(found && locked && (await keeper.recover()))) reportLeftInPlace(storage, stored);
    const unfinished = keeper.unfinished.operations();
    if (storage.quiet) return keeper;
    if (missing) storage.surroundings.report({ ...missing, severity: "warning" });
    if (locked && wasInterrupted) storage.surroundings.report(recoveredWarning(unfinished));
    else if (unfinished.length > 0) storage.surroundings.report(unfinishedWarning(unfinished, locked));
    return keeper;
  }

  private constructor(
    private readonly storage: Storage,
    private readonly original: StoredSnapshot | undefined,
    /** A journal that was there before, and has to go before anything is written. */
    private inherited: FoundJournal | undefined,
    /** Set where the snapshot names a journal that could not be read. Only `replace` may then write. */
    private readonly incomplete: TufaError | undefined,
  ) {
    const style = stateStyle(storage.dialect, original?.writerVersion);
    this.snapshots = new SnapshotWriter(storage.store, storage.cipher, original, style);
    this.journal = new JournalWriter(storage.store.journal, storage.cipher, storage.journalProbe);
    const { journal, recovered } = inherited ?? {};
    const state = recovered?.state ?? original?.state.clone() ?? new State();
    const lost = journal && journal.lineage === original?.lineage && !recovered ? unaccountedFor(journal, state) : [];
    const unfinished = new Unfinished(
      recovered?.unfinished ?? [...(original?.unfinished?.operations() ?? []), ...lost],
    );
    this.contents = {
      state,
      unfinished,
      lineage: original?.lineage || (recovered && journal?.lineage) || randomUUID(),
    };
  }

  get state(): State {
    return this.contents.state;
  }

  get unfinished(): Unfinished {
    return this.contents.unfinished;
  }

  get style(): StateStyle {
    return this.snapshots.style;
  }

  get exists(): boolean {
    return this.snapshots.exists || this.isAheadOfStore;
  }

  get lineage(): string {
    const hasNone = !this.exists || (this.original?.lineage === "" && !this.snapshots.hasWritten);
    return hasNone ? "" : this.contents.lineage;
  }

  /** What only a journal holds counts as the snapshot that it will become. */
  get serial(): number {
    return this.snapshots.serial + Number(this.isAheadOfStore);
  }

  /** Of the snapshot that was stored before any journal was recovered. */
  get openedSerial(): number {
    return this.original?.serial ?? 0;
  }

  /** The release that wrote that snapshot. */
  get writerVersion(): string | undefined {
    return this.original?.writerVersion;
  }

  get remoteWrites(): Recorder["remoteWrites"] {
    if (this.storage.store.file) return undefined;
    return this.journal.id ? "journal" : "snapshots";
  }

  /** Starts to set up a remote journal, so that the first change need not wait for that. */
  expectChanges(): void {
    if (this.storage.store.file || this.inherited || this.incomplete) return;
    this.journal.reserve(this.contents.lineage, this.snapshots.nextSerial);
  }

  async record(entry: JournalEntry): Promise<void> {
    this.refuseIfIncomplete();
    // The operation will not start, so no recovery may take it to have been in flight.
    if (entry.begins && this.failure) throw this.failure;
    const { state, unfinished } = this.contents;
    unfinished.apply(entry, state);
    for (const edit of entry.edits ?? []) state.apply(edit);
    this.unsaved = true;
    if (isAboutAnObject(entry) && !entry.canWait) await this.commit(entry);
    else if (entry.edits?.length) this.deferred.push(entry);
    if (!this.failure) return;
    if (entry.begins) unfinished.apply({ ends: entry.begins }, state);
    throw this.failure;
  }

  /** Forgets what earlier runs left unfinished, once the whole configuration has been applied. */
  settleUnfinished(): void {
    this.contents = { ...this.contents, unfinished: new Unfinished() };
  }

  /** Stores the state, unless it is as stored. Whatever cannot be stored is left in errored.tfstate. */
  async save(state: State = this.state): Promise<void> {
    this.refuseIfIncomplete();
    // A snapshot that holds just what the journal does needs no checkpoint to be recognised, which spares a write.
    const checkpoint = state === this.state ? undefined : (text: string) => this.checkpoint(text);
    this.contents = { ...this.contents, state };
    this.unsaved = false;
    this.deferred.length = 0;
    try {
      await this.settle();
      await this.retireInherited();
      const { journalId, endedJournalId } = this.contents;
      this.contents = { ...this.contents, journalId: undefined, endedJournalId: journalId ?? endedJournalId };
      await this.snapshots.save(() => this.contents, checkpoint);
    } catch (cause) {
      // A run that was refused before it could change anything has nothing to rescue.
      const isUnchanged = this.snapshots.exists ? this.snapshots.holds(this.contents) : isEmpty(state);
      if (this.failure && isUnchanged) return isDenied(cause) ? this.endJournal() : undefined;
      const advice = await rescueState(await this.snapshots.sealErrored(this.contents), this.storage.surroundings.dir);
      const failure = error("Failed to save the state", `${this.describe(cause)}\n\n${advice}`);
      throw new TufaError([{ ...failure, showsSecrets: true }]);
    }
    await this.endJournal();
  }

  /** Stores a snapshot from elsewhere, with its own lineage and serial. */
  async replace({ state, lineage, serial, unfinished }: Snapshot): Promise<void> {
    const { location } = this.storage.store;
    await explaining("Failed to save the state", location, this.retireInherited());
    const isSameHistory = lineage === this.lineage && serial === this.serial;
    // One that does not list unfinished operations settles those whose objects it has otherwise.
    const operations =
      unfinished?.operations() ?? this.unfinished.operations().filter((id) => haveSameObject(state, this.state, id));
    this.contents = { state, unfinished: new Unfinished(operations), lineage: lineage || this.contents.lineage };
    await explaining(
      "Failed to save the state",
      location,
      this.snapshots.replace(this.contents, serial, isSameHistory),
    );
  }

  /** For a local state that has been copied to another backend. What it held is left in its backup. */
  empty(): Promise<void> {
    return this.snapshots.empty();
  }

  /** For a workspace that is about to be deleted. */
  async discardJournal(): Promise<void> {
    const found = this.inherited;
    this.inherited = undefined;
    await found?.store.clear();
  }

  /** Saves what was recorded since the last save, and then unlocks. */
  readonly close = (): Promise<void> => {
    this.closing ??= this.saveAndUnlock();
    return this.closing;
  };

  private async saveAndUnlock(): Promise<void> {
    try {
      if (this.unsaved) await this.save();
    } finally {
      await this.settle();
      // A header that was stored for changes which never came.
      if (!this.journal.id) await this.journal.end();
      await Promise.all([this.storage.unlock?.(), this.journal.close()]).finally(this.storage.disconnect);
    }
  }

  private refuseIfIncomplete(): void {
    if (this.incomplete) throw this.incomplete;
  }

  private get isAheadOfStore(): boolean {
    if (!this.inherited?.journal) return false;
    return this.snapshots.exists ? !this.snapshots.holds(this.contents) : this.inherited.recovered !== undefined;
  }

  private newCommits(): GroupCommit<Journal["entries"][number]> {
    return new GroupCommit(
      (group) => this.write(group),
      () => (this.journal.id ? 0 : this.snapshots.delayMs),
    );
  }

  private commit(entry: Journal["entries"][number]): Promise<unknown> {
    const commits = [...this.deferred.splice(0), entry].map((each) => this.commits.add(each));
    return Promise.all(commits).then(undefined, (cause) => this.noteFailure(cause));
  }

  private async write(group: Journal["entries"]): Promise<void> {
    const { journal, snapshots } = this;
    await this.retireInherited();
    const isBeginning = group.some((entry) => "begins" in entry);
    const { file } = this.storage.store;
    if (file) {
      if (isBeginning) await snapshots.prepare();
      if (!journal.id && !file.isMountedAlone()) journal.beginLazily(this.contents.lineage, snapshots.serial);
    }
    if (await journal.append(group)) {
      if (group.some((entry) => "edits" in entry && entry.edits?.length)) this.scheduleSnapshot();
      return;
    }
    // The header is stored before a snapshot names the journal, so a journal that is named exists.
    if (!file && (isBeginning || journal.isReserved)) await journal.begin(this.contents.lineage, snapshots.nextSerial);
    this.contents = { ...this.contents, journalId: journal.id };
    await snapshots.save(() => this.contents);
  }

  private async endJournal(): Promise<void> {
    if (this.journal.id) this.commits = this.newCommits();
    await this.journal.end();
  }

  /** Does not reject: a journal that has failed must not keep the last snapshot from being stored. */
  private async checkpoint(text: string): Promise<void> {
    if (this.journal.id) await this.commit({ snapshotDigest: sha256(text) });
  }

  private scheduleSnapshot(): void {
    const { intervalMs, bytesPerMs } = this.remoteWrites ? REMOTE_PACE : LOCAL_PACE;
    const checkpoint = async (text: string): Promise<void> => {
      await this.checkpoint(text);
      // The last snapshot is about to be tried, and a store that hangs should not be waited for twice.
      if (this.failure) throw this.failure;
    };
    const snapshot = (): void => {
      this.timer = undefined;
      this.snapshots.save(() => this.contents, checkpoint).catch((cause) => this.noteFailure(cause));
    };
    this.timer ??= setTimeout(snapshot, Math.max(intervalMs, this.snapshots.size / bytesPerMs));
  }

  private async settle(): Promise<void> {
    await this.commits.idle();
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.snapshots.idle();
  }

  /** False where the credentials may lock and not write, as those for planning often do. */
  private async recover(): Promise<boolean> {
    const attempt = this.retireInherited().then(
      () => true,
      (cause) => (isDenied(cause) ? false : Promise.reject(cause)),
    );
    return explaining("Cannot save the recovered state", this.storage.store.location, attempt);
  }

  private async retireInherited(): Promise<void> {
    const found = this.inherited;
    if (!found) return;
    const mayGo = found.recovered || (await setAside(this.storage, found, this.original));
    if (this.isAheadOfStore) await this.snapshots.save(() => this.contents);
    // Credentials that may not remove a journal keep none themselves, so it is in nobody's way.
    if (mayGo) await unlessDenied(this.discardJournal());
    this.inherited = undefined;
  }

  private describe(cause: unknown): string {
    return `${this.storage.store.location}: ${describeCause(cause)}`;
  }

  private noteFailure(cause: unknown): void {
    const detail = `${this.describe(cause)}\n\nNo further change is started, since it could not be recorded.`;
    this.failure ??= new TufaError([error("Failed to record a change", detail)]);
  }
}

function isAboutAnObject({ begins, ends, edits = [] }: JournalEntry): boolean {
  return Boolean(begins ?? ends) || edits.some(({ kind }) => kind === "put" || kind === "remove");
}

import { ignoreRefusal } from "../net/outage.ts";
import type { Cipher } from "../state/cipher.ts";
import { formatJournalHeader, formatJournalRecord, type Journal } from "../state/journal.ts";
import type { JournalStore } from "./backend.ts";
import { newJournalId } from "./object-journal.ts";

/** Whether the store and the credentials allow a journal. Undefined if an outage keeps that from being known. */
export function probeJournal(store: JournalStore | undefined): Promise<boolean | undefined> {
  return isWritable(store).catch(() => undefined);
}

/** Whatever a store has against a journal, snapshots may still do, so only an outage is an error. */
async function isWritable(store: JournalStore | undefined): Promise<boolean> {
  if (!store?.isWritable) return store !== undefined;
  return (await store.isWritable().catch(ignoreRefusal)) ?? false;
}

/** Writes the journal of a run, where the store and the credentials allow one. */
export class JournalWriter {
  private nextId = newJournalId();
  private currentId: string | undefined;
  /** Resolves to whether the header of the next or the current journal was stored. */
  private reserved: Promise<boolean> | undefined;
  /** A header that is to share a write with the first record. */
  private header = "";

  constructor(
    private readonly store: JournalStore | undefined,
    private readonly cipher: Cipher,
    private probed?: Promise<boolean | undefined>,
  ) {}

  /** Undefined unless a journal has begun. */
  get id(): string | undefined {
    return this.currentId;
  }

  get isReserved(): boolean {
    return this.reserved !== undefined;
  }

  /** Starts to store the header, so that `begin` need not wait for that. After an outage, `begin` tries again. */
  reserve(lineage: string, serial: number): void {
    this.reserved ??= this.storeHeader(lineage, serial);
    this.reserved.catch(() => {
      this.reserved = undefined;
    });
  }

  /** Resolves once the header is stored. A refusal only leaves no `id`. */
  async begin(lineage: string, serial: number): Promise<void> {
    this.reserve(lineage, serial);
    if (await this.reserved) this.currentId = this.nextId;
  }

  /** The same for a journal that need not exist before its first record. */
  beginLazily(lineage: string, serial: number): void {
    this.header = formatJournalHeader(lineage, serial);
    this.currentId = this.nextId;
  }

  /** False if no journal has begun. */
  async append(group: Journal["entries"]): Promise<boolean> {
    if (!this.store || !this.currentId) return false;
    const text = this.header + (await formatJournalRecord(group, this.cipher));
    this.header = "";
    await this.store.append(text, this.currentId);
    return true;
  }

  /** Once a snapshot holds all of it. A journal that stays then does no harm. */
  async end(): Promise<void> {
    const exists = this.currentId ?? (await this.reserved?.catch(() => false));
    if (!exists) return;
    [this.currentId, this.reserved, this.nextId] = [undefined, undefined, newJournalId()];
    await this.store?.clear().catch(() => undefined);
  }

  async close(): Promise<void> {
    await Promise.all([this.store?.close?.(), this.probed]);
  }

  private async storeHeader(lineage: string, serial: number): Promise<boolean> {
    const mayWrite = (await this.probed) ?? (await isWritable(this.store));
    this.probed = Promise.resolve(mayWrite);
    if (!mayWrite || !this.store) return false;
    const storing = this.store.append(formatJournalHeader(lineage, serial), this.nextId).then(() => true);
    return (await storing.catch(ignoreRefusal)) ?? false;
  }
}

import { ignoreRefusal } from "../net/outage.ts";
import type { Cipher } from "../state/cipher.ts";
import { formatJournalHeader, formatJournalRecord, type Journal } from "../state/journal.ts";
import type { JournalStore } from "./backend.ts";
import { newJournalId } from "./object-journal.ts";

/** Writes the journal of a run, where the store and the credentials allow one. */
export class JournalWriter {
  private isWritable: Promise<boolean | undefined> | undefined;
  private currentId: string | undefined;
  /** A header that is to share a write with the first record. */
  private header = "";

  constructor(
    private readonly store: JournalStore | undefined,
    private readonly cipher: Cipher,
  ) {}

  /** Undefined unless a journal has begun. */
  get id(): string | undefined {
    return this.currentId;
  }

  /** Starts to find out whether there can be a journal. After an outage, `begin` asks again. */
  prepare(): void {
    this.probe().catch(() => {
      this.isWritable = undefined;
    });
  }

  /** Stores the header. Whatever a store has against that, snapshots may still do, so a refusal only leaves no `id`. */
  async begin(lineage: string, serial: number): Promise<void> {
    if (!(await this.probe())) return;
    const id = newJournalId();
    try {
      await this.store?.append(formatJournalHeader(lineage, serial), id);
      this.currentId = id;
    } catch (cause) {
      this.isWritable = Promise.resolve(ignoreRefusal(cause));
    }
  }

  /** The same for a journal that need not exist before its first record. */
  beginLazily(lineage: string, serial: number): void {
    this.header = formatJournalHeader(lineage, serial);
    this.currentId = newJournalId();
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
    this.currentId = undefined;
    await this.store?.clear().catch(() => undefined);
  }

  async close(): Promise<void> {
    await Promise.all([this.store?.close?.(), this.isWritable?.catch(() => undefined)]);
  }

  private probe(): Promise<boolean | undefined> {
    this.isWritable ??= this.store?.isWritable?.().catch(ignoreRefusal) ?? Promise.resolve(this.store !== undefined);
    return this.isWritable;
  }
}

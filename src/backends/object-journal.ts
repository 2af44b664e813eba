import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { unlessDenied } from "../net/outage.ts";
import type { JournalStore, ObjectStore } from "./backend.ts";

const CONCURRENCY = 64;
const NAME = /^([0-9a-z]+)-\d+$/;

/** Later ones sort later. */
export function newJournalId(): string {
  return Date.now().toString(36).padStart(9, "0") + randomBytes(3).toString("hex");
}

/**
 * A journal as numbered objects, `ID-0`, `ID-1` and so on, whose contents in order are its text. Object 0 is written
 * first and deleted first, so objects without it are only what a deletion that was cut short has left.
 */
export class ObjectJournal implements JournalStore {
  readonly location: string;
  private readonly limit = pLimit(CONCURRENCY);
  /** The objects of the journal that was read, or that is being written. */
  private names: string[] = [];
  private leftovers: string[] = [];
  private deleting: Promise<unknown> | undefined;
  /** Undefined where the credentials may not list. */
  private listed: string[] | undefined;

  constructor(private readonly objects: ObjectStore) {
    this.location = objects.location;
  }

  async read(namedId?: string): Promise<string | undefined> {
    this.listed = await unlessDenied(this.objects.list());
    const names = this.listed?.filter((name) => NAME.test(name)) ?? [];
    const started = names.filter((name) => name.endsWith("-0")).map(idIn);
    this.leftovers = names.filter((name) => !started.includes(idIn(name)));
    this.names = [];
    // If there are several, an older one comes to light once this one is cleared.
    const id = namedId ?? started.sort().at(-1);
    if (id === undefined) return undefined;
    const parts = await this.partsOf(id);
    this.names = parts.map((_, index) => `${id}-${index}`);
    return parts.length > 0 ? Buffer.concat(parts).toString() : undefined;
  }

  /** A journal that could not be removed afterwards would be left for ever. */
  async isWritable(): Promise<boolean> {
    if (!this.listed) return false;
    await this.deleteAll(this.leftovers.length > 0 ? this.leftovers.splice(0) : [`${newJournalId()}-0`]);
    return true;
  }

  async append(text: string, id: string): Promise<void> {
    const data = Buffer.from(text);
    const { maxBytes = data.length } = this.objects;
    for (let start = 0; start < data.length; start += maxBytes) {
      const name = `${id}-${this.names.length}`;
      this.names.push(name);
      await this.objects.put(name, data.subarray(start, start + maxBytes));
    }
  }

  /** No snapshot names the journal any longer, so the run need not wait. What stays is removed by the next run. */
  async clear(): Promise<void> {
    const [first, ...rest] = [...this.names.splice(0), ...this.leftovers.splice(0)];
    const deletion = first && this.objects.delete(first).then(() => this.deleteAll(rest));
    this.deleting = Promise.allSettled([this.deleting, deletion]);
  }

  async close(): Promise<void> {
    await this.deleting;
  }

  /** Needs no listing: it asks for more and more objects, until one is absent. */
  private async partsOf(id: string): Promise<Uint8Array[]> {
    const parts: Uint8Array[] = [];
    for (;;) {
      const length = Math.min(parts.length + 1, CONCURRENCY);
      const batch = await Promise.all(Array.from({ length }, (_, offset) => this.part(id, parts.length + offset)));
      for (const part of batch) {
        if (part) parts.push(part);
        // While the first can still be read, neither a deletion nor expired credentials have cut the journal short.
        else return parts.length > 0 && (await this.part(id, 0)) ? parts : [];
      }
    }
  }

  private part(id: string, index: number): Promise<Uint8Array | undefined> {
    const name = `${id}-${index}`;
    const part = this.objects.get(name);
    // To credentials that may not list, S3 answers that an absent object is forbidden.
    return index === 0 || this.listed?.includes(name) ? part : unlessDenied(part);
  }

  private async deleteAll(names: readonly string[]): Promise<void> {
    await Promise.all(names.map((name) => this.limit(() => this.objects.delete(name))));
  }
}

function idIn(name: string): string {
  return name.replace(NAME, "$1");
}

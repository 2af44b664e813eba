import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { Denied, unlessDenied } from "../net/outage.ts";
import type { JournalIds } from "../state/format.ts";
import type { JournalStore, ObjectStore } from "./backend.ts";
import { chunksOf } from "./chunks.ts";

const CONCURRENCY = 64;
const NAME = /^([0-9a-z]+)-\d+$/;
/** Holds the ID of the latest journal, for credentials that may not list, once another tool has dropped it from the state. */
const POINTER = "latest";

/** Later ones sort later. */
export function newJournalId(): string {
  return Date.now().toString(36).padStart(9, "0") + randomBytes(3).toString("hex");
}

/**
 * A journal as numbered objects, `ID-0`, `ID-1` and so on, whose contents in order are its text. A deletion that is cut
 * short must not leave what passes for a shorter journal. So object 0 is deleted first, and objects without it are only
 * leftovers, as are all those of a journal that the snapshot says has ended.
 */
export class ObjectJournal implements JournalStore {
  readonly location: string;
  private readonly limit = pLimit(CONCURRENCY);
  /** Object 0 of the journal that was read. */
  private first: string | undefined;
  /** The other objects that `clear` deletes. */
  private rest = new Set<string>();
  /** What the pointer held when it was last read or written. */
  private pointedId: string | undefined;
  private appended = 0;
  private deleting: Promise<unknown> | undefined;
  /** Undefined where the credentials may not list. */
  private listed: string[] | undefined;

  constructor(private readonly objects: ObjectStore) {
    this.location = objects.location;
  }

  async read({ journalId, endedJournalId }: JournalIds = {}): Promise<string | undefined> {
    this.listed = await unlessDenied(this.objects.list());
    this.pointedId = this.listed?.includes(POINTER) === false ? undefined : await unlessDenied(this.readPointer());
    const names = this.listed?.filter((name) => NAME.test(name)) ?? [];
    const found = this.listed ? names.filter((name) => name.endsWith("-0")).map(idIn) : [this.pointedId];
    const started = found.filter((id) => id !== endedJournalId);
    // If there are several, an older one comes to light once this one is cleared.
    const id = journalId ?? started.sort().at(-1);
    const reading = id === undefined ? Promise.resolve([]) : this.partsOf(id);
    // The pointer may have outlived its journal, and so be no sign of one that is forbidden.
    const parts = (await (journalId || this.listed ? reading : unlessDenied(reading))) ?? [];
    const [first, ...rest] = parts.map((_, index) => `${id}-${index}`);
    this.first = first;
    this.rest = new Set([...rest, ...names.filter((name) => !started.includes(idIn(name)))]);
    const isAbsent = !first && this.rest.size === 0 && this.pointedId === undefined;
    return isAbsent ? undefined : Buffer.concat(parts).toString();
  }

  /** A journal that could not be removed afterwards would be left for ever. */
  async isWritable(): Promise<boolean> {
    await this.objects.delete(`${newJournalId()}-0`);
    return true;
  }

  async append(text: string, id: string): Promise<void> {
    if (!this.listed) throw new Denied("what a crash left there could not be listed");
    for (const part of this.split(text)) {
      const name = `${id}-${this.appended}`;
      this.rest.add(name);
      const puts = [this.objects.put(name, part)];
      if (this.appended === 0) puts.push(this.pointAt(id));
      // Neither may still be on its way when a failure of the other has the journal cleared.
      await Promise.all(puts).finally(() => Promise.allSettled(puts));
      this.appended++;
    }
  }

  /** No snapshot names the journal any longer, so the run need not wait. What stays is removed by the next run. */
  async clear(): Promise<void> {
    const { first, rest, pointedId } = this;
    [this.first, this.rest, this.pointedId, this.appended] = [undefined, new Set(), undefined, 0];
    const deleteObjects = async (): Promise<void> => {
      if (first) await this.objects.delete(first);
      await Promise.all([...rest].map((name) => this.limit(() => this.objects.delete(name))));
    };
    this.deleting = Promise.allSettled([this.deleting, deleteObjects(), pointedId && this.deletePointer(pointedId)]);
  }

  async keepCopy(name: string, text: string): Promise<string> {
    for (const [index, part] of this.split(text).entries()) await this.objects.put(`${name}-${index}`, part);
    return `${this.location.replace(/\*$/, "")}${name}-*`;
  }

  async close(): Promise<void> {
    await this.deleting;
  }

  private split(text: string): Buffer[] {
    const data = Buffer.from(text);
    return chunksOf(data, this.objects.maxBytes ?? data.length);
  }

  private async readPointer(): Promise<string | undefined> {
    const data = await this.objects.get(POINTER);
    const id = data && Buffer.from(data).toString();
    return id && NAME.test(`${id}-0`) ? id : undefined;
  }

  private async pointAt(id: string): Promise<void> {
    await this.deleting;
    this.pointedId = id;
    await this.objects.put(POINTER, Buffer.from(id));
  }

  /** It may have become another run's, since the lock is being released. */
  private async deletePointer(id: string): Promise<void> {
    if ((await this.readPointer()) === id) await this.objects.delete(POINTER);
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
}

function idIn(name: string): string {
  return name.replace(NAME, "$1");
}

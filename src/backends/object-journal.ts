import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { isDenied } from "../net/outage.ts";
import type { JournalStore, ObjectStore } from "./backend.ts";

const CONCURRENCY = 32;
const NAME = /^([0-9a-z]+)-(\d+)$/;

/**
 * A journal as numbered objects, `RUN-0`, `RUN-1` and so on, whose contents in order are its text. Object 0 is written
 * first and deleted first, so objects without it are only what a deletion that was cut short has left.
 */
export class ObjectJournal implements JournalStore {
  readonly location: string;
  private readonly limit = pLimit(CONCURRENCY);
  /** The journal that was read, or that is being written. */
  private run: { readonly id: string; readonly names: string[] } | undefined;
  private leftovers: string[] = [];
  private deleting: Promise<unknown> | undefined;
  private mayList = true;

  constructor(private readonly objects: ObjectStore) {
    this.location = objects.location;
  }

  async read(): Promise<string | undefined> {
    const names = (await this.list()).filter((name) => NAME.test(name));
    const runOf = (name: string): string => name.replace(NAME, "$1");
    const started = names.filter((name) => name.endsWith("-0")).map(runOf);
    this.leftovers = names.filter((name) => !started.includes(runOf(name)));
    // Only runs that take no lock can leave several. An older one comes to light once this one is cleared.
    const id = started.sort().at(-1);
    this.run = id === undefined ? undefined : { id, names: names.filter((name) => runOf(name) === id) };
    if (!this.run) return undefined;
    const parts = await Promise.all(
      this.run.names.map((_, index) => this.limit(() => this.objects.get(`${id}-${index}`))),
    );
    const gap = parts.indexOf(undefined);
    return Buffer.concat(parts.slice(0, gap < 0 ? undefined : gap).filter((part) => part !== undefined)).toString();
  }

  /** A journal that could not be found or removed afterwards would do harm. */
  async isWritable(): Promise<boolean> {
    if (!this.mayList) return false;
    try {
      await this.deleteAll(this.leftovers.length > 0 ? this.leftovers : [`${newRunId()}-0`]);
    } catch (cause) {
      if (isDenied(cause)) return false;
      throw cause;
    }
    this.leftovers = [];
    return true;
  }

  async append(text: string): Promise<void> {
    this.run ??= { id: newRunId(), names: [] };
    const { id, names } = this.run;
    const data = Buffer.from(text);
    const { maxBytes = data.length } = this.objects;
    for (let start = 0; start < data.length; start += maxBytes) {
      const name = `${id}-${names.length}`;
      names.push(name);
      await this.objects.put(name, data.subarray(start, start + maxBytes));
    }
  }

  async clear(): Promise<void> {
    if (!this.run) return;
    const first = `${this.run.id}-0`;
    await this.objects.delete(first);
    const rest = [...this.run.names.filter((name) => name !== first), ...this.leftovers];
    this.run = undefined;
    this.leftovers = [];
    // The journal is gone already, so the lock can go meanwhile. What stays is removed by the next run.
    this.deleting = Promise.allSettled([this.deleting, this.deleteAll(rest)]);
  }

  async close(): Promise<void> {
    await this.deleting;
  }

  /** Credentials that cover only the state's key see no journal, and keep none. */
  private async list(): Promise<string[]> {
    try {
      return await this.objects.list();
    } catch (cause) {
      if (!isDenied(cause)) throw cause;
      this.mayList = false;
      return [];
    }
  }

  private async deleteAll(names: readonly string[]): Promise<void> {
    await Promise.all(names.map((name) => this.limit(() => this.objects.delete(name))));
  }
}

/** Later runs sort later. */
function newRunId(): string {
  return Date.now().toString(36).padStart(9, "0") + randomBytes(3).toString("hex");
}

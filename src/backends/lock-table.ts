import { setTimeout as sleep } from "node:timers/promises";
import { md5 } from "../net/http-client.ts";
import { ignoreRefusal } from "../net/outage.ts";
import { retrying } from "../net/retry.ts";
import { RELEASE_POLICY } from "./retrier.ts";
import type { LockSlot } from "./slot-lock.ts";

const DIGEST_ATTEMPTS = 4;
const DIGEST_PAUSE_MS = 1000;

/** Rows by their `LockID`, each with one column of text. */
export interface Table {
  /** For messages. */
  readonly description: string;
  get(id: string, column: string): Promise<string | undefined>;
  put(id: string, column: string, value: string): Promise<void>;
  putIfAbsent(id: string, column: string, value: string): Promise<boolean>;
  /** A table that can does so only while the column `Info` is as given. */
  delete(id: string, info?: string): Promise<void>;
}

/** The table beside a bucket that holds a lock and a digest for each state. */
export class LockTable {
  /** The digests that were taken out of the table, by state. Undefined while it is not known what the state holds. */
  private readonly owedDigests = new Map<string, string | undefined>();
  private isLocking = false;

  constructor(private readonly table: Table) {}

  lockSlot(path: string): LockSlot {
    return {
      claim: (description) => {
        this.isLocking = true;
        return this.table.putIfAbsent(path, "Info", description);
      },
      read: () => this.table.get(path, "Info"),
      clear: async (description) => {
        await this.writeDigests();
        await this.table.delete(path, description);
      },
    };
  }

  /** A role that only reads the state need not have access to the table. */
  private digestOf(path: string): Promise<string | undefined> {
    return this.table.get(`${path}-md5`, "Digest").catch(ignoreRefusal);
  }

  /** What `read` gives, once it matches the digest. A run that is writing updates one after the other. */
  async verified(path: string, read: () => Promise<Uint8Array | undefined>): Promise<Uint8Array | undefined> {
    for (let attempt = 1; ; attempt++) {
      const data = await read();
      const [actual, expected] = [data?.length ? md5(data, "hex") : "none", await this.digestOf(path)];
      if (!expected || expected === actual) return data;
      if (attempt === DIGEST_ATTEMPTS) {
        throw new Error(
          `its MD5 digest is ${actual}, but ${this.table.description} expects ${expected}. If the state is the right one, delete the item ${path}-md5.`,
        );
      }
      await sleep(DIGEST_PAUSE_MS);
    }
  }

  /**
   * A state that does not match its digest is refused, and one without a digest is accepted. So the digest is taken
   * away before the first write and put back after the last, and a crash in between leaves a state that opens.
   */
  async replacing(path: string, data: Uint8Array, write: () => Promise<void>): Promise<void> {
    if (!this.owedDigests.has(path)) await this.deleteDigest(path);
    this.owedDigests.set(path, undefined);
    await write();
    this.owedDigests.set(path, md5(data, "hex"));
  }

  async deleteDigest(path: string): Promise<void> {
    await this.table.delete(`${path}-md5`);
  }

  /** A run that locks puts its digests back as it unlocks. If its lock was broken, they may no longer be true. */
  async close(): Promise<void> {
    // A failure only leaves a digest absent.
    if (!this.isLocking) await retrying(RELEASE_POLICY, () => this.writeDigests()).catch(() => undefined);
  }

  private async writeDigests(): Promise<void> {
    for (const [path, digest] of this.owedDigests) {
      if (digest !== undefined) await this.table.put(`${path}-md5`, "Digest", digest).catch(ignoreRefusal);
      this.owedDigests.delete(path);
    }
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { isOutage, statusOf } from "../net/outage.ts";
import type { RetryPolicy } from "../net/retry.ts";
import { unlessThrown } from "../support/unless-thrown.ts";
import type { Backend, BackendType, Hosts, JournalStore, ObjectStore, StateStore, StateVersion } from "./backend.ts";
import { LockBroken, LockMismatch, type StateLock } from "./lock.ts";
import { ObjectJournal } from "./object-journal.ts";
import { READ_POLICY, RELEASE_POLICY, Retrier, WRITE_POLICY } from "./retrier.ts";
import type { Settings } from "./settings.ts";

/** Nobody breaks a lock and then writes within this time, so writes that follow closely share one check. */
const LOCK_CONFIRMED_FOR_MS = 1000;

/** Opens a backend whose every call outlasts a passing fault. */
export async function openReliably(type: BackendType, settings: Settings, hosts: Hosts): Promise<Backend> {
  const retrier = new Retrier(settings.surroundings.onStateWait, settings.surroundings.triesOnce);
  const backend = await retrier.call("the backend to answer", READ_POLICY, () => type.open(settings, hosts));
  const policy = { ...READ_POLICY, ...backend.retry };
  const writePolicy = { patienceMs: Math.max(WRITE_POLICY.patienceMs ?? 0, policy.patienceMs ?? 0) };
  const call = <T>(action: () => Promise<T>): Promise<T> => retrier.call("the backend to answer", policy, action);
  const { workspaces } = backend;
  const create = workspaces?.create?.bind(workspaces);
  return {
    soleWorkspace: backend.soleWorkspace,
    initialize: () => call(async () => backend.initialize?.()),
    workspaces: workspaces && {
      lacksDefault: workspaces.lacksDefault,
      list: () => call(() => workspaces.list()),
      create: create && ((name) => call(() => create(name))),
      delete: (name) => call(() => workspaces.delete(name)),
    },
    async store(workspace) {
      const store = await call(() => backend.store(workspace));
      return store.file ? store : new ReliableStore(store, retrier, policy, writePolicy);
    },
    close: () => backend.close(),
  };
}

/** Adds to a remote store what all of them need: retries, reading back, pacing, the check of the lock, the journal. */
export class ReliableStore implements StateStore {
  readonly location: string;
  readonly qualifier: string | undefined;
  readonly writeIntervalMs: number;
  readonly runRefusal: string | undefined;
  readonly lock: StateLock | undefined;
  readonly journal: JournalStore | undefined;
  /** What the store holds if nobody else has written: the last data read or written, and any attempted since. */
  private expected: (Uint8Array | undefined)[] = [];
  private writableAt = 0;
  /** Undefined unless the lock is held. */
  private lockConfirmedAt: number | undefined;

  constructor(
    private readonly store: StateStore,
    private readonly retrier: Retrier,
    private readonly readPolicy: RetryPolicy = READ_POLICY,
    private readonly writePolicy: RetryPolicy = WRITE_POLICY,
  ) {
    this.location = store.location;
    this.qualifier = store.qualifier;
    this.writeIntervalMs = store.writeIntervalMs ?? 0;
    this.runRefusal = store.runRefusal;
    this.lock = store.lock && this.reliableLock(store.lock);
    const { objects, journal } = store;
    this.journal = objects
      ? new ObjectJournal(this.reliableObjects(objects))
      : journal && this.reliableJournal(journal);
  }

  async read(): Promise<Uint8Array | undefined> {
    const data = await this.reading(() => this.store.read());
    this.expected = [data];
    return data;
  }

  async write(data: Uint8Array, version: StateVersion): Promise<void> {
    await this.writing("the state", async () => {
      if (this.expected.length > 1 && (await this.holds(data))) return;
      const pause = this.writableAt - Date.now();
      if (pause > 0) await sleep(pause);
      try {
        await this.store.write(data, version);
      } catch (cause) {
        if (isOutage(cause) && statusOf(cause) !== 429) this.expected.push(data);
        // A server that refuses a repeated write may have finished the first one only now.
        else if (this.expected.includes(data) && (await this.holds(data))) return;
        throw cause;
      } finally {
        this.writableAt = Date.now() + this.writeIntervalMs;
      }
    });
    this.expected = [data];
  }

  /** Reads back after a write whose outcome is in doubt. */
  private async holds(data: Uint8Array): Promise<boolean> {
    const stored = await this.store.read();
    if (isSameState(stored, data)) return true;
    if (this.expected.some((candidate) => isSameState(stored, candidate))) return false;
    throw new Error("another run has changed it since it was read");
  }

  private reading<T>(action: (attempt: number) => Promise<T>): Promise<T> {
    return this.retrier.call(`${this.location} to answer`, this.readPolicy, action);
  }

  private writing(what: string, action: () => Promise<void>): Promise<void> {
    const policy = { firstPauseMs: this.store.writeIntervalMs, ...this.writePolicy };
    return this.retrier.call(`${this.location} to store ${what}`, policy, async () => {
      await this.confirmLock();
      await action();
    });
  }

  private async confirmLock(): Promise<void> {
    if (this.lockConfirmedAt === undefined || Date.now() - this.lockConfirmedAt < LOCK_CONFIRMED_FOR_MS) return;
    if ((await this.store.lock?.isHeld?.()) === false) throw new LockBroken();
    this.lockConfirmedAt = Date.now();
  }

  private reliableLock(lock: StateLock): StateLock {
    const unlock = (policy: RetryPolicy, action: () => Promise<void>): Promise<void> =>
      this.retrier.call(`${this.location} to release the lock`, policy, (attempt) =>
        // An attempt whose answer was lost may have gone through.
        action().catch((cause) => (attempt > 1 && cause instanceof LockMismatch ? undefined : Promise.reject(cause))),
      );
    return {
      get heldId() {
        return lock.heldId;
      },
      acquire: async (info) => {
        await this.reading(() => lock.acquire(info));
        this.lockConfirmedAt = Date.now();
      },
      release: () => {
        this.lockConfirmedAt = undefined;
        return unlock(RELEASE_POLICY, () => lock.release());
      },
      breakOpen: (id) => unlock(this.readPolicy, () => lock.breakOpen(id)),
    };
  }

  private reliableObjects(objects: ObjectStore): ObjectStore {
    return {
      location: objects.location,
      maxBytes: objects.maxBytes,
      list: () => this.reading(() => objects.list()),
      get: (name) => this.reading(() => objects.get(name)),
      put: (name, data) => this.writing("the journal", () => objects.put(name, data)),
      delete: (name) => this.retrier.call(`${this.location} to answer`, this.writePolicy, () => objects.delete(name)),
    };
  }

  private reliableJournal(journal: JournalStore): JournalStore {
    const keepCopy = journal.keepCopy?.bind(journal);
    return {
      location: journal.location,
      read: (ids) => this.reading(() => journal.read(ids)),
      isWritable: () => this.reading(async () => (await journal.isWritable?.()) ?? true),
      append: (text, id) => this.writing("the journal", () => journal.append(text, id)),
      clear: () => this.reading(() => journal.clear()),
      keepCopy: keepCopy && ((name, text) => this.reading(() => keepCopy(name, text))),
    };
  }
}

/** A server may keep the JSON and not its bytes. */
function isSameState(stored: Uint8Array = new Uint8Array(), data: Uint8Array = new Uint8Array()): boolean {
  if (Buffer.compare(stored, data) === 0) return true;
  return (
    unlessThrown(() =>
      isDeepStrictEqual(JSON.parse(Buffer.from(stored).toString()), JSON.parse(Buffer.from(data).toString())),
    ) ?? false
  );
}

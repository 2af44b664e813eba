import { checkLockId, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "../lock.ts";

/** Nobody breaks a lock and then writes within this time, so writes that follow closely share one check. */
const CONFIRMED_FOR_MS = 1000;

/** One place where a lock's description can be put by only one run at a time. */
export interface LockSlot {
  /** False if it is taken. */
  claim(description: string): Promise<boolean>;
  read(): Promise<string | undefined>;
  /** Given what `read` returned. */
  clear(description: string): Promise<void>;
}

/** Held when each of its slots is. */
export class SlotLock implements StateLock {
  private id = "";
  /** Undefined unless it is held. */
  private confirmedAt: number | undefined;

  constructor(
    private readonly slots: readonly LockSlot[],
    private readonly path: string,
  ) {}

  async acquire(info: LockInfo): Promise<void> {
    this.id = info.ID;
    try {
      for (const slot of this.slots) {
        if (await slot.claim(JSON.stringify({ ...info, Path: this.path }))) continue;
        const holder = parseLockInfo(await slot.read());
        // A repeated request finds the lock that the first one took.
        if (holder.ID !== info.ID) throw new LockHeld(holder);
      }
    } catch (cause) {
      if (this.slots.length > 1) await this.release().catch(() => undefined);
      throw cause;
    }
    this.confirmedAt = Date.now();
  }

  /** Throws if the lock was broken while it was held. The bucket itself would take a write all the same. */
  async confirm(): Promise<void> {
    if (this.confirmedAt === undefined || Date.now() - this.confirmedAt < CONFIRMED_FOR_MS) return;
    for (const slot of this.slots) {
      if (parseLockInfo(await slot.read()).ID === this.id) continue;
      throw new Error("its lock was broken during this run, so another run may have changed it");
    }
    this.confirmedAt = Date.now();
  }

  release(): Promise<void> {
    this.confirmedAt = undefined;
    return this.breakOpen(this.id);
  }

  /** A run that was killed may have claimed only some of the slots. */
  async breakOpen(id: string): Promise<void> {
    const holders: Partial<LockInfo>[] = [];
    for (const slot of this.slots.toReversed()) {
      const description = await slot.read();
      if (description === undefined) continue;
      const holder = parseLockInfo(description);
      holders.push(holder);
      if (holder.ID === id) await slot.clear(description);
    }
    checkLockId(holders.find((holder) => holder.ID === id) ?? holders[0], id);
  }
}

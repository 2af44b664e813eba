import { checkLockId, LockHeld, type LockInfo, parseLockInfo, type StateLock } from "./lock.ts";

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
  private hasClaimed = false;

  constructor(
    private readonly slots: readonly LockSlot[],
    private readonly path: string,
  ) {}

  async acquire(info: LockInfo): Promise<void> {
    this.id = info.ID;
    // A run that is waiting looks before it claims, since a store may limit the writes to one key.
    const looksFirst = this.hasClaimed;
    this.hasClaimed = true;
    try {
      for (const slot of this.slots) {
        const found = looksFirst ? await slot.read() : undefined;
        if (found === undefined && (await slot.claim(JSON.stringify({ ...info, Path: this.path })))) continue;
        const holder = parseLockInfo(found ?? (await slot.read()));
        // A repeated request finds the lock that the first one took.
        if (holder.ID !== info.ID) throw new LockHeld(holder);
      }
    } catch (cause) {
      if (this.slots.length > 1) await this.release().catch(() => undefined);
      throw cause;
    }
  }

  async isHeld(): Promise<boolean> {
    const descriptions = await Promise.all(this.slots.map((slot) => slot.read()));
    return descriptions.every((description) => parseLockInfo(description).ID === this.id);
  }

  release(): Promise<void> {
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

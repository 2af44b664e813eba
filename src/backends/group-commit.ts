import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** After a commit, those whom it released get this share of its duration to add their next entries. */
const GATHERING_SHARE = 0.1;
const LONGEST_GATHERING_MS = 50;
/** A timer is too coarse for less. */
const SHORTEST_GATHERING_MS = 5;

/** Commits entries in groups: all that arrive while one group is being written go into the next. */
export class GroupCommit<Entry> {
  private gathering: Entry[] | undefined;
  /** Stays rejected after a failure, since nothing may follow a record that could be torn. */
  private committed: Promise<void> = Promise.resolve();
  private gatheringMs = 0;

  /** `delayMs` is how long the store needs before it takes another write. */
  constructor(
    private readonly write: (group: readonly Entry[]) => Promise<void>,
    private readonly delayMs: () => number,
  ) {}

  /** Entries keep the order of these calls. Resolves when this one is durable. */
  add(entry: Entry): Promise<void> {
    if (!this.gathering) {
      const group: Entry[] = [];
      this.gathering = group;
      this.committed = this.committed.then(() => this.commit(group));
    }
    this.gathering.push(entry);
    return this.committed;
  }

  async idle(): Promise<void> {
    await this.committed.catch(() => undefined);
  }

  private async commit(group: readonly Entry[]): Promise<void> {
    const pause = Math.max(this.gatheringMs, this.delayMs());
    await (pause < SHORTEST_GATHERING_MS ? nextTurn() : sleep(pause));
    this.gathering = undefined;
    const start = performance.now();
    await this.write(group);
    this.gatheringMs = Math.min((performance.now() - start) * GATHERING_SHARE, LONGEST_GATHERING_MS);
  }
}

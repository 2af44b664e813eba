import Queue from "yocto-queue";

/** So many go ahead at a time: enough to keep a provider busy, and a few milliseconds of evaluation. */
const BATCH = 64;
/** The next batch waits until the backlog is this short. Work costs less in a run of its kind than one by one. */
const LOW_BACKLOG = 24;

/**
 * Lets work begin in order, a batch in each turn of the event loop. No call is sent until the loop turns, so providers
 * would otherwise sit idle while thousands of instances are evaluated.
 */
export class Batcher {
  private readonly queue = new Queue<() => void>();
  private releasedThisTurn = 0;

  /** The backlog is what was released earlier and is still waiting. Call `release` whenever it shrinks. */
  constructor(
    private readonly backlog: () => number,
    private readonly afterBatch: () => void = () => undefined,
  ) {}

  get held(): number {
    return this.queue.size;
  }

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.queue.enqueue(resolve);
      this.release();
    });
  }

  release(): void {
    if (this.backlog() > LOW_BACKLOG) return;
    while (this.queue.size > 0 && this.releasedThisTurn + this.backlog() < BATCH) {
      if (this.releasedThisTurn++ === 0) setImmediate(this.onTurn);
      this.queue.dequeue()?.();
    }
  }

  private readonly onTurn = (): void => {
    this.releasedThisTurn = 0;
    this.release();
    this.afterBatch();
  };
}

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
  readonly #backlog: () => number;
  readonly #afterBatch: () => void;
  readonly #held = new Queue<() => void>();
  #releasedThisTurn = 0;

  /** The backlog is what was released earlier and is still waiting. Call `release` whenever it shrinks. */
  constructor(backlog: () => number, afterBatch: () => void = () => undefined) {
    this.#backlog = backlog;
    this.#afterBatch = afterBatch;
  }

  get held(): number {
    return this.#held.size;
  }

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#held.enqueue(resolve);
      this.release();
    });
  }

  release(): void {
    if (this.#backlog() > LOW_BACKLOG) return;
    while (this.#held.size > 0 && this.#releasedThisTurn + this.#backlog() < BATCH) {
      if (this.#releasedThisTurn++ === 0) setImmediate(this.#onTurn);
      this.#held.dequeue()?.();
    }
  }

  readonly #onTurn = (): void => {
    this.#releasedThisTurn = 0;
    this.release();
    this.#afterBatch();
  };
}

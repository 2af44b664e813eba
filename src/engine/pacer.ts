import Queue from "yocto-queue";

/** So many go ahead at a time: enough to keep a provider busy, and a few milliseconds of evaluation. */
const BATCH = 32;

/**
 * Lets work begin in order, a batch in each turn of the event loop. No call is sent until the loop turns, so providers
 * would otherwise sit idle while thousands of instances are evaluated.
 */
export class Pacer {
  readonly #backlog: () => number;
  readonly #held = new Queue<() => void>();
  #releasedThisTurn = 0;

  /** The backlog is what was released earlier and is still waiting. Call `release` whenever it shrinks. */
  constructor(backlog: () => number = () => 0) {
    this.#backlog = backlog;
  }

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#held.enqueue(resolve);
      this.release();
    });
  }

  release(): void {
    while (this.#held.size > 0 && this.#releasedThisTurn + this.#backlog() < BATCH) {
      if (this.#releasedThisTurn++ === 0) setImmediate(this.#onTurn);
      this.#held.dequeue()?.();
    }
  }

  readonly #onTurn = (): void => {
    this.#releasedThisTurn = 0;
    this.release();
  };
}

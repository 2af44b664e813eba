import Queue from "yocto-queue";
import { Batcher } from "./batcher.ts";

/** How many pieces of quick work fit in one slot. With fewer under way, providers sit idle between calls. */
export const QUICK_PER_SLOT = 5;

interface Waiting {
  readonly isQuick: (() => boolean) | undefined;
  readonly start: (taken: number) => void;
}

/** Limits how much work runs at once, and how much is prepared while it waits for a slot. */
export class ConcurrencyLimiter {
  private readonly waiting = new Queue<Waiting>();
  private readonly preparations: Batcher = new Batcher(
    () => this.waiting.size,
    () => this.beginnings.release(),
  );
  private readonly beginnings: Batcher = new Batcher(() => this.waiting.size + this.preparations.held);
  /** Counted in pieces of quick work. */
  private free: number;

  constructor(private readonly parallelism: number) {
    this.free = parallelism * QUICK_PER_SLOT;
  }

  get areAllTaken(): boolean {
    return this.free < QUICK_PER_SLOT;
  }

  /** Resolves when few have begun and are waiting. What begins long before it has a slot burdens the garbage collector. */
  pace(): Promise<void> {
    return this.beginnings.wait();
  }

  /** Resolves when few are waiting for a slot, so that what is prepared for one is not kept for long. */
  room(): Promise<void> {
    return this.preparations.wait();
  }

  /** The slot is released when the work ends, or earlier if the work says so. `isQuick` is asked when its turn comes. */
  async take<T>(work: (releaseSlot: () => void) => Promise<T>, isQuick?: () => boolean): Promise<T> {
    const taken =
      (this.waiting.size === 0 && this.claim(isQuick)) ||
      (await new Promise<number>((start) => this.waiting.enqueue({ isQuick, start })));
    let isReleased = false;
    const releaseSlot = (): void => {
      // Whoever asks for one at a time expects each to be reported before the next begins.
      if (isReleased || this.parallelism === 1) return;
      isReleased = true;
      this.passOn(taken);
    };
    try {
      return await work(releaseSlot);
    } finally {
      if (!isReleased) this.passOn(taken);
    }
  }

  /** Gives how much was taken: nothing, if too little is free. */
  private claim(isQuick: Waiting["isQuick"]): number {
    const wanted = isQuick?.() ? 1 : QUICK_PER_SLOT;
    if (wanted > this.free) return 0;
    this.free -= wanted;
    return wanted;
  }

  private passOn(released: number): void {
    this.free += released;
    for (let next = this.waiting.peek(); next; next = this.waiting.peek()) {
      const taken = this.claim(next.isQuick);
      if (taken === 0) break;
      this.waiting.dequeue();
      next.start(taken);
    }
    this.preparations.release();
    this.beginnings.release();
  }
}

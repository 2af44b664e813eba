import Queue from "yocto-queue";
import { Batcher } from "./batcher.ts";

/** Limits how much work runs at once, and how much is prepared while it waits for a slot. */
export class ConcurrencyLimiter {
  private readonly waiting = new Queue<() => void>();
  private readonly preparations: Batcher = new Batcher(
    () => this.waiting.size,
    () => this.beginnings.release(),
  );
  private readonly beginnings: Batcher = new Batcher(() => this.waiting.size + this.preparations.held);
  private free: number;

  constructor(private readonly parallelism: number) {
    this.free = parallelism;
  }

  get areAllTaken(): boolean {
    return this.free === 0;
  }

  /** Resolves when few have begun and are waiting. What begins long before it has a slot burdens the garbage collector. */
  pace(): Promise<void> {
    return this.beginnings.wait();
  }

  /** Resolves when few are waiting for a slot, so that what is prepared for one is not kept for long. */
  room(): Promise<void> {
    return this.preparations.wait();
  }

  /** The slot is released when the work ends, or earlier if the work says so. */
  async take<T>(work: (releaseSlot: () => void) => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.enqueue(resolve));
    let isReleased = false;
    const releaseSlot = (): void => {
      // Whoever asks for one at a time expects each to be reported before the next begins.
      if (isReleased || this.parallelism === 1) return;
      isReleased = true;
      this.passOn();
    };
    try {
      return await work(releaseSlot);
    } finally {
      if (!isReleased) this.passOn();
    }
  }

  private passOn(): void {
    const next = this.waiting.dequeue();
    if (next) next();
    else this.free++;
    this.preparations.release();
    this.beginnings.release();
  }
}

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
  /** How many more may go on after releasing their slot. Without a limit, changes would outrun a slow state store. */
  private mayLinger: number;

  constructor(parallelism: number) {
    this.free = parallelism;
    // Whoever asks for one at a time expects each to be reported before the next begins.
    this.mayLinger = parallelism > 1 ? parallelism : 0;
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

  /** The slot is released when the work ends, or earlier if the work says so and few others have. */
  async take<T>(work: (releaseSlot: () => void) => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.enqueue(resolve));
    let isLingering = false;
    const releaseSlot = (): void => {
      if (isLingering || this.mayLinger === 0) return;
      isLingering = true;
      this.mayLinger--;
      this.passOn();
    };
    try {
      return await work(releaseSlot);
    } finally {
      if (isLingering) this.mayLinger++;
      else this.passOn();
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

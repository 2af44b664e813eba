import { addProcessListener } from "../support/process-listener.ts";

/** Notices promises of the user's that can never settle, because the process has nothing else left to wait for. */
export class StallWatch {
  private readonly waiting = new Set<(cause: Error) => void>();

  async settle<T>(work: T | Promise<T>): Promise<T> {
    let giveUp = (_: Error): void => undefined;
    const stalled = new Promise<never>((_, reject) => {
      giveUp = reject;
    });
    if (this.waiting.size === 0) addProcessListener("beforeExit", this.onStall);
    this.waiting.add(giveUp);
    try {
      return await Promise.race([work, stalled]);
    } finally {
      this.waiting.delete(giveUp);
      if (this.waiting.size === 0) process.off("beforeExit", this.onStall);
    }
  }

  /** The immediate wakes the event loop, so that a later stall is noticed too. */
  private readonly onStall = (): void => {
    const cause = new Error("It waits for a promise that is never resolved or rejected.");
    for (const giveUp of this.waiting) setImmediate(giveUp, cause);
  };
}

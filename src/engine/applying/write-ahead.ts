import pLimit, { type LimitFunction } from "p-limit";
import type { Recorder } from "../../state/recorder.ts";
import type { Intent } from "./intent.ts";

/** Changes that may have an intent and no result, for each slot. This bounds how many start once writes fail. */
const WINDOWS = { distantJournal: 20, quickCalls: 5, ordinaryCalls: 2, slowCalls: 1 };
/** In durations of a write. Beside a call that is longer than `slow`, waiting for one write hardly counts. */
const CALL_LENGTHS = { quick: 2, slow: 25 };
/** With writes that take this long, quick calls spend nearly all of a run waiting for them. */
const DISTANT_MS = 100;

/** One of the `-parallelism` places for work. */
export interface Slot {
  /** Lets another object start. An intent that is recorded from now on cannot become durable before this one's result. */
  release(): void;
  /** Goes on with more work once a record is durable. The slot may serve others meanwhile. */
  continueAfter(recording: Promise<void>, work: () => Promise<void>): Promise<void>;
}

/** Runs the work in a slot, which the work can release early. */
export type InSlot = <T>(work: (releaseSlot: () => void) => Promise<T>) => Promise<T>;

/**
 * Records intents while their changes still wait for a slot, so that no slot is idle while a remote store is written.
 * After a crash such a change is named although it may never have started, so there are no more of them than pays.
 */
export class WriteAhead {
  private readonly window: LimitFunction;

  constructor(
    private readonly recorder: Recorder,
    private readonly parallelism: number,
    private readonly inSlot: InSlot,
  ) {
    this.window = pLimit(parallelism * WINDOWS.ordinaryCalls);
  }

  async run<T>(intent: Intent, signal: AbortSignal, work: (slot: Slot) => Promise<T>): Promise<T> {
    const leaveWindow = await this.enterWindow();
    let withdrawal: NodeJS.Timeout | undefined;
    try {
      const writeMs = signal.aborted ? 0 : await timed(intent.record());
      withdrawal = setTimeout(() => intent.withdraw(), writeMs * CALL_LENGTHS.slow);
      return await this.inSlot((releaseSlot) => {
        clearTimeout(withdrawal);
        const start = performance.now();
        return work({
          release: () => {
            this.window.concurrency = this.parallelism * this.windowFor(performance.now() - start, writeMs);
            releaseSlot();
            leaveWindow();
          },
          continueAfter: async (recording, more) => {
            releaseSlot();
            await recording;
            await this.inSlot(more);
          },
        });
      });
    } finally {
      clearTimeout(withdrawal);
      leaveWindow();
    }
  }

  private enterWindow(): Promise<() => void> {
    return new Promise((enter) => this.window(() => new Promise<void>((leave) => enter(leave))));
  }

  private windowFor(callMs: number, writeMs: number): number {
    if (callMs > writeMs * CALL_LENGTHS.slow) return WINDOWS.slowCalls;
    if (callMs > writeMs * CALL_LENGTHS.quick) return WINDOWS.ordinaryCalls;
    return writeMs > DISTANT_MS && this.recorder.remoteWrites === "journal"
      ? WINDOWS.distantJournal
      : WINDOWS.quickCalls;
  }
}

async function timed(work: Promise<void>): Promise<number> {
  const start = performance.now();
  await work;
  return performance.now() - start;
}

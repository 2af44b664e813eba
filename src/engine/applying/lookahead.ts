import Queue from "yocto-queue";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import type { State } from "../../state/state.ts";
import { QUICK_PER_SLOT } from "../concurrency-limiter.ts";
import { QuickTypes } from "../quick-types.ts";
import type { Runtime } from "../runtime.ts";
import { type ApprovedBuild, type FinalPlan, planAgain, priorOf } from "./final-plan.ts";
import type { Intent } from "./intent.ts";
import type { Slot } from "./write-ahead.ts";

/** What has waited longer for its slot is prepared again. */
const FRESH_MS = 500;
/** More are prepared when no more than this many are left for each slot. */
const REFILL_AT = 2;

/** A build that waits for a slot. */
interface Waiting {
  readonly work: ApprovedBuild;
  /** Absent where something else records it ahead. */
  readonly intent: Intent | undefined;
  hasLeft: boolean;
  early?: { readonly plan: Promise<FinalPlan | undefined>; readonly at: number; readonly expiry: NodeJS.Timeout };
}

/** What a build has of the lookahead. */
export interface Turn {
  /** Says that it has this slot now. Gives the same slot, timed, and the way to its final plan. */
  take(slot: Slot): { readonly slot: Slot; readonly finalPlan: () => Promise<FinalPlan> };
  /** For one that ends without a slot. */
  leave(): void;
}

/**
 * Makes the final plans of quick changes, and records their intents, while they wait for a slot. Providers would
 * otherwise sit idle between one call and the next. Any other change is prepared in its slot, so that no API sees more
 * calls at once.
 */
export class Lookahead {
  private readonly quickTypes: QuickTypes;
  private readonly queue = new Queue<Waiting>();
  private prepared = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly state: () => State,
  ) {
    this.quickTypes = new QuickTypes(runtime);
  }

  join(work: ApprovedBuild, intent: Intent | undefined, hasToWait: boolean): Turn {
    const waiting: Waiting = { work, intent, hasLeft: false };
    if (hasToWait && !work.isFinal && !work.goal.provision) {
      this.queue.enqueue(waiting);
      this.advance();
    }
    return { take: (slot) => this.take(waiting, slot), leave: () => this.leave(waiting) };
  }

  private take(waiting: Waiting, slot: Slot): ReturnType<Turn["take"]> {
    const { work, early } = waiting;
    this.leave(waiting);
    const finish = this.quickTypes.time(work.change.address.type);
    const release = (): void => {
      finish();
      slot.release();
    };
    const finalPlan = async (): Promise<FinalPlan> => {
      const plan = early && (await early.plan);
      return plan && performance.now() - early.at < FRESH_MS ? plan : this.plan(work);
    };
    return { slot: { ...slot, release }, finalPlan };
  }

  private leave(waiting: Waiting): void {
    if (waiting.hasLeft) return;
    waiting.hasLeft = true;
    if (waiting.early) {
      clearTimeout(waiting.early.expiry);
      this.prepared--;
    }
    this.advance();
  }

  /** Prepares the next in line, as far as they are quick. It costs less for many at a time than for one after each call. */
  private advance(): void {
    const { parallelism } = this.runtime;
    if (this.prepared > parallelism * REFILL_AT) return;
    const most = parallelism * QUICK_PER_SLOT;
    for (let next = this.queue.peek(); next && this.prepared < most; next = this.queue.peek()) {
      if (!next.hasLeft && (this.runtime.signal.aborted || !this.quickTypes.has(next.work.change.address.type))) return;
      this.queue.dequeue();
      if (!next.hasLeft) this.prepare(next);
    }
  }

  /** A failure is believed only if it comes again in the slot. */
  private prepare(waiting: Waiting): void {
    const { work, intent } = waiting;
    this.prepared++;
    intent?.record().catch(ignoreFailure);
    // After a crash, an intent names its change as one that may have been made.
    const expiry = setTimeout(() => intent?.withdraw(), FRESH_MS);
    waiting.early = { at: performance.now(), plan: this.plan(work).catch(() => undefined), expiry };
  }

  private plan(work: ApprovedBuild): Promise<FinalPlan> {
    return planAgain(work, priorOf(work, this.state()));
  }
}

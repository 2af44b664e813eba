import pLimit, { type LimitFunction } from "p-limit";
import type { State } from "../../state/state.ts";
import type { Runtime } from "../runtime.ts";
import { type ApprovedBuild, type FinalPlan, planAgain, priorOf } from "./final-plan.ts";
import type { Slot } from "./write-ahead.ts";

/** A change that takes less, its final plan included, has waited for no remote API. */
const QUICK_MS = 25;
/** A final plan that has waited longer for its slot is made again. */
const FRESH_MS = 500;

interface EarlyPlan {
  readonly plan: FinalPlan;
  readonly madeAt: number;
}

/**
 * Makes the final plans of quick changes while they wait for a slot, since providers would otherwise sit idle between
 * one call and the next. Any other change is planned in its slot, so that no API sees more calls at once.
 */
export class PlanAhead {
  private readonly quickTypes = new Set<string>();
  private readonly limit: LimitFunction;

  constructor(private readonly runtime: Runtime) {
    this.limit = pLimit(runtime.parallelism);
  }

  /** Gives what a build calls, once it has a slot, to get its final plan. */
  begin(work: ApprovedBuild, state: State, hasToWait: boolean): () => Promise<FinalPlan> {
    const plan = (): Promise<FinalPlan> => planAgain(work, priorOf(work, state));
    const isWorthwhile = hasToWait && !work.isFinal && this.quickTypes.has(work.change.address.type);
    if (!isWorthwhile || this.runtime.isParallelismGiven) return plan;
    const planning = this.limit(() => this.attempt(plan));
    return async () => {
      const early = await planning;
      return early && performance.now() - early.madeAt < FRESH_MS ? early.plan : plan();
    };
  }

  /** The same slot, which notes how long the build holds it. */
  timing({ change }: ApprovedBuild, slot: Slot): Slot {
    const start = performance.now();
    const release = (): void => {
      if (performance.now() - start < QUICK_MS) this.quickTypes.add(change.address.type);
      else this.quickTypes.delete(change.address.type);
      slot.release();
    };
    return { ...slot, release };
  }

  /** A failure is believed only if it comes again in the slot. */
  private async attempt(plan: () => Promise<FinalPlan>): Promise<EarlyPlan | undefined> {
    if (this.runtime.signal.aborted) return undefined;
    const madeAt = performance.now();
    return plan().then(
      (made) => ({ plan: made, madeAt }),
      () => undefined,
    );
  }
}

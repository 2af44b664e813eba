import { checkLimit, LIMITS } from "../../../diagnostics/limits.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { BLOCKED } from "../../../engine/failures.ts";

/** Counts the instances of a whole configuration, since repetition multiplies through modules. */
export class InstanceBudget {
  private spent = 0;

  spend(instances: number, range: Range): void {
    this.spent += instances;
    checkLimit(LIMITS.instances, this.spent, range);
  }

  /** Whether the limit is near enough that counting what is left should come before more work is begun. */
  get isAtRisk(): boolean {
    return this.spent > LIMITS.instances.max / 10;
  }

  /** Once the limit is passed the run has failed, and what is under way must not go on to fill the memory. */
  stopIfOverspent(): void {
    if (this.spent > LIMITS.instances.max) throw BLOCKED;
  }
}

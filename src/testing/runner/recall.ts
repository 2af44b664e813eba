import { formatInstance } from "../../addresses/resource.ts";
import { unchanged } from "../../engine/outcome.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { Goal, Outcome } from "../../engine/source.ts";
import { StateHost } from "../../engine/state-host.ts";
import type { Value } from "../../values/value.ts";
import type { TestProduct } from "../results.ts";

/** Answers with what a run has planned or applied, also for an object whose postcondition then failed. */
export class RecallingHost extends StateHost {
  private readonly planned: ReadonlyMap<string, Value>;

  constructor(runtime: Runtime, { plan, state }: Pick<TestProduct, "plan" | "state">) {
    super(runtime, state ?? plan.priorState);
    const pending = state ? [] : plan.changes.filter(({ after }) => after.kind !== "null");
    this.planned = new Map(pending.map(({ address, after }) => [formatInstance(address), after]));
  }

  protected override async answer(goal: Goal): Promise<Outcome> {
    const planned = this.planned.get(formatInstance(goal.address));
    return planned ? unchanged(planned) : super.answer(goal);
  }
}

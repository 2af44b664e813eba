import { ignoreFailure } from "../diagnostics/causes.ts";
import type { State } from "../state/state.ts";
import { BaseHost } from "./base-host.ts";
import { InstanceIndex } from "./instance-index.ts";
import { storedOutcome } from "./outcome.ts";
import type { Purpose } from "./purpose.ts";
import type { Runtime } from "./runtime.ts";
import { EVERYTHING } from "./selection.ts";
import type { Goal, Outcome, OutputGoal, Source } from "./source.ts";

/** Answers from state alone, for looking at values without planning. */
export class StateHost extends BaseHost {
  /** Those that have been answered. */
  readonly goals: Goal[] = [];
  override readonly instances: InstanceIndex;

  constructor(
    runtime: Runtime,
    private readonly stored: State,
    purpose: Purpose = "evaluate",
  ) {
    super(runtime, { purpose, selection: EVERYTHING });
    this.instances = InstanceIndex.of(stored);
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    this.goals.push(goal);
    return storedOutcome(this.stored.get({ address: goal.address }), await this.resourceSchema(goal, goal));
  }
}

/** The root outputs as the state alone makes them. Those that fail are left out, for the next plan to report. */
export async function outputsFromState(
  runtime: Runtime,
  source: Source,
  state: State,
  purpose?: Purpose,
): Promise<ReadonlyMap<string, OutputGoal>> {
  const host = new StateHost({ ...runtime, report: () => undefined }, state, purpose);
  return (await source.outputs?.(host).catch(ignoreFailure)) ?? new Map();
}

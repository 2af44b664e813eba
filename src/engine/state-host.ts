import { ignoreFailure } from "../diagnostics/causes.ts";
import type { State } from "../state/state.ts";
import { BaseHost } from "./base-host.ts";
import { InstanceIndex } from "./instance-index.ts";
import type { PlanMode } from "./plan.ts";
import type { Runtime } from "./runtime.ts";
import { EVERYTHING } from "./selection.ts";
import type { Goal, Outcome, OutputGoal, Source } from "./source.ts";
import { storedOutcome } from "./stored-outcome.ts";

/** Answers from state alone, for looking at values without planning. */
export class StateHost extends BaseHost {
  /** Those that have been answered. */
  readonly goals: Goal[] = [];
  override readonly instances: InstanceIndex;

  constructor(
    runtime: Runtime,
    private readonly stored: State,
    mode: PlanMode = "normal",
  ) {
    super(runtime, { phase: "evaluate", mode, selection: EVERYTHING });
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
  mode?: PlanMode,
): Promise<ReadonlyMap<string, OutputGoal>> {
  const host = new StateHost({ ...runtime, report: () => undefined }, state, mode);
  return (await source.outputs?.(host).catch(ignoreFailure)) ?? new Map();
}

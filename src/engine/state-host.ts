import type { State } from "../state/state.ts";
import { BaseHost } from "./base-host.ts";
import type { Runtime } from "./runtime.ts";
import { EVERYTHING } from "./selection.ts";
import type { Goal, Outcome } from "./source.ts";
import { storedOutcome } from "./stored-outcome.ts";

/** Answers from state alone, for looking at values without planning. */
export class StateHost extends BaseHost {
  /** Those that have been answered. */
  readonly goals: Goal[] = [];
  readonly #state: State;

  constructor(runtime: Runtime, state: State) {
    super(runtime, { phase: "evaluate", mode: "normal", selection: EVERYTHING });
    this.#state = state;
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    this.goals.push(goal);
    return storedOutcome(this.#state.get({ address: goal.address }), await this.resourceSchema(goal, goal));
  }
}

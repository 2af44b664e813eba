import { formatConfigResource, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { State } from "../../state/state.ts";
import { type Runtime, silenced } from "../runtime.ts";
import type { Goal, RunResult, Source } from "../source.ts";
import { StateHost } from "../state-host.ts";

/**
 * What a source declares now, for a destroy, whose own run evaluates too little to tell. The source is answered from
 * state alone, and whatever fails is left out: a broken part of a configuration must not keep objects alive.
 */
export class Survey {
  private readonly goals: ReadonlyMap<string, Goal>;
  /** By resource. State knows a resource by its old name until a rename has been applied. */
  private readonly formerNames: ReadonlyMap<string, readonly string[]>;

  private constructor(
    goals: readonly Goal[],
    readonly moves: RunResult["moves"],
  ) {
    this.goals = new Map(goals.map((goal) => [formatInstance(goal.address), goal]));
    this.formerNames = new Map(
      goals.map(({ address, previous = [] }) => [formatConfigResource(address), previous.map(formatConfigResource)]),
    );
  }

  static async of(runtime: Runtime, source: Source, state: State): Promise<Survey> {
    const host = new StateHost(silenced(runtime), state, "survey");
    const { moves } = await source.run(host).finished;
    return new Survey(host.goals, moves);
  }

  instances(): InstanceAddress[] {
    return [...this.goals.values()].map(({ address }) => address);
  }

  /** Undefined unless the instance was declared. */
  dependenciesOf(address: InstanceAddress): readonly string[] | undefined {
    const goal = this.goals.get(formatInstance(address));
    return goal?.dependencies.flatMap((name) => [name, ...(this.formerNames.get(name) ?? [])]);
  }
}

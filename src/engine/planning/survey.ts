import { formatConfigResource, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { State } from "../../state/state.ts";
import { groupBy } from "../../support/groups.ts";
import { type Runtime, silenced } from "../runtime.ts";
import type { Goal, RunResult, Source } from "../source.ts";
import { StateHost } from "../state-host.ts";

/**
 * What a source declares now, for a destroy, whose own run evaluates too little to tell. The source is answered from
 * state alone, and whatever fails is left out: a broken part of a configuration must not keep objects alive.
 */
export class Survey {
  private readonly byInstance: ReadonlyMap<string, Goal>;
  private readonly byResource: ReadonlyMap<string, readonly Goal[]>;

  private constructor(
    goals: readonly Goal[],
    readonly moves: RunResult["moves"],
  ) {
    this.byInstance = new Map(goals.map((goal) => [formatInstance(goal.address), goal]));
    this.byResource = groupBy(goals, ({ address }) => formatConfigResource(address));
  }

  static async of(runtime: Runtime, source: Source, state: State): Promise<Survey> {
    const host = new StateHost(silenced(runtime), state, "survey");
    const { moves } = await source.run(host).finished;
    return new Survey(host.goals, moves);
  }

  instances(): InstanceAddress[] {
    return [...this.byInstance.values()].map(({ address }) => address);
  }

  /** An instance that is gone goes by the others of its resource. Undefined if there are none. */
  dependenciesOf(address: InstanceAddress): readonly string[] | undefined {
    const own = this.byInstance.get(formatInstance(address));
    const goals = own ? [own] : this.byResource.get(formatConfigResource(address));
    if (!goals) return undefined;
    const names = new Set(goals.flatMap(({ dependencies }) => dependencies));
    return [...names].flatMap((name) => [name, ...this.formerNames(name)]);
  }

  /** State knows a resource by its old name until a rename that only a goal tells of has been applied. */
  private formerNames(resource: string): string[] {
    return this.byResource.get(resource)?.[0]?.previous?.map(formatConfigResource) ?? [];
  }
}

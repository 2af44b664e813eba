// The plan of an open-ended source lists a deletion for whatever hides behind an unknown value. Before such a deletion
// may go ahead of a create, the source is run once more with nothing unknown, and must still not declare the object.

import { formatInstance } from "../../addresses/resource.ts";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { State, StateObject } from "../../state/state.ts";
import type { Value } from "../../values/value.ts";
import { BaseHost } from "../base-host.ts";
import { storedOutcome } from "../outcome.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { leftOut, stillUsed } from "../planning/in-use.ts";
import { type Runtime, silenced } from "../runtime.ts";
import { admits, EVERYTHING } from "../selection.ts";
import type { Goal, Outcome, Source } from "../source.ts";
import { fits } from "../suggested-moves/likeness.ts";
import { expectedValues, onlyArguments, predecessorsOf } from "./expected-values.ts";

/**
 * The predecessors of creates that the source has really lost, and that nothing which stays uses. No other orphan can
 * be a new object under its old name, so deleting one early would be a risk without a gain.
 */
export async function orphansToGoFirst(runtime: Runtime, source: Source, plan: Plan): Promise<StateObject[]> {
  const { changes, priorState } = plan;
  const predecessors = predecessorsOf(plan);
  const values = predecessors.size > 0 ? expectedValues(changes, predecessors) : undefined;
  if (!values) return [];

  const host = new RehearsalHost(silenced(runtime), plan, values);
  const run = source.run(host);
  await run.finished;
  const isDeclared = ({ address }: ResourceChange): boolean => host.declared.has(formatInstance(address));
  // A predecessor that is still there was none, and has lent the wrong values.
  if (host.failures.any || [...predecessors.values()].some(isDeclared)) return [];
  const gone: StateObject[] = [];
  for (const change of predecessors.values()) {
    const object = priorState.get(change);
    if (!object) continue;
    const removal = await run.removal(object).catch(ignoreFailure);
    if (removal?.mayGoFirst && !removal.forget) gone.push(object);
  }
  const used = new Set(stillUsed(gone, leftOut(priorState, gone), EVERYTHING));
  return gone.filter((object) => !used.has(object));
}

/** Fails as soon as it would have to answer with an unknown. */
class RehearsalHost extends BaseHost {
  readonly declared = new Set<string>();

  constructor(
    runtime: Runtime,
    private readonly plan: Plan,
    private readonly values: ReadonlyMap<string, Value>,
  ) {
    super(runtime, { purpose: "survey", selection: plan.selection, timestamp: plan.timestamp });
  }

  override get state(): State {
    return this.plan.priorState;
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    const name = formatInstance(goal.address);
    this.declared.add(name);
    return { status: "skipped", value: this.values.get(name) ?? (await this.unplanned(goal)) };
  }

  /** What the plan has not seen, or has left out, is known only if it exists and stays as it is. */
  private async unplanned(goal: Goal): Promise<Value> {
    const schema = await this.resourceSchema(goal, goal);
    const { value } = storedOutcome(this.state.get({ address: goal.address }), schema);
    const isKept = !admits(this.selection, goal.address) || fits(onlyArguments(await goal.config(), schema), value);
    if (isKept && !value.hasUnknown) return value;
    return fail("Value not known", `Only the apply can tell what ${formatInstance(goal.address)} will be.`);
  }
}

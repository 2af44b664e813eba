import type { RemoteObject } from "../../providers/provider.ts";
import type { State } from "../../state/state.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";
import type { ObjectClient } from "../object-client.ts";
import { type Breach, objectContradictions } from "../objects/consistency.ts";
import { diff, sameSensitivity } from "../objects/diff.ts";
import type { ResourceChange } from "../plan.ts";
import type { Goal } from "../source.ts";

/** A create or an update of the plan, with its final configuration. */
export interface ApprovedBuild {
  readonly client: ObjectClient;
  readonly change: ResourceChange;
  readonly goal: Goal;
  readonly config: Value;
  /** The change was planned just now, from the final configuration. */
  readonly isFinal?: boolean;
}

export interface FinalPlan {
  readonly planned: RemoteObject;
  readonly needsProvider: boolean;
}

export function priorOf({ client, change }: ApprovedBuild, state: State): RemoteObject {
  if (change.action !== "update") return client.absent;
  const stored = state.get(client.id);
  return { value: change.before, private: stored?.private, identity: stored?.identity };
}

/** Plans once more, now that the configuration is known, and holds the result to the plan that was approved. */
export async function planAgain(work: ApprovedBuild, prior: RemoteObject): Promise<FinalPlan> {
  const { client, change, goal, config } = work;
  if (config.hasUnknown) {
    client.fail(
      "Configuration contains unknown value",
      `Part of the configuration of ${client.name} is still unknown.`,
    );
  }
  if (work.isFinal) {
    const planned = { value: change.after, private: change.private, identity: change.identity };
    // Even where only marks differ, since a secret may have a copy in the private data.
    return { planned, needsProvider: true };
  }
  const { verdict, planned } = await diff(client, { prior, config, ignored: goal, forceReplace: false });
  const breaches: Breach[] = [...objectContradictions(client.schema.block, change.after, planned.value)];
  if (verdict === "replace") breaches.push({ path: [], problem: "was to be updated, but would now be replaced" });
  if (breaches.length > 0)
    client.fail("Provider produced inconsistent final plan", describeDeviation(client, breaches));
  const onlyMarksDiffer = identical(prior.value, planned.value) && !sameSensitivity(prior.value, planned.value);
  return { planned, needsProvider: verdict !== "no-op" && !onlyMarksDiffer };
}

export function describeDeviation(client: ObjectClient, breaches: readonly Breach[]): string {
  return (
    `The change to ${client.name} is no longer the one that was planned, and was not made:\n` +
    breaches.map((breach) => `  ${client.describe(breach)}\n`).join("") +
    "\nEither something that the configuration reads has changed since, or the provider is at fault. Plan again."
  );
}

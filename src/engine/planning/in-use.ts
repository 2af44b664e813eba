// Which objects use which, going by the dependencies that state records.

import { formatObjectId, type ObjectId, type State, type StateObject } from "../../state/state.ts";
import { reachable } from "../../support/cycles.ts";
import { addToGroup } from "../../support/groups.ts";
import { keysOfDependencies, keysOfInstance } from "../ordering/dependency-keys.ts";
import { isComplete, type Plan, type ResourceChange, type Selection } from "../plan.ts";
import { contains } from "../selection.ts";

export type KeysOf = (object: StateObject) => readonly string[];

export const ownKeys: KeysOf = ({ address }) => keysOfInstance(address);
export const recordedKeys: KeysOf = ({ address, dependencies }) => keysOfDependencies(address, dependencies);

/** Goes from each object to the keys that it `offers`, and from those to the objects that `answer` to them. */
export function spread(
  starts: readonly StateObject[],
  offers: KeysOf,
  objects: readonly StateObject[],
  answers: KeysOf,
): ReadonlySet<StateObject | string> {
  const byKey = new Map<string, StateObject[]>();
  for (const object of objects) {
    for (const key of answers(object)) {
      addToGroup(byKey, key, object);
    }
  }
  return reachable<StateObject | string>(starts, (node) =>
    typeof node === "string" ? (byKey.get(node) ?? []) : offers(node),
  );
}

/** The managed objects that a plan neither lists nor has found gone. */
export function leftOut(priorState: State, listed: readonly ObjectId[]): StateObject[] {
  const names = new Set(listed.map(formatObjectId));
  return priorState
    .objects()
    .filter((object) => object.address.mode === "managed" && !names.has(formatObjectId(object)));
}

/** Of the objects that a partial run would delete, those that have to stay for others. A target is deleted as asked. */
export function stillUsed(
  doomed: readonly StateObject[],
  staying: readonly StateObject[],
  { targets }: Selection,
): StateObject[] {
  const unnamed = doomed.filter(
    ({ address }) => address.mode === "managed" && !targets.some((target) => contains(target, address)),
  );
  if (unnamed.length === 0) return [];
  const used = spread(staying, recordedKeys, unnamed, ownKeys);
  return unnamed.filter((object) => used.has(object));
}

/** The create-first replacements whose old object stays, deposed, for what a partial plan leaves out. */
export function keepingOldObject(
  plan: Pick<Plan, "changes" | "priorState" | "selection" | "deferred">,
): Set<ResourceChange> {
  const { changes, priorState, selection } = plan;
  const replaced = isComplete(plan) ? [] : changes.filter(({ action }) => action === "create-then-delete");
  if (replaced.length === 0) return new Set();
  const old = replaced.flatMap((change) => priorState.get(change) ?? []);
  const kept = new Set(stillUsed(old, leftOut(priorState, changes), selection).map(formatObjectId));
  return new Set(replaced.filter((change) => kept.has(formatObjectId(change))));
}

/** Those of the objects that state records as using any of the others. */
export function usersOf(used: readonly ObjectId[], objects: readonly StateObject[]): StateObject[] {
  const keys = new Set(used.flatMap(({ address }) => keysOfInstance(address)));
  return objects.filter((object) => recordedKeys(object).some((key) => keys.has(key)));
}

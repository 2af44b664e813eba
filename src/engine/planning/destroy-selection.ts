import { formatConfigResource, type InstanceAddress } from "../../addresses/resource.ts";
import type { State, StateObject } from "../../state/state.ts";
import { keysOfDependencies } from "../ordering/dependency-keys.ts";
import type { Selection } from "../plan.ts";
import { admits } from "../selection.ts";
import type { Draft } from "./draft.ts";
import { type KeysOf, ownKeys, spread } from "./in-use.ts";

/** The resources that the source now puts behind an instance. Undefined if it does not say. */
export type DependenciesOf = (address: InstanceAddress) => Promise<readonly string[] | undefined>;

/** What a destroy takes before any dependents. An excluded managed object keeps what state or the source puts behind it. */
export async function selectedForDestroy(
  state: State,
  selection: Selection,
  dependenciesOf: DependenciesOf,
): Promise<StateObject[]> {
  const objects = state.objects();
  const managed = objects.filter(({ address }) => address.mode === "managed");
  if (selection.excludes.length === 0) return managed.filter(({ address }) => admits(selection, address));
  const needed = await dependencyKeys(objects, async ({ address, dependencies }) => [
    ...dependencies,
    ...((await dependenciesOf(address)) ?? []),
  ]);
  const excluded = managed.filter(({ address }) => !admits(selection, address));
  const kept = spread(excluded, needed, objects, ownKeys);
  return managed.filter((object) => !kept.has(object));
}

/**
 * What the targets take along, once they have been refreshed: one that is gone already takes nothing. State must record
 * the dependency, and the source must not have dropped it. As under the peers, a deposed object goes only if it is named.
 */
export async function dependentsOfTargets(
  { storedState, priorState }: Draft,
  selection: Selection,
  dependenciesOf: DependenciesOf,
): Promise<StateObject[]> {
  if (selection.targets.length === 0) return [];
  const objects = storedState.objects();
  const needed = await dependencyKeys(objects, async ({ address, dependencies }) => {
    const declared = new Set((await dependenciesOf(address)) ?? dependencies);
    return dependencies.filter((name) => declared.has(name));
  });
  const isNamed = ({ address }: StateObject): boolean => admits(selection, address);
  const existing = objects.filter((object) => object.address.mode === "data" || priorState.get(object));
  const taken = spread(existing.filter(isNamed), ownKeys, existing, needed);
  return existing.filter(
    (object) =>
      taken.has(object) && !isNamed(object) && object.address.mode === "managed" && object.deposed === undefined,
  );
}

async function dependencyKeys(
  objects: readonly StateObject[],
  dependenciesOf: (object: StateObject) => Promise<readonly string[]>,
): Promise<KeysOf> {
  const keys = new Map<StateObject, readonly string[]>();
  for (const object of objects) keys.set(object, keysOfDependencies(object.address, await dependenciesOf(object)));
  return (object) => keys.get(object) ?? [];
}

/** Whether a target covers a data source on which an object outside the targets depends. */
export function targetsUsedData(state: State, selection: Selection): boolean {
  if (selection.targets.length === 0) return false;
  const objects = state.objects();
  const data = objects.filter(({ address }) => address.mode === "data" && admits(selection, address));
  const names = new Set(data.map(({ address }) => formatConfigResource(address)));
  return objects.some(
    ({ address, dependencies }) => !admits(selection, address) && dependencies.some((name) => names.has(name)),
  );
}

import type { InstanceAddress } from "../../addresses/resource.ts";
import { formatConfigResource } from "../../addresses/resource.ts";
import type { State, StateObject } from "../../state/state.ts";
import { keysOfDependencies } from "../ordering/dependency-keys.ts";
import type { Selection } from "../plan.ts";
import { admits, isPartial } from "../selection.ts";
import type { KeysOf } from "./in-use.ts";
import { ownKeys, spread } from "./in-use.ts";

/** The resources that the source now puts behind an instance. Undefined if it does not say. */
export type DependenciesOf = (address: InstanceAddress) => Promise<readonly string[] | undefined>;

/** A target takes along what depends on it, and an excluded managed object keeps what it depends on. */
export async function selectedForDestroy(
  state: State,
  selection: Selection,
  dependenciesOf: DependenciesOf,
): Promise<StateObject[]> {
  const objects = state.objects();
  const managed = objects.filter(({ address }) => address.mode === "managed");
  if (!isPartial(selection)) return managed;
  const isTargeted = selection.targets.length > 0;
  const keys = new Map<StateObject, readonly string[]>();
  for (const object of objects) {
    const dependencies = (isTargeted ? certainDependencies : possibleDependencies)(
      object,
      await dependenciesOf(object.address),
    );
    keys.set(object, keysOfDependencies(object.address, dependencies));
  }
  const needed: KeysOf = (object) => keys.get(object) ?? [];

  if (isTargeted) {
    const named = objects.filter(({ address }) => admits(selection, address));
    const taken = spread(named, ownKeys, objects, needed);
    // As under the peers, a deposed object goes only if a target names it.
    return managed.filter((object) =>
      object.deposed === undefined ? taken.has(object) : admits(selection, object.address),
    );
  }
  const excluded = managed.filter(({ address }) => !admits(selection, address));
  const kept = spread(excluded, needed, objects, ownKeys);
  return managed.filter((object) => !kept.has(object));
}

/** To destroy an object for a dependency, state must record that, and the source must not have dropped it. */
function certainDependencies({ dependencies }: StateObject, declared = dependencies): readonly string[] {
  const current = new Set(declared);
  return dependencies.filter((name) => current.has(name));
}

/** To keep one, either is enough. */
function possibleDependencies({ dependencies }: StateObject, declared: readonly string[] = []): readonly string[] {
  return [...dependencies, ...declared];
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

import type { State, StateObject } from "../../state/state.ts";
import { reachable } from "../../support/cycles.ts";
import { keysOfDependencies, keysOfInstance } from "../ordering/dependency-keys.ts";
import type { Selection } from "../plan.ts";
import { admits, isPartial } from "../selection.ts";
import type { Run } from "../source.ts";

type KeysOf = (object: StateObject) => readonly string[];

/** A target takes along what depends on it, and an excluded managed object keeps what it depends on. */
export async function selectedForDestroy(state: State, selection: Selection, run: Run): Promise<StateObject[]> {
  const objects = state.objects();
  const managed = objects.filter(({ address }) => address.mode === "managed");
  if (!isPartial(selection)) return managed;
  const own: KeysOf = ({ address }) => keysOfInstance(address);

  if (selection.targets.length > 0) {
    const recorded: KeysOf = ({ address, dependencies }) => keysOfDependencies(address, dependencies);
    const named = objects.filter(({ address }) => admits(selection, address));
    const taken = spread(named, own, objects, recorded);
    return managed.filter((object) => taken.has(object));
  }

  // A dependency that has not been applied yet is reason enough to keep an object, though not to destroy one.
  const declared = new Map<StateObject, readonly string[] | undefined>();
  for (const object of objects) declared.set(object, await run.dependenciesOf(object.address));
  const needed: KeysOf = (object) =>
    keysOfDependencies(object.address, [...object.dependencies, ...(declared.get(object) ?? [])]);
  const excluded = managed.filter(({ address }) => !admits(selection, address));
  const kept = spread(excluded, needed, objects, own);
  return managed.filter((object) => !kept.has(object));
}

/** Goes from each object to the keys that it `offers`, and from those to the objects that `answer` to them. */
function spread(
  starts: readonly StateObject[],
  offers: KeysOf,
  objects: readonly StateObject[],
  answers: KeysOf,
): ReadonlySet<StateObject | string> {
  const byKey = new Map<string, StateObject[]>();
  for (const object of objects) {
    for (const key of answers(object)) {
      const answering = byKey.get(key) ?? [];
      answering.push(object);
      byKey.set(key, answering);
    }
  }
  return reachable<StateObject | string>(starts, (node) =>
    typeof node === "string" ? (byKey.get(node) ?? []) : offers(node),
  );
}

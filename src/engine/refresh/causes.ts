// What the changes of a plan rest on.
import { formatObjectId, type State, type StateObject } from "../../state/state.ts";
import { actionSteps } from "../actions.ts";
import { keysOfDependencies, keysOfInstance } from "../ordering/dependency-keys.ts";
import type { ResourceChange } from "../plan.ts";
import type { Run } from "../source.ts";

/** The stored managed objects that would change, and those that they depend on or used to. */
export async function objectsBehind(
  changes: readonly ResourceChange[],
  stored: State,
  run: Run,
): Promise<StateObject[]> {
  const changed = new Set<string>();
  const keys = new Set<string>();
  const seen = new Set<readonly string[]>();
  for (const change of changes) {
    const { address, action } = change;
    if (action === "open" || actionSteps(action).length === 0) continue;
    changed.add(formatObjectId(change));
    const declared = change.after.kind === "null" ? await run.dependenciesOf?.(address) : change.dependencies;
    for (const list of [declared, change.providerDependencies, stored.get(change)?.dependencies]) {
      // Outside modules, a list means the same for all the instances that share it.
      if (!list || seen.has(list)) continue;
      if (address.module.length === 0) seen.add(list);
      for (const key of keysOfDependencies(address, list)) keys.add(key);
    }
  }
  const isBehind = (object: StateObject): boolean =>
    changed.has(formatObjectId(object)) || keysOfInstance(object.address).some((key) => keys.has(key));
  return stored.objects().filter((object) => object.address.mode === "managed" && isBehind(object));
}

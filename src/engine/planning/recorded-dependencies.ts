import { formatConfigResource } from "../../addresses/resource.ts";
import type { ObjectId, State } from "../../state/state.ts";
import { cached } from "../../support/memoize.ts";
import { compareStrings } from "../../values/order.ts";

export interface DeclaredDependencies {
  readonly id: ObjectId;
  readonly dependencies: readonly string[];
  /** The object is as its source wants it, so it no longer uses what it used before. */
  readonly isSettled: boolean;
}

/**
 * Brings the dependencies in the prior state up to date. One that is the reverse of what an unsettled object records
 * is left for the apply to add, since a failure could otherwise leave both, and with them no order to delete in.
 */
export function recordDependencies(priorState: State, declaredDependencies: readonly DeclaredDependencies[]): void {
  if (declaredDependencies.length === 0) return;
  const declaring = new Set(declaredDependencies.map(({ id }) => formatConfigResource(id.address)));
  const settled = new Set(
    declaredDependencies.filter(({ isSettled }) => isSettled).map(({ id }) => priorState.get(id)),
  );
  const users = new Map<string, Set<string>>();
  for (const object of priorState.objects().filter((each) => !settled.has(each))) {
    const user = formatConfigResource(object.address);
    for (const used of object.dependencies) {
      if (declaring.has(used)) cached(users, used, () => new Set()).add(user);
    }
  }

  for (const { id, dependencies, isSettled } of declaredDependencies) {
    const object = priorState.get(id);
    if (!object) continue;
    const reversed = users.get(formatConfigResource(id.address));
    const safe = reversed ? dependencies.filter((name) => !reversed.has(name)) : dependencies;
    const all = isSettled ? safe : [...new Set([...object.dependencies, ...safe])].sort(compareStrings);
    priorState.put({ ...object, dependencies: all });
  }
}

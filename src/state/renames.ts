import { formatConfigResource, formatInstance, type InstanceAddress } from "../addresses/resource.ts";
import { compareStrings } from "../values/order.ts";
import type { State, StateObject } from "./state.ts";

export interface Rename {
  readonly from: InstanceAddress;
  readonly to: InstanceAddress;
}

/**
 * Gives what makes an object's recorded dependencies follow instances that move out of their places in `before`.
 * Dependencies name resources, so one of which only some instances move is depended on under both names.
 */
export function dependencyRenamer(before: State, renames: readonly Rename[]): (object: StateObject) => StateObject {
  const destinations = new Map(renames.map(({ from, to }) => [formatInstance(from), to]));
  const successors = new Map(renames.map(({ from }) => [formatConfigResource(from), new Set<string>()]));
  for (const { address } of before.objects()) {
    const destination = destinations.get(formatInstance(address)) ?? address;
    successors.get(formatConfigResource(address))?.add(formatConfigResource(destination));
  }
  return (object) => {
    if (!object.dependencies.some((name) => successors.has(name))) return object;
    const names = new Set(object.dependencies.flatMap((name) => [...(successors.get(name) ?? [name])]));
    names.delete(formatConfigResource(object.address));
    return { ...object, dependencies: [...names].sort(compareStrings) };
  };
}

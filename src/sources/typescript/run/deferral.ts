import { deferredModuleName, withoutDeferredModules } from "../../../engine/deferral/deferrals.ts";
import type { Host } from "../../../engine/source.ts";
import { type Dependencies, type Invocation, joinDependencies } from "../../tree/module.ts";

/**
 * Leaves a program, or the remainder of it, for a later round. Gives what its outputs then depend on, or undefined if
 * the run does not allow that.
 */
export function deferModule(
  { deferrals }: Host,
  { path, node }: Invocation,
  dependencies: Dependencies,
  unknown: string,
  isRemainder: boolean,
): Dependencies | undefined {
  const resources = withoutDeferredModules(dependencies);
  const waitsFor = resources.length > 0 ? `${unknown}, which comes from ${resources.join(", ")}` : unknown;
  if (!deferrals.defer({ address: { module: path }, reason: "instance_count_unknown", waitsFor, isRemainder }))
    return undefined;
  return joinDependencies([dependencies, [deferredModuleName(node.path)]]);
}

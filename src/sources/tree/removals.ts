// What the tree makes of an object that no module has registered.

import { formatProvider, type ProviderAddress } from "../../addresses/provider.ts";
import type { InstanceKey } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { type Diagnostic, fail, warning } from "../../diagnostics/diagnostic.ts";
import type { Reason } from "../../engine/plan.ts";
import type { Host, ProviderGoal } from "../../engine/source.ts";
import { formatObjectId } from "../../state/state.ts";
import type { ModuleRun, RecordedObject, RemovalTarget } from "./module.ts";
import { departedProvider } from "./providers.ts";
import { type KeyShape, shapeOfKey } from "./shape.ts";

/** Why an instance is unwanted although its resource is still declared. */
export function deletionReason(key: InstanceKey, shape: KeyShape, canBeDisabled = false): Reason {
  if (shapeOfKey(key) !== shape) return "delete_because_wrong_repetition";
  if (shape === "single") return canBeDisabled ? "delete_because_enabled_false" : "delete_because_wrong_repetition";
  return shape === "count" ? "delete_because_count_index" : "delete_because_each_key";
}

/** Whether a removal in the module, or below it, needs more from its module than a provider. */
export function shapesRemovals({ module, children }: ModuleNode): boolean {
  const provisioners = [...module.resources.values(), ...module.removed].flatMap((holder) => holder.provisioners);
  const isOwn = module.providerMetas.size > 0 || provisioners.some(({ when }) => when === "destroy");
  return isOwn || [...children.values()].some(shapesRemovals);
}

/**
 * Whether an apply has to run a called program to remove an object within it. Otherwise it does not, since the
 * program's inputs may be waiting for the removal.
 */
export function isNeededToRemove(program: ModuleNode, { address, provider }: RemovalTarget): boolean {
  const isBelow = address.module.length > program.path.length;
  return (isBelow && shapesRemovals(program)) || (provider !== undefined && holdsProvider(program, provider));
}

export function holdsProvider({ path }: ModuleNode, { module }: ProviderAddress): boolean {
  return path.every((name, depth) => name === module[depth]);
}

/** The configuration that is still written has the last word, since the state may not keep its values. */
export async function recordedProviderOf(
  host: Host,
  root: ModuleRun,
  object: RecordedObject,
): Promise<ProviderGoal | undefined> {
  const find = (provider: ProviderAddress): Promise<ProviderGoal | undefined> =>
    root.providerOf({ ...object, provider });
  const { provider } = object;
  const found = (await find(provider)) ?? (await departedProvider(host, provider, find));
  const isDefault = provider.alias === undefined && provider.key === undefined && provider.module.length === 0;
  return found ?? (isDefault ? root.defaultProvider(object) : undefined);
}

export function forgettingWarning(object: RemovalTarget): Diagnostic {
  const detail = `${formatObjectId(object)} will no longer be managed, and will go on existing. To manage it again, import it.`;
  return warning("Resource going to be removed from the state", detail);
}

export function refuseLostProvider(object: RemovalTarget, summary = "Provider configuration not present"): never {
  const name = formatObjectId(object);
  if (!object.provider) fail("Resource not in the configuration", `${name} needs a resource block that declares it.`);
  return fail(
    summary,
    `${name} was made with ${formatProvider(object.provider)}, which the configuration no longer has. ` +
      "Put that back until the object has been destroyed.",
  );
}

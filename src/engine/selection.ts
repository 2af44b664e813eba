import { isPattern, matchesKey, matchesName } from "../addresses/pattern.ts";
import { formatInstance, type InstanceAddress, type InstanceKey, type ResourceAddress } from "../addresses/resource.ts";
import { type Target, targetOfInstance } from "../addresses/target.ts";
import type { Selection } from "./plan.ts";

export const EVERYTHING: Selection = { targets: [], excludes: [] };

export function isPartial(selection: Selection): boolean {
  return selection.targets.length > 0 || selection.excludes.length > 0;
}

/** Whether the target names the resource or a module around it, in any instance. */
export function touches(target: Target, address: ResourceAddress): boolean {
  if (!target.module.every((step, index) => matchesName(step.name, address.module[index]?.name))) return false;
  const { resource } = target;
  if (!resource) return true;
  const sameResource =
    resource.mode === address.mode &&
    matchesName(resource.type, address.type) &&
    matchesName(resource.name, address.name);
  return sameResource && target.module.length === address.module.length;
}

/** Whether the target may name anything in the module, or below it. */
export function meets({ module, resource }: Target, names: readonly string[]): boolean {
  if (resource && module.length < names.length) return false;
  return module.slice(0, names.length).every(({ name }, index) => matchesName(name, names[index]));
}

export function contains(target: Target, address: InstanceAddress): boolean {
  if (!touches(target, address)) return false;
  const { module, resource } = target;
  const inModule = module.every((step, index) => {
    const meansEveryInstance = !resource && index === module.length - 1 && step.key === undefined;
    return meansEveryInstance || matchesKey(step.key, address.module[index]?.key);
  });
  return inModule && (resource?.key === undefined || matchesKey(resource.key, address.key));
}

/** Like `contains`, but wherever the target has no key, it means every instance. */
export function covers(target: Target, address: InstanceAddress): boolean {
  const fits = (key: InstanceKey, actual: InstanceKey): boolean => key === undefined || key === actual;
  const isInModule = target.module.every(({ key }, index) => fits(key, address.module[index]?.key));
  return touches(target, address) && isInModule && fits(target.resource?.key, address.key);
}

/** Whether the selection admits the instance by name, leaving dependencies aside. */
export function admits({ targets, excludes }: Selection, address: InstanceAddress): boolean {
  if (targets.length > 0) return targets.some((target) => contains(target, address));
  return !excludes.some((target) => contains(target, address));
}

/** Tells which instances `-replace` asks for. Only a pattern names more than one. */
export function replaceRequests(replace: readonly InstanceAddress[]): (address: InstanceAddress) => boolean {
  if (replace.length === 0) return () => false;
  const names = new Set(replace.map(formatInstance));
  const patterns = replace.map(targetOfInstance).filter(isPattern);
  return (address) => names.has(formatInstance(address)) || patterns.some((pattern) => contains(pattern, address));
}

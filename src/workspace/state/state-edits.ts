import { isPattern } from "../../addresses/pattern.ts";
import { formatInstance, formatResource, type InstanceAddress } from "../../addresses/resource.ts";
import { formatTarget, type Target, targetOfInstance } from "../../addresses/target.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import type { Context } from "../context.ts";
import {
  existingState,
  instancesOf,
  notInState,
  objectsAt,
  type StateAccess,
  useStateAddresses,
} from "./state-queries.ts";

/** Each edit by hand keeps a backup of its own, and `statePath` means a plain file whatever the backend. */
export const BY_HAND = { datedBackup: true, detached: true } as const;

/** Forgets the instances, deposed objects and all, and returns them in the order of the targets. */
export function removeFromState(
  context: Context,
  targets: readonly Target[],
  options: StateAccess & { readonly dryRun?: boolean },
): Promise<InstanceAddress[]> {
  return useStateAddresses(context, { ...options, ...BY_HAND }, async (opened) => {
    const state = existingState(opened).clone();
    const removed = targets.flatMap((given) => {
      const target = context.session.secrets.keys.resolve(given);
      if (isPattern(target) && objectsAt(opened.state, target).length === 0) notInState(state, formatTarget(target));
      const objects = objectsAt(state, target);
      for (const object of objects) state.remove(object);
      return instancesOf(objects);
    });
    if (options.dryRun) return removed;
    if (removed.length === 0) notInState(state, targets.map(formatTarget).join(" or "));
    await opened.save(state);
    return removed;
  });
}

/** Returns the resources that changed hands, or undefined if `approve` declined. */
export function replaceProvider(
  context: Context,
  sources: { readonly from: string; readonly to: string },
  options: StateAccess & { approve(resources: readonly string[]): Promise<boolean> },
): Promise<string[] | undefined> {
  return useStateAddresses(context, { ...options, ...BY_HAND }, async (opened) => {
    const state = existingState(opened).clone();
    const objects = state.objects().filter(({ provider }) => provider.source === sources.from);
    const resources = [...new Set(instancesOf(objects).map(formatResource))];
    if (resources.length === 0) return resources;
    if (!(await options.approve(resources))) return undefined;
    for (const object of objects) state.put({ ...object, provider: { ...object.provider, source: sources.to } });
    await opened.save(state);
    return resources;
  });
}

/** Returns the instances that the address or pattern names: none if they are missing and that is allowed. */
export async function setTainted(
  context: Context,
  address: InstanceAddress,
  options: StateAccess & { readonly tainted: boolean; readonly allowMissing?: boolean },
): Promise<InstanceAddress[]> {
  const { tainted, allowMissing } = options;
  const name = formatInstance(address);
  if (address.mode !== "managed") fail("Not a managed resource", `${name} is never replaced, so it cannot be tainted.`);
  return useStateAddresses(context, options, async (opened) => {
    const state = opened.state.clone();
    const resolved = context.session.secrets.keys.resolve(address);
    const target = targetOfInstance(resolved);
    const named = isPattern(target) ? instancesOf(objectsAt(state, target)) : [resolved];
    const objects = named.flatMap((each) => state.get({ address: each }) ?? []);
    if (objects.length === 0 && allowMissing) {
      context.report(warning("No such object", `The state has nothing at ${name}, which -allow-missing lets pass.`));
      return [];
    }
    if (objects.length === 0) notInState(state, name);
    const changing = objects.filter((object) => tainted || object.tainted);
    if (changing.length === 0) fail("Resource instance is not tainted", `${name} has no mark to take away.`);
    for (const object of changing) state.put({ ...object, tainted });
    await opened.save(state);
    return changing.map((object) => object.address);
  });
}

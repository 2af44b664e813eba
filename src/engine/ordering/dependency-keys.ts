// Dependencies name resources and not instances. Within one module, each instance of the module stands alone.
import {
  formatConfigResource,
  formatModule,
  formatModuleNames,
  type InstanceAddress,
  moduleNames,
} from "../../addresses/resource.ts";

/** The keys under which an instance is found by what depends on its resource, or on the one that it used to be. */
export function keysOfInstance(address: InstanceAddress, resource = formatConfigResource(address)): string[] {
  return address.module.length === 0 ? [resource] : [resource, `${resource} in ${formatModule(address.module)}`];
}

/** The keys of the instances that one instance means by its dependencies. */
export function keysOfDependencies(user: InstanceAddress, resources: readonly string[]): readonly string[] {
  if (resources.length === 0) return resources;
  const own = formatConfigResource(user);
  const others = resources.filter((name) => name !== own);
  if (user.module.length === 0) return others;
  const prefix = `${formatModuleNames(moduleNames(user))}.`;
  const suffix = ` in ${formatModule(user.module)}`;
  const isSibling = (name: string): boolean => name.startsWith(prefix) && !name.startsWith("module.", prefix.length);
  return others.map((name) => (isSibling(name) ? name + suffix : name));
}

// Dependencies name resources without keys. Whatever waits for one means it within the module instances that they share.

import { formatModule, type ModulePath } from "../addresses/resource.ts";

interface InModule {
  readonly module: ModulePath;
}

/** The keys under which something of that name is found: one for each module instance around it. */
export function scopedKeysOf({ module }: InModule, name: string): string[] {
  return [...module.keys(), module.length].map((depth) => keyOf(name, module.slice(0, depth)));
}

export function scopedKeyFor({ module }: InModule, dependency: string): string {
  const parts = dependency.split(".");
  const apart = module.findIndex(({ name }, index) => parts[2 * index] !== "module" || parts[2 * index + 1] !== name);
  return keyOf(dependency, apart < 0 ? module : module.slice(0, apart));
}

function keyOf(name: string, module: ModulePath): string {
  return `${name} ${formatModule(module)}`;
}

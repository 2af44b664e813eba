import type { InstanceAddress } from "../../addresses/resource.ts";
import { formatConfigResource, formatModuleNames } from "../../addresses/resource.ts";
import type { Selection } from "../../engine/plan.ts";
import { admits } from "../../engine/selection.ts";
import type { Dependencies, Placement } from "./module.ts";

/** Decides what `-target` and `-exclude` leave of a tree, in whatever language. */
export class Selector {
  readonly isTargeted: boolean;
  private readonly resources = new Set<string>();
  private readonly modulePrefixes: string[] = [];

  constructor(readonly selection: Selection) {
    this.isTargeted = selection.targets.length > 0;
    for (const { module, resource } of [...selection.targets, ...selection.excludes]) {
      if (resource) this.resources.add(formatConfigResource({ ...resource, module }));
      else this.modulePrefixes.push(`${formatModuleNames(module.map(({ name }) => name))}.`);
    }
  }

  /** Whether the selection names any instance of a resource, which goes by `formatConfigResource`. */
  names(resource: string): boolean {
    return this.resources.has(resource) || this.modulePrefixes.some((prefix) => resource.startsWith(prefix));
  }

  /** Dependencies have no keys, so to exclude one instance is to exclude all that depends on its resource. */
  followsExcluded(dependencies: Dependencies): boolean {
    return this.selection.excludes.length > 0 && dependencies.some((name) => this.names(name));
  }

  excludes(address: InstanceAddress, dependencies: Dependencies): boolean {
    return (
      this.selection.excludes.length > 0 && (!admits(this.selection, address) || this.followsExcluded(dependencies))
    );
  }

  /** For an instance of a resource that is needed as a whole. The targets may name only others of it. */
  skips(address: InstanceAddress, dependencies: Dependencies): boolean {
    if (!this.isTargeted) return this.excludes(address, dependencies);
    return this.names(formatConfigResource(address)) && !admits(this.selection, address);
  }

  /** For an address at which nothing was registered. */
  selects(address: InstanceAddress, { isNeeded, dependencies }: Placement): boolean {
    if (this.isTargeted && !isNeeded) return admits(this.selection, address);
    return !this.skips(address, dependencies);
  }
}

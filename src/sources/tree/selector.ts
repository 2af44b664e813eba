import { parseInstance } from "../../addresses/parse.ts";
import { isPattern } from "../../addresses/pattern.ts";
import { formatConfigResource, formatModuleNames, type InstanceAddress } from "../../addresses/resource.ts";
import type { Target } from "../../addresses/target.ts";
import type { Selection } from "../../engine/plan.ts";
import { admits, touches } from "../../engine/selection.ts";
import { cached } from "../../support/memoize.ts";
import type { Dependencies, Placement } from "./module.ts";

/** Decides what `-target` and `-exclude` leave of a tree, in whatever language. */
export class Selector {
  readonly isTargeted: boolean;
  private readonly resources = new Set<string>();
  private readonly modulePrefixes: string[] = [];
  private readonly patterns: readonly Target[];
  private readonly matched = new Map<string, boolean>();

  constructor(readonly selection: Selection) {
    this.isTargeted = selection.targets.length > 0;
    const all = [...selection.targets, ...selection.excludes];
    this.patterns = all.filter(isPattern);
    for (const { module, resource } of all) {
      if (resource) this.resources.add(formatConfigResource({ ...resource, module }));
      else this.modulePrefixes.push(`${formatModuleNames(module.map(({ name }) => name))}.`);
    }
  }

  /** Whether the selection names any instance of a resource, which goes by `formatConfigResource`. */
  names(resource: string): boolean {
    if (this.resources.has(resource) || this.modulePrefixes.some((prefix) => resource.startsWith(prefix))) return true;
    return this.patterns.length > 0 && this.matchesPattern(resource);
  }

  private matchesPattern(resource: string): boolean {
    // Among dependencies, a name with one of these stands for resources that are not known yet.
    if (/[?*]/.test(resource)) return false;
    return cached(this.matched, resource, () =>
      this.patterns.some((pattern) => touches(pattern, parseInstance(resource))),
    );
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

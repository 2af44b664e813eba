import { formatConfigResource, formatModule, type InstanceAddress } from "../../addresses/resource.ts";
import { formatObjectId, type ObjectId } from "../../state/state.ts";

/**
 * The managed objects that the plan may change. An object counts until it is found to need nothing, so one that the
 * source has dropped counts too, although its deletion is planned last.
 */
export class PendingChanges {
  private readonly objects = new Set<string>();
  /** By resource, within each module instance around it. */
  private readonly counts = new Map<string, number>();
  /** The instances of a data source share one list, which is gone through once in each module instance. */
  private readonly verdicts = new WeakMap<readonly string[], Map<string, boolean>>();

  set(id: ObjectId, isPending: boolean): void {
    const name = formatObjectId(id);
    if (this.objects.has(name) === isPending) return;
    if (isPending) this.objects.add(name);
    else this.objects.delete(name);
    const resource = formatConfigResource(id.address);
    for (let depth = 0; depth <= id.address.module.length; depth++) {
      const key = keyOf(resource, id.address, depth);
      this.counts.set(key, (this.counts.get(key) ?? 0) + (isPending ? 1 : -1));
    }
  }

  /**
   * Looks only in the waiting instance's own instance of any module that it shares with a resource. There, the
   * resources must have been planned.
   */
  holdBack(waiting: InstanceAddress, resources: readonly string[]): boolean {
    if (resources.length === 0) return false;
    const isPending = (resource: string): boolean =>
      Boolean(this.counts.get(keyOf(resource, waiting, sharedDepth(waiting, resource))));
    const module = formatModule(waiting.module);
    const verdicts = this.verdicts.get(resources) ?? new Map<string, boolean>();
    const verdict = verdicts.get(module) ?? resources.some(isPending);
    this.verdicts.set(resources, verdicts.set(module, verdict));
    return verdict;
  }
}

function keyOf(resource: string, within: InstanceAddress, depth: number): string {
  return `${resource} ${formatModule(within.module.slice(0, depth))}`;
}

function sharedDepth({ module }: InstanceAddress, resource: string): number {
  const parts = resource.split(".");
  const depth = module.findIndex(({ name }, index) => parts[2 * index] !== "module" || parts[2 * index + 1] !== name);
  return depth < 0 ? module.length : depth;
}

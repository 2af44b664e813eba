// The `deletedWith` option: an object is left to the removal of another resource, and its plugin is not asked.
import { formatInstance } from "../../addresses/resource.ts";
import { isPartial } from "../../engine/selection.ts";
import type { Host } from "../../engine/source.ts";
import { formatObjectId, type StateObject } from "../../state/state.ts";
import { cached } from "../../support/memoize.ts";
import { addressOf } from "../addresses.ts";
import { recordOf } from "../provider/record.ts";
import { parseUrn } from "../urn.ts";
import type { ResourceTree } from "./resource-tree.ts";

export class ImpliedDeletions {
  /** The objects as they were before the run removed any. */
  private readonly stored: readonly StateObject[];
  /** By URN, the IDs of the objects of a resource and its descendants. */
  private readonly members = new Map<string, string[]>();

  constructor(private readonly host: Host) {
    this.stored = host.state?.objects() ?? [];
  }

  /** Whether `object` goes with the resource `urn`. `isFinal` says that `tree` has all that the program declares. */
  covers(object: StateObject, urn: string, tree: ResourceTree | undefined, isFinal: boolean): boolean {
    const isDestroy = this.host.purpose === "apply-destroy";
    const declared = isDestroy ? undefined : tree?.findByAnyUrn(urn);
    const isOld = object.deposed !== undefined;
    if (isOld && declared?.isReplaced) return true;
    // What the program still has, as a component or through `get`, at most leaves the state.
    if (declared && !declared.action) return false;
    const address = formatInstance(addressOf(parseUrn(urn)));
    const removals = this.host.scheduledRemovals.filter((each) => formatInstance(each.address) === address);
    if (removals.some((each) => isOld || each.deposed === undefined)) return true;
    return (isDestroy || isFinal) && !declared && this.losesAllObjects(urn);
  }

  /** For a resource without an object of its own, such as a component or a provider. No selection can name those. */
  private losesAllObjects(urn: string): boolean {
    const members = cached(this.members, urn, () => this.objectsUnder(urn).map(formatObjectId));
    if (members.length === 0) return !isPartial(this.host.selection);
    const removed = new Set(this.host.scheduledRemovals.map(formatObjectId));
    return members.every((member) => removed.has(member));
  }

  private objectsUnder(urn: string): StateObject[] {
    return this.stored.filter((object) => {
      const record = recordOf(object);
      return record.urn === urn || record.ancestors?.includes(urn);
    });
  }
}

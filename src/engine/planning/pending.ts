import { formatConfigResource, formatInstance, formatModule, type InstanceAddress } from "../../addresses/resource.ts";
import type { ObjectId, State, StateObject } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import { cached } from "../../support/memoize.ts";
import { scopedKeyFor, scopedKeysOf } from "../scoped-keys.ts";

/**
 * The managed objects that the plan changes, which hold back a read. Deletions are planned last, so a stored object
 * that nothing is planned for yet is presumed to change. Whether that came true is known only at the end.
 */
export class PendingChanges {
  /** Whether each object that has been decided on changes. */
  private readonly decided = new Map<string, boolean>();
  private readonly changing: InstanceAddress[] = [];
  private readonly changingByKey = new Map<string, InstanceAddress[]>();
  /** What each read that was held back waits for. */
  private readonly heldBack = new Map<string, readonly string[]>();
  private storedByKey: Map<string, StateObject[]> | undefined;
  /** The instances of a data source share one list, which is gone through once in each module instance. */
  private readonly verdicts = new WeakMap<readonly string[], Map<string, boolean>>();
  /** For each read that only a presumption held back, the objects that it was about. */
  private readonly presumptions: StateObject[][] = [];

  /** `unchanging` names the objects that an earlier attempt at this plan wrongly presumed to change. */
  constructor(
    private readonly stored: State,
    private readonly unchanging: ReadonlySet<string>,
  ) {}

  /** A deposed object is never read, so it holds nothing back. */
  decide({ address, deposed }: ObjectId, changes: boolean): void {
    if (deposed !== undefined) return;
    this.decided.set(formatInstance(address), changes);
    if (changes) this.changing.push(address);
  }

  /** Looks only in the waiting instance's own instance of any module that it shares with a resource. */
  holdBack(waiting: InstanceAddress, awaited: readonly string[]): boolean {
    if (awaited.length === 0) return false;
    const module = formatModule(waiting.module);
    const verdicts = cached(this.verdicts, awaited, () => new Map());
    const verdict = cached(verdicts, module, () => this.isPending(awaited.map((name) => keyFor(waiting, name))));
    if (verdict) this.heldBack.set(formatInstance(waiting), awaited);
    return verdict;
  }

  /** For each thing that a read has waited for, the instances of it that change. To be asked when no more will be decided. */
  changesHoldingBack(waiting: InstanceAddress): (readonly InstanceAddress[])[] {
    const awaited = this.heldBack.get(formatInstance(waiting)) ?? [];
    return awaited.map((name) => this.changingAt(keyFor(waiting, name))).filter(({ length }) => length > 0);
  }

  /** The objects that have held back a read, and that are still not decided on. */
  presumed(): StateObject[] {
    return [...new Set(this.presumptions.flat())].filter(({ address }) => !this.decided.has(formatInstance(address)));
  }

  /** The objects that have held back a read for nothing. To be asked when no more will be decided. */
  mistaken(): string[] {
    const groups = this.presumptions.map((objects) => objects.map(({ address }) => formatInstance(address)));
    return groups.filter((names) => !names.some((name) => this.decided.get(name))).flat();
  }

  private isPending(keys: readonly string[]): boolean {
    if (keys.some((key) => this.changingAt(key).length > 0)) return true;
    const isOpen = (name: string): boolean => !this.decided.has(name) && !this.unchanging.has(name);
    const open = keys.flatMap((key) => this.storedAt(key)).filter(({ address }) => isOpen(formatInstance(address)));
    if (open.length > 0) this.presumptions.push(open);
    return open.length > 0;
  }

  private changingAt(key: string): readonly InstanceAddress[] {
    for (const address of this.changing.splice(0))
      for (const each of keysOf(address)) addToGroup(this.changingByKey, each, address);
    return this.changingByKey.get(key) ?? [];
  }

  private storedAt(key: string): readonly StateObject[] {
    if (!this.storedByKey) {
      this.storedByKey = new Map();
      for (const object of this.stored.objects()) {
        if (object.address.mode !== "managed" || object.deposed !== undefined) continue;
        for (const each of keysOf(object.address)) addToGroup(this.storedByKey, each, object);
      }
    }
    return this.storedByKey.get(key) ?? [];
  }
}

/** An instance is found by its own address, and by its resource within each module instance around it. */
function keysOf(address: InstanceAddress): string[] {
  return [formatInstance(address), ...scopedKeysOf(address, formatConfigResource(address))];
}

function keyFor(waiting: InstanceAddress, name: string): string {
  const isInstance = name.includes("[");
  return isInstance ? name : scopedKeyFor(waiting, name);
}

import { formatProvider } from "../../addresses/provider.ts";
import { formatConfigResource } from "../../addresses/resource.ts";
import { cached } from "../../support/memoize.ts";
import type { ResourceChange } from "../plan.ts";
import { keysOfDependencies, keysOfInstance } from "./dependency-keys.ts";
import { addWait, Firmness, type Task } from "./task.ts";

/** A removal is late when the object must outlive the work on what used it, as every deposed object must. */
export const REMOVALS = ["early removal", "late removal", "deposed removal"] as const;
export type Group = "build" | (typeof REMOVALS)[number];

export interface Effect extends Task {
  readonly change: ResourceChange;
  readonly group: Group;
}

/** From this length on, a list of dependencies is worth bundling. */
const LONG_LIST = 16;

interface Gate {
  readonly members: Effect[];
  start?: Task;
  end?: Task;
}

/** The effects on one resource, or a bundle of two halves. A group that has no effect has no gate. */
interface Span {
  readonly gates: Partial<Record<Group, Gate>>;
  readonly halves: readonly Span[];
}

interface Resource extends Span {
  /** How many resources are behind it. */
  readonly depth: number;
  /** In the row that bundles are cut from. */
  position?: number;
}

/**
 * Joins many tasks to many through one task, so that the number of waits stays linear in the instances.
 *
 * Dependencies are transitive, so in a chain their number is itself quadratic. Long lists are therefore bundled: their
 * resources are laid in a row, and a list waits for a few aligned spans of it. A loop cannot be broken precisely there.
 */
export class Barriers {
  readonly all: Task[] = [];
  /** Not a Map, which would compare the text of a key again on each of millions of look-ups. */
  private readonly resources: Record<string, Resource | undefined> = Object.create(null);
  private readonly row: Resource[] = [];
  private readonly bundles = new Map<string, Span>();
  private readonly resolved = new Map<ResourceChange, Map<readonly string[], readonly Span[]>>();

  constructor(
    effects: readonly Effect[],
    private readonly recordedOf: (change: ResourceChange) => readonly string[],
    private readonly mayBundle: boolean,
  ) {
    for (const effect of effects) this.join(effect);
    // The longest lists are laid out first, so that those within them are unbroken too.
    const lists = effects.flatMap(({ change }) =>
      [change.dependencies, recordedOf(change)].map((list) => ({ change, list })),
    );
    const long = mayBundle ? lists.filter(({ list }) => list.length >= LONG_LIST) : [];
    for (const { change, list } of long.sort((a, b) => b.list.length - a.list.length)) this.spansOf(change, list);
  }

  get hasBundles(): boolean {
    return this.bundles.size > 0;
  }

  runAfter(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    this.waitForEnds(effect, this.spansOf(effect.change, resources), group, firmness);
  }

  /** Has a build wait for what it depends on in every instance of its module. */
  suspectOtherInstances(build: Effect): void {
    const { address, dependencies } = build.change;
    if (address.module.every(({ key }) => key === undefined)) return;
    this.waitForEnds(build, this.spansOfKeys(dependencies), "build", Firmness.Possible);
  }

  runBefore(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    for (const span of this.spansOf(effect.change, resources)) {
      const start = this.startOf(span, group);
      if (!start) continue;
      // One provider may be configured from the objects of the other.
      const other = start.heldBack?.[0]?.change?.provider ?? effect.change.provider;
      const isAcross = formatProvider(other) !== formatProvider(effect.change.provider);
      addWait(start, effect, isAcross ? Math.min(firmness, Firmness.Wish) : firmness);
    }
  }

  private waitForEnds(task: Task, spans: readonly Span[], group: Group, firmness: Firmness): void {
    for (const span of spans) {
      const end = this.endOf(span, group);
      if (end) addWait(task, end, firmness);
    }
  }

  private join(effect: Effect): void {
    const { change, group } = effect;
    const { address, previousAddress } = change;
    const keys = keysOfInstance(address);
    // Recorded dependencies do not follow a rename that only a goal told of.
    if (previousAddress) keys.push(...keysOfInstance(address, formatConfigResource(previousAddress)));
    for (const key of new Set(keys)) {
      const depth = Math.max(change.dependencies.length, this.recordedOf(change).length);
      const resource = this.resources[key] ?? { gates: {}, halves: [], depth };
      resource.gates[group] ??= { members: [] };
      resource.gates[group].members.push(effect);
      this.resources[key] = resource;
    }
  }

  private spansOf(change: ResourceChange, list: readonly string[]): readonly Span[] {
    if (list.length === 0) return [];
    const known = cached(this.resolved, change, () => new Map());
    return cached(known, list, () => this.spansOfKeys(keysOfDependencies(change.address, list)));
  }

  private spansOfKeys(keys: readonly string[]): readonly Span[] {
    const resources = keys.map((key) => this.resources[key]).filter((resource) => resource !== undefined);
    if (!this.mayBundle || resources.length < LONG_LIST) return resources;
    const unplaced = resources.filter(({ position }) => position === undefined).sort((a, b) => a.depth - b.depth);
    for (const resource of unplaced) resource.position ??= this.row.push(resource) - 1;
    // A state may name a dependency twice.
    const positions = new Int32Array(resources.map(({ position = 0 }) => position))
      .sort()
      .filter((position, index, all) => position !== all[index - 1]);
    const spans: Span[] = [];
    for (let index = 0; index < positions.length; ) {
      const first = positions[index] ?? 0;
      let size = 1;
      while (first % (2 * size) === 0 && positions[index + 2 * size - 1] === first + 2 * size - 1) size *= 2;
      spans.push(...this.spanAt(first, size));
      index += size;
    }
    return spans;
  }

  private spanAt(first: number, size: number): readonly Span[] {
    if (size === 1) return this.row.slice(first, first + 1);
    const name = `${first}+${size}`;
    const bundle = cached(this.bundles, name, () => {
      const halves = [...this.spanAt(first, size / 2), ...this.spanAt(first + size / 2, size / 2)];
      const groups = halves.flatMap(({ gates }) => Object.keys(gates));
      return { halves, gates: Object.fromEntries(groups.map((group) => [group, { members: [] }])) };
    });
    return [bundle];
  }

  /** The barrier that the span's effects of one group wait for. */
  private startOf({ gates, halves }: Span, group: Group): Task | undefined {
    const gate = gates[group];
    if (!gate || gate.start) return gate?.start;
    gate.start = this.barrier([], gate.members);
    const held = [...gate.members, ...halves.flatMap((half) => this.startOf(half, group) ?? [])];
    for (const task of held) task.waits.set(gate.start, Firmness.Necessary);
    return gate.start;
  }

  /** The barrier that waits for them. */
  private endOf({ gates, halves }: Span, group: Group): Task | undefined {
    const gate = gates[group];
    if (!gate || gate.end) return gate?.end;
    gate.end = this.barrier([...gate.members, ...halves.flatMap((half) => this.endOf(half, group) ?? [])]);
    return gate.end;
  }

  private barrier(waits: readonly Task[], heldBack?: readonly Task[]): Task {
    const task: Task = { kind: "barrier", heldBack, waits: new Map(waits.map((other) => [other, Firmness.Necessary])) };
    this.all.push(task);
    return task;
  }
}

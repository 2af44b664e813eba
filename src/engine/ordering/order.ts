import { formatProvider } from "../../addresses/provider.ts";
import { formatConfigResource, formatModule, formatModuleNames } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { formatObjectId, type State } from "../../state/state.ts";
import type { ResourceChange } from "../plan.ts";
import { findCycle } from "./cycles.ts";

/** How firmly one task waits for another. In a loop, the weakest wait gives way. */
enum Firmness {
  /** Spares a remote system an order that it may not like. */
  Courtesy,
  /** Keeps an object alive for a user of it, such as one that another provider manages. */
  Wish,
  /** What an object depended on when it was made, which the source may since have turned around. */
  Recorded,
  /** What the source says now. Its loops are only apparent: they pass through different instances of a resource. */
  Declared,
  Necessary,
}

/** A side effect, or, without a change, a barrier that stands for many. */
export interface Task {
  readonly kind: "build" | "remove" | "barrier";
  readonly change?: ResourceChange;
  readonly waits: Map<Task, Firmness>;
}

interface Effect extends Task {
  readonly change: ResourceChange;
}

/** A removal is late when the object must outlive the work on what used it. */
type Group = "build" | "early removal" | "late removal";

function groupOf({ kind, change }: Effect): Group {
  if (kind === "build") return "build";
  return change.createBeforeDestroy || change.deposed !== undefined ? "late removal" : "early removal";
}

/**
 * Orders the side effects of a plan. `state` holds what existing objects depended on when they were made.
 * Throws if no order exists.
 */
export function order(changes: readonly ResourceChange[], state: State): Task[] {
  const effects = changes.flatMap(effectsOf);
  const barriers = new Barriers(effects);
  const builds = new Map<string, Effect>();
  for (const effect of effects) if (effect.kind === "build") builds.set(formatObjectId(effect.change), effect);

  for (const effect of effects) {
    const { change } = effect;
    const recorded = state.get(change)?.dependencies ?? change.dependencies;
    if (effect.kind === "build") orderBuild(effect, recorded, barriers);
    else orderRemoval(effect, recorded, builds.get(formatObjectId({ address: change.address })), barriers);
  }
  const tasks = [...effects, ...barriers.all];
  breakLoops(tasks);
  return tasks;
}

function effectsOf(change: ResourceChange): Effect[] {
  const kinds: Task["kind"][] = [];
  if (/create|update|read/.test(change.action)) kinds.push("build");
  if (/delete|forget/.test(change.action)) kinds.push("remove");
  return kinds.map((kind) => ({ kind, change, waits: new Map() }));
}

function orderBuild(build: Effect, recorded: readonly string[], barriers: Barriers): void {
  // Its configuration is made of what it depends on.
  barriers.runAfter(build, build.change.dependencies, "build", Firmness.Declared);
  // What it used to depend on goes first, unless that has to outlive it.
  barriers.runAfter(build, recorded, "early removal", Firmness.Courtesy);
  if (build.change.action !== "read") barriers.runBefore(build, recorded, "late removal", Firmness.Wish);
}

function orderRemoval(
  removal: Effect,
  recorded: readonly string[],
  build: Effect | undefined,
  barriers: Barriers,
): void {
  const isLate = groupOf(removal) === "late removal";
  // The two halves of a replacement.
  if (build && isLate) removal.waits.set(build, Firmness.Necessary);
  if (build && !isLate) build.waits.set(removal, Firmness.Necessary);
  // Its provider cannot be configured sooner.
  barriers.runAfter(removal, removal.change.providerDependencies, "build", Firmness.Necessary);
  // An object goes before what it depends on.
  for (const group of ["early removal", "late removal"] as const) {
    barriers.runBefore(removal, recorded, group, Firmness.Recorded);
    barriers.runBefore(removal, removal.change.dependencies, group, Firmness.Declared);
  }
  // What it depends on is not changed under it, unless it is meant to outlive such changes.
  if (isLate) barriers.runAfter(removal, recorded, "build", Firmness.Courtesy);
  else barriers.runBefore(removal, recorded, "build", Firmness.Courtesy);
}

function breakLoops(tasks: readonly Task[]): void {
  const next = (task: Task): Iterable<Task> => task.waits.keys();
  for (let loop = findCycle(tasks, next); loop; loop = findCycle(tasks, next)) {
    const links = loop.map((task, index, all) => ({ task, other: all[(index + 1) % all.length] ?? task }));
    const weakest = [Firmness.Courtesy, Firmness.Wish, Firmness.Recorded, Firmness.Declared]
      .map((firmness) => links.find(({ task, other }) => task.waits.get(other) === firmness))
      .find((link) => link !== undefined);
    if (!weakest) {
      const names = loop.flatMap((task) => (task.change ? [describeTask(task.kind, task.change)] : []));
      fail(
        "Cycle",
        `These operations wait for each other: ${names.join(", ")}. Apply the change in two steps with -target.`,
      );
    }
    weakest.task.waits.delete(weakest.other);
  }
}

function describeTask(kind: Task["kind"], change: ResourceChange): string {
  return kind === "remove" ? `${formatObjectId(change)} (destroy)` : formatObjectId(change);
}

interface Gate {
  readonly members: Effect[];
  start?: Task;
  end?: Task;
}

/** Joins many tasks to many through one task, so that the number of waits stays linear. */
class Barriers {
  readonly all: Task[] = [];
  readonly #gates = new Map<string, Gate>();

  constructor(effects: readonly Effect[]) {
    for (const effect of effects) {
      const { address, previousAddress } = effect.change;
      // Recorded dependencies still name a moved resource by its old address.
      const names = new Set([address, previousAddress ?? address].map(formatConfigResource));
      for (const name of names) {
        this.#join(`${groupOf(effect)} ${name}`, effect);
        if (address.module.length > 0)
          this.#join(`${groupOf(effect)} ${name} in ${formatModule(address.module)}`, effect);
      }
    }
  }

  runAfter(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    for (const gate of this.#gatesOf(effect, resources, group)) {
      gate.end ??= this.#barrier(gate.members);
      effect.waits.set(gate.end, firmness);
    }
  }

  runBefore(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    for (const gate of this.#gatesOf(effect, resources, group)) {
      if (!gate.start) {
        gate.start = this.#barrier([]);
        for (const member of gate.members) member.waits.set(gate.start, Firmness.Necessary);
      }
      // One provider may be configured from the objects of the other.
      const other = gate.members[0]?.change.provider ?? effect.change.provider;
      const isAcross = formatProvider(other) !== formatProvider(effect.change.provider);
      gate.start.waits.set(effect, isAcross ? Math.min(firmness, Firmness.Wish) : firmness);
    }
  }

  /** Within one module, each instance of the module stands alone. */
  *#gatesOf({ change: { address } }: Effect, resources: readonly string[], group: Group): Generator<Gate> {
    if (resources.length === 0) return;
    const own = formatConfigResource(address);
    const prefix = `${formatModuleNames(address.module.map((step) => step.name))}.`;
    for (const name of resources) {
      const isSibling = name.startsWith(prefix) && !name.startsWith("module.", prefix.length);
      const gate = this.#gates.get(
        isSibling ? `${group} ${name} in ${formatModule(address.module)}` : `${group} ${name}`,
      );
      if (gate && name !== own) yield gate;
    }
  }

  #join(key: string, effect: Effect): void {
    const gate = this.#gates.get(key) ?? { members: [] };
    gate.members.push(effect);
    this.#gates.set(key, gate);
  }

  #barrier(waits: readonly Task[]): Task {
    const task: Task = { kind: "barrier", waits: new Map(waits.map((other) => [other, Firmness.Necessary])) };
    this.all.push(task);
    return task;
  }
}

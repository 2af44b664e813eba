import { formatProvider } from "../../addresses/provider.ts";
import { formatConfigResource } from "../../addresses/resource.ts";
import { formatObjectId, type State } from "../../state/state.ts";
import { does } from "../actions.ts";
import type { ResourceChange } from "../plan.ts";
import { keysOfDependencies, keysOfInstance } from "./dependency-keys.ts";
import { deleteBeforeCreating } from "./renames.ts";
import { addWait, breakLoops, Firmness, type Task } from "./task.ts";

interface Effect extends Task {
  readonly change: ResourceChange;
}

/** A removal is late when the object must outlive the work on what used it, as every deposed object must. */
const REMOVALS = ["early removal", "late removal", "deposed removal"] as const;
type Group = "build" | (typeof REMOVALS)[number];

function groupOf({ kind, change }: Effect): Group {
  if (kind === "build") return "build";
  if (change.deposed !== undefined) return "deposed removal";
  // The old object is forgotten at its own address, which the new one then takes.
  if (change.action === "forget-then-create") return "early removal";
  return change.createBeforeDestroy || change.action === "create-then-delete" ? "late removal" : "early removal";
}

/**
 * Orders the side effects of a plan. `state` holds what existing objects depended on when they were made.
 * The replacements in `keeping` leave their old object deposed. Throws if no order exists.
 */
export function order(
  changes: readonly ResourceChange[],
  state: State,
  keeping: ReadonlySet<ResourceChange> = new Set(),
): Task[] {
  const effects = changes.flatMap(effectsOf).filter(({ kind, change }) => kind === "build" || !keeping.has(change));
  // Forgetting an object changes nothing out there, so it neither waits nor is waited for.
  const remote = effects.filter(({ change }) => change.action !== "forget");
  const barriers = new Barriers(remote);
  const builds = new Map<string, Effect>();
  for (const effect of effects) if (effect.kind === "build") builds.set(formatObjectId(effect.change), effect);

  for (const effect of remote) {
    const { change } = effect;
    const recorded = state.get(change)?.dependencies ?? change.dependencies;
    if (effect.kind === "build") orderBuild(effect, recorded, barriers);
    else orderRemoval(effect, recorded, builds.get(formatObjectId({ address: change.address })), barriers);
  }
  const crossing = mayLoopAcrossModules(remote) ? [...builds.values()] : [];
  for (const build of crossing) barriers.suspectOtherInstances(build);
  const tasks = [...effects, ...barriers.all];
  tasks.push(...deleteBeforeCreating(remote, tasks));
  breakLoops(tasks);
  for (const { waits } of crossing) {
    for (const [other, firmness] of waits) if (firmness === Firmness.Possible) waits.delete(other);
  }
  return tasks;
}

/**
 * One instance of a module may be given an output of another, and its builds then wait for that one's. Only a removal
 * that waits for builds can make a loop of that.
 */
function mayLoopAcrossModules(effects: readonly Effect[]): boolean {
  return effects.some(
    (effect) =>
      effect.kind === "remove" &&
      (groupOf(effect) !== "early removal" || effect.change.providerDependencies.length > 0),
  );
}

function effectsOf(change: ResourceChange): Effect[] {
  const kinds: Task["kind"][] = [];
  if (does(change.action, "create", "update", "read")) kinds.push("build");
  if (does(change.action, "delete", "forget")) kinds.push("remove");
  return kinds.map((kind) => ({ kind, change, waits: new Map() }));
}

function orderBuild(build: Effect, recorded: readonly string[], barriers: Barriers): void {
  // Its configuration is made of what it depends on.
  barriers.runAfter(build, build.change.dependencies, "build", Firmness.Declared);
  // What it used to depend on goes first, unless that has to outlive it.
  barriers.runAfter(build, recorded, "early removal", Firmness.Courtesy);
  barriers.runAfter(build, build.change.dependencies, "early removal", Firmness.Courtesy);
  if (build.change.action === "read") return;
  for (const group of ["late removal", "deposed removal"] as const) {
    barriers.runBefore(build, build.change.dependencies, group, Firmness.Courtesy);
    barriers.runBefore(build, recorded, group, Firmness.Wish);
  }
}

function orderRemoval(
  removal: Effect,
  recorded: readonly string[],
  build: Effect | undefined,
  barriers: Barriers,
): void {
  const isLate = groupOf(removal) !== "early removal";
  // The two halves of a replacement. An object that was deposed earlier only stands by until its instance is whole.
  if (build && isLate)
    removal.waits.set(build, build.change === removal.change ? Firmness.Necessary : Firmness.Courtesy);
  if (build && !isLate) build.waits.set(removal, Firmness.Necessary);
  // Its provider cannot be configured sooner.
  barriers.runAfter(removal, removal.change.providerDependencies, "build", Firmness.Necessary);
  // An object goes before what it depends on, and before what its source has since said that it does.
  const known = new Set(recorded);
  const declared = removal.change.dependencies.filter((name) => !known.has(name));
  for (const group of REMOVALS) {
    // State names a resource and not one of its objects. A current object more likely means the current one.
    const isDoubtful = group === "deposed removal" && removal.change.deposed === undefined;
    barriers.runBefore(removal, recorded, group, isDoubtful ? Firmness.Wish : Firmness.Recorded);
    barriers.runBefore(removal, declared, group, Firmness.Wish);
  }
  // What it depends on is not changed under it, unless it is meant to outlive such changes.
  if (isLate) barriers.runAfter(removal, recorded, "build", Firmness.Courtesy);
  else barriers.runBefore(removal, recorded, "build", Firmness.Courtesy);
}

interface Gate {
  readonly members: Effect[];
  start?: Task;
  end?: Task;
}

/** Joins many tasks to many through one task, so that the number of waits stays linear. */
class Barriers {
  readonly all: Task[] = [];
  private readonly gates = new Map<string, Gate>();

  constructor(effects: readonly Effect[]) {
    for (const effect of effects) {
      const { address, previousAddress } = effect.change;
      const keys = keysOfInstance(address);
      // Recorded dependencies do not follow a rename that only a goal told of.
      if (previousAddress) keys.push(...keysOfInstance(address, formatConfigResource(previousAddress)));
      for (const key of new Set(keys)) this.join(`${groupOf(effect)} ${key}`, effect);
    }
  }

  runAfter(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    for (const gate of this.gatesOf(effect, resources, group)) addWait(effect, this.endOf(gate), firmness);
  }

  /** Has a build wait for what it depends on in every instance of its module. */
  suspectOtherInstances(build: Effect): void {
    const { address, dependencies } = build.change;
    if (address.module.every(({ key }) => key === undefined)) return;
    for (const gate of dependencies.flatMap((name) => this.gates.get(`build ${name}`) ?? [])) {
      addWait(build, this.endOf(gate), Firmness.Possible);
    }
  }

  runBefore(effect: Effect, resources: readonly string[], group: Group, firmness: Firmness): void {
    for (const gate of this.gatesOf(effect, resources, group)) {
      if (!gate.start) {
        gate.start = this.barrier([], gate.members);
        for (const member of gate.members) member.waits.set(gate.start, Firmness.Necessary);
      }
      // One provider may be configured from the objects of the other.
      const other = gate.members[0]?.change.provider ?? effect.change.provider;
      const isAcross = formatProvider(other) !== formatProvider(effect.change.provider);
      addWait(gate.start, effect, isAcross ? Math.min(firmness, Firmness.Wish) : firmness);
    }
  }

  private gatesOf({ change }: Effect, resources: readonly string[], group: Group): Gate[] {
    if (resources.length === 0) return [];
    return keysOfDependencies(change.address, resources).flatMap((key) => this.gates.get(`${group} ${key}`) ?? []);
  }

  private endOf(gate: Gate): Task {
    gate.end ??= this.barrier(gate.members);
    return gate.end;
  }

  private join(key: string, effect: Effect): void {
    const gate = this.gates.get(key) ?? { members: [] };
    gate.members.push(effect);
    this.gates.set(key, gate);
  }

  private barrier(waits: readonly Task[], heldBack?: readonly Task[]): Task {
    const task: Task = { kind: "barrier", heldBack, waits: new Map(waits.map((other) => [other, Firmness.Necessary])) };
    this.all.push(task);
    return task;
  }
}

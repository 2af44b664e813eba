import { formatObjectId, type State } from "../../state/state.ts";
import { findCycle } from "../../support/cycles.ts";
import { does } from "../actions.ts";
import type { ResourceChange } from "../plan.ts";
import { Barriers, type Effect, type Group, REMOVALS } from "./barriers.ts";
import { deleteBeforeCreating } from "./renames.ts";
import { breakLoops, Firmness, type Task } from "./task.ts";

function groupOf(kind: Task["kind"], change: ResourceChange): Group {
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
  return orderWith(changes, state, keeping, true);
}

function orderWith(
  changes: readonly ResourceChange[],
  state: State,
  keeping: ReadonlySet<ResourceChange>,
  mayBundle: boolean,
): Task[] {
  const effects = changes.flatMap(effectsOf).filter(({ kind, change }) => kind === "build" || !keeping.has(change));
  // Forgetting an object changes nothing out there, so it neither waits nor is waited for.
  const remote = effects.filter(({ change }) => change.action !== "forget");
  const recordedOf = (change: ResourceChange): readonly string[] =>
    state.get(change)?.dependencies ?? change.dependencies;
  const barriers = new Barriers(remote, recordedOf, mayBundle);
  const builds = new Map<string, Effect>();
  for (const effect of effects) if (effect.kind === "build") builds.set(formatObjectId(effect.change), effect);

  for (const effect of remote) {
    const { change } = effect;
    const recorded = recordedOf(change);
    if (effect.kind === "build") orderBuild(effect, recorded, barriers);
    else orderRemoval(effect, recorded, builds.get(formatObjectId({ address: change.address })), barriers);
  }
  const crossing = mayLoopAcrossModules(remote) ? [...builds.values()] : [];
  for (const build of crossing) barriers.suspectOtherInstances(build);
  const tasks = [...effects, ...barriers.all];
  // Dropping the wait for a bundle would drop more than the loop asks for.
  if (barriers.hasBundles && findCycle(tasks, (task) => task.waits.keys()))
    return orderWith(changes, state, keeping, false);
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
      effect.kind === "remove" && (effect.group !== "early removal" || effect.change.providerDependencies.length > 0),
  );
}

function effectsOf(change: ResourceChange): Effect[] {
  const kinds: Task["kind"][] = [];
  if (does(change.action, "create", "update", "read")) kinds.push("build");
  if (does(change.action, "delete", "forget")) kinds.push("remove");
  return kinds.map((kind) => ({ kind, change, group: groupOf(kind, change), waits: new Map() }));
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
  const isLate = removal.group !== "early removal";
  // The two halves of a replacement. An object that was deposed earlier only stands by until its instance is whole.
  if (build && isLate)
    removal.waits.set(build, build.change === removal.change ? Firmness.Necessary : Firmness.Courtesy);
  if (build && !isLate) build.waits.set(removal, Firmness.Necessary);
  // Its provider cannot be configured sooner.
  barriers.runAfter(removal, removal.change.providerDependencies, "build", Firmness.Necessary);
  // An object goes before what it depends on, and before what its source has since said that it does.
  for (const group of REMOVALS) {
    // State names a resource and not one of its objects. A current object more likely means the current one.
    const isDoubtful = group === "deposed removal" && removal.change.deposed === undefined;
    barriers.runBefore(removal, recorded, group, isDoubtful ? Firmness.Wish : Firmness.Recorded);
    barriers.runBefore(removal, removal.change.dependencies, group, Firmness.Wish);
  }
  // What it depends on is not changed under it, unless it is meant to outlive such changes.
  if (isLate) barriers.runAfter(removal, recorded, "build", Firmness.Courtesy);
  else barriers.runBefore(removal, recorded, "build", Firmness.Courtesy);
}

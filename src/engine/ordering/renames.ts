// An object that is dropped and one that is created may be the same under another name. An API may answer the create
// with the object that exists, so a deletion that came second would remove what state then says is there.

import { reachable } from "../../support/cycles.ts";
import { addToGroup } from "../../support/groups.ts";
import { does } from "../actions.ts";
import type { ResourceChange } from "../plan.ts";
import { addWait, Firmness, type Task } from "./task.ts";

/** Beyond so many pairs, deletions that wait for creates are no longer told apart. */
const MOST_PAIRS = 20_000;

/** Has each create wait for the deletions of its type, unless they wait for it. Returns the barriers that this takes. */
export function deleteBeforeCreating(effects: readonly Task[], everything: readonly Task[]): Task[] {
  const deletions = byType(effects.filter(({ change }) => change && isDropped(change)));
  if (deletions.size === 0) return [];
  const creates = byType(
    effects.filter(
      ({ kind, change }) =>
        kind === "build" && change && does(change.action, "create") && deletions.has(change.address.type),
    ),
  );
  if (creates.size === 0) return [];
  const waiters = new Map<Task, Task[]>();
  for (const task of everything) for (const other of task.waits.keys()) addToGroup(waiters, other, task);
  const afterCreates = reachable([...creates.values()].flat(), (task) => waiters.get(task) ?? []);

  const barriers: Task[] = [];
  const barrierAfter = (tasks: readonly Task[]): Task => {
    const barrier: Task = { kind: "barrier", waits: new Map(tasks.map((task) => [task, Firmness.Necessary])) };
    barriers.push(barrier);
    return barrier;
  };
  for (const [type, builds] of creates) {
    const all = deletions.get(type) ?? [];
    // Only these can be part of a loop. The others share a barrier that no loop can take from them.
    const entangled = all.filter((task) => afterCreates.has(task));
    const free = barrierAfter(all.filter((task) => !afterCreates.has(task)));
    const others = entangled.length * builds.length > MOST_PAIRS ? [barrierAfter(entangled)] : entangled;
    for (const build of builds) for (const task of [free, ...others]) addWait(build, task, Firmness.Precaution);
  }
  return barriers;
}

/** Whether it is a deletion that goes ahead of the creates of its type. */
export function isDropped({ action, deposed, createBeforeDestroy }: ResourceChange): boolean {
  return action === "delete" && deposed === undefined && !createBeforeDestroy;
}

function byType(tasks: readonly Task[]): Map<string, Task[]> {
  const groups = new Map<string, Task[]>();
  for (const task of tasks) if (task.change) addToGroup(groups, task.change.address.type, task);
  return groups;
}

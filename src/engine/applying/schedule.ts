import { formatInstance } from "../../addresses/resource.ts";
import { formatObjectId, type ObjectId } from "../../state/state.ts";
import { cached } from "../../support/memoize.ts";
import { type Resolvable, withResolvers } from "../../support/with-resolvers.ts";
import { BLOCKED } from "../failures.ts";
import type { Task } from "../ordering/task.ts";

/** Starts each task of an apply when those that it waits for have ended. */
export class Schedule {
  private readonly endings = new Map<Task, Resolvable<boolean>>();
  private readonly builds = new Map<string, Task>();
  private readonly unclaimed = new Set<Task>();

  constructor(tasks: readonly Task[]) {
    for (const task of tasks) {
      if (task.kind !== "build" || !task.change) continue;
      this.builds.set(formatObjectId(task.change), task);
      this.unclaimed.add(task);
    }
  }

  /** The build of an instance, for the source that has come to supply its configuration. */
  claim({ address }: ObjectId): Task | undefined {
    const task = this.builds.get(formatInstance(address));
    if (task) this.unclaimed.delete(task);
    return task;
  }

  /** Fails the builds that no source has claimed, so that nothing waits for them. Returns them. */
  abandonUnclaimed(): Task[] {
    const tasks = [...this.unclaimed];
    this.unclaimed.clear();
    for (const task of tasks) this.ending(task).resolve(false);
    return tasks;
  }

  /** Rejects with BLOCKED, and leaves the work undone, if something that the task waits for fails. */
  perform<T>(task: Task, work: () => Promise<T>): Promise<T> {
    if (task.waits.size === 0) return this.endWith(task, work());
    const result = this.isClear(task).then((isClear) => (isClear ? work() : Promise.reject(BLOCKED)));
    return this.endWith(task, result);
  }

  endWith<T>(task: Task, work: Promise<T>): Promise<T> {
    const { resolve: end } = this.ending(task);
    work.then(
      () => end(true),
      () => end(false),
    );
    return work;
  }

  private async isClear(task: Task): Promise<boolean> {
    const results = await Promise.all([...task.waits.keys()].map((other) => this.ending(other).promise));
    return results.every(Boolean);
  }

  private ending(task: Task): Resolvable<boolean> {
    return cached(this.endings, task, () => {
      const ending = withResolvers<boolean>();
      if (task.kind === "barrier") ending.resolve(this.isClear(task));
      return ending;
    });
  }
}

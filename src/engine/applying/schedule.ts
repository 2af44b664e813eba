import { formatObjectId } from "../../state/state.ts";
import type { Task } from "../ordering/task.ts";

interface Ending {
  readonly succeeded: Promise<boolean>;
  readonly end: (succeeded: boolean) => void;
}

/** Tells each task of an apply when its turn has come. */
export class Schedule {
  private readonly endings = new Map<Task, Ending>();
  private readonly barriers = new Map<Task, Promise<boolean>>();
  private readonly builds = new Map<string, Task>();
  private readonly unclaimed = new Set<Task>();

  constructor(readonly tasks: readonly Task[]) {
    for (const task of tasks) {
      if (task.kind !== "build" || !task.change) continue;
      this.builds.set(formatObjectId(task.change), task);
      this.unclaimed.add(task);
    }
  }

  /** The build of an instance, for the source that has come to supply its configuration. */
  claim(instance: string): Task | undefined {
    const task = this.builds.get(instance);
    if (task) this.unclaimed.delete(task);
    return task;
  }

  /** Fails the builds that no source has claimed, so that nothing waits for them. Returns them. */
  abandonUnclaimed(): Task[] {
    const tasks = [...this.unclaimed];
    this.unclaimed.clear();
    for (const task of tasks) this.end(task, false);
    return tasks;
  }

  /** Resolves when all that the task waits for has ended, to whether all of it succeeded. */
  async turnOf(task: Task): Promise<boolean> {
    if (task.waits.size === 0) return true;
    const results = await Promise.all([...task.waits.keys()].map((other) => this.outcomeOf(other)));
    return results.every(Boolean);
  }

  end(task: Task, succeeded: boolean): void {
    this.ending(task).end(succeeded);
  }

  private outcomeOf(task: Task): Promise<boolean> {
    if (task.kind !== "barrier") return this.ending(task).succeeded;
    const passed = this.barriers.get(task) ?? this.turnOf(task);
    this.barriers.set(task, passed);
    return passed;
  }

  private ending(task: Task): Ending {
    const known = this.endings.get(task);
    if (known) return known;
    let end: Ending["end"] = () => undefined;
    const succeeded = new Promise<boolean>((resolve) => {
      end = resolve;
    });
    const ending = { succeeded, end };
    this.endings.set(task, ending);
    return ending;
  }
}

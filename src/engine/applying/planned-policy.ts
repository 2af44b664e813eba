import { formatInstance } from "../../addresses/resource.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { formatObjectId } from "../../state/state.ts";
import { reachable } from "../../support/cycles.ts";
import type { Value } from "../../values/value.ts";
import type { ObjectClient } from "../object-client.ts";
import { readData } from "../objects/read.ts";
import { order } from "../ordering/order.ts";
import type { Task } from "../ordering/task.ts";
import { storedOutcome, unchanged } from "../outcome.ts";
import type { ResourceChange } from "../plan.ts";
import { NO_BOOKKEEPING } from "../planning/draft.ts";
import { keepingOldObject } from "../planning/in-use.ts";
import { outcomeOf } from "../planning/plan-managed.ts";
import type { Goal, Outcome } from "../source.ts";
import type { ApplyPolicy, Executor } from "./executor.ts";
import { Schedule } from "./schedule.ts";

/** Does exactly what the plan lists, in an order that is settled before the source runs. */
export class PlannedPolicy implements ApplyPolicy {
  readonly schedule: Schedule;
  readonly done: readonly ResourceChange[];
  private readonly changes: ReadonlyMap<string, ResourceChange>;
  private readonly early: readonly Task[];
  private readonly late: readonly Task[];

  constructor(private readonly executor: Executor) {
    const { plan, source } = executor;
    const keeping = keepingOldObject(plan);
    const tasks = order(plan.changes, plan.priorState, keeping);
    this.schedule = new Schedule(tasks);
    this.done = plan.changes.map((change) => (keeping.has(change) ? { ...change, action: "create" } : change));
    this.changes = new Map(plan.changes.map((change) => [formatObjectId(change), change]));
    const removals = tasks.filter(({ kind }) => kind === "remove");
    const last = new Set(removals.filter(({ change }) => change && source.removesLast?.(change.address)));
    const needed =
      last.size > 0
        ? reachable(
            tasks.filter((task) => task.change && !last.has(task)),
            (task) => task.waits.keys(),
          )
        : new Set(removals);
    this.early = removals.filter((task) => needed.has(task));
    this.late = removals.filter((task) => !needed.has(task));
  }

  async answer(goal: Goal): Promise<Outcome> {
    const { executor } = this;
    const { address } = goal;
    const isLeftAlone = goal.skipped || executor.plan.mode === "destroy";
    const change = isLeftAlone ? undefined : this.changes.get(formatInstance(address));
    if (change?.action === "no-op") return unchanged(change.after);
    const isOpened = address.mode === "ephemeral" && !goal.skipped;
    if (!isOpened && (!change || change.after.kind === "null")) return this.unplanned(goal, isLeftAlone);

    const [client, config] = await executor.prepare(goal);
    if (isOpened || !change) return unchanged(await executor.withSlot(() => executor.ephemerals.open(client, config)));
    if (address.mode === "data") return executor.withSlot(() => this.read(client, change, goal, config));
    return { ...outcomeOf(change), value: await executor.build({ client, change, goal, config }) };
  }

  removeEarly(): Promise<boolean> {
    return this.executor.remove(this.schedule, this.early);
  }

  missed(): ResourceChange[] {
    return this.schedule.abandonUnclaimed().flatMap(({ change }) => change ?? []);
  }

  removeLate(): Promise<boolean> {
    return this.executor.remove(this.schedule, this.late);
  }

  /** Data that was read while planning, and whatever the plan leaves alone. */
  private async unplanned(goal: Goal, isLeftAlone: boolean): Promise<Outcome> {
    const stored = this.executor.plan.priorState.get({ address: goal.address });
    if (isLeftAlone || (stored && goal.address.mode === "data")) {
      return storedOutcome(stored, await this.executor.resourceSchema(goal, goal));
    }
    const detail = `${formatInstance(goal.address)} was not wanted when the plan was made. Plan again.`;
    throw new TufaError([error("Resource instance not in the plan", detail, goal.locate?.([]))]);
  }

  private async read(client: ObjectClient, change: ResourceChange, goal: Goal, config: Value): Promise<Outcome> {
    const read = await readData(client, config, goal.forCheck);
    if (read.problem === undefined) {
      await this.executor.recorder.record({ edits: [{ kind: "put", object: client.toState(read, NO_BOOKKEEPING) }] });
    }
    return { ...outcomeOf(change), value: read.value, problem: read.problem };
  }
}

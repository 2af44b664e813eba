import { isDeepStrictEqual } from "node:util";
import { formatConfigResource, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { formatObjectId, type StateObject } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import { cached } from "../../support/memoize.ts";
import { nullValue } from "../../values/value.ts";
import { does } from "../actions.ts";
import { BLOCKED } from "../failures.ts";
import type { ObjectClient } from "../object-client.ts";
import { order } from "../ordering/order.ts";
import { storedOutcome } from "../outcome.ts";
import type { ResourceChange } from "../plan.ts";
import { Draft } from "../planning/draft.ts";
import { ownKeys, recordedKeys, spread } from "../planning/in-use.ts";
import { outcomeOf, planManaged } from "../planning/plan-managed.ts";
import { replaceRequests } from "../selection.ts";
import type { Goal, Outcome } from "../source.ts";
import { type ApproveLate, holdToApproval } from "./approval.ts";
import type { ApplyPolicy, Executor } from "./executor.ts";
import { Schedule } from "./schedule.ts";

/**
 * For an open-ended source, whose goals are all managed. Each is planned anew as it arrives, so what only looked like a
 * replacement is not one, and the approved plan is the limit of what may happen.
 */
export class ReplannedPolicy implements ApplyPolicy {
  readonly done: ResourceChange[] = [];
  private readonly draft: Draft;
  private readonly approved: ReadonlyMap<string, ResourceChange>;
  private readonly isToReplace: (address: InstanceAddress) => boolean;
  /** By resource, the approved delete-first replacements of objects that depend on it. */
  private readonly users = new Map<string, ResourceChange[]>();
  private readonly wanted = new Set<string>();
  /** The old halves of create-first replacements. */
  private readonly superseded: ResourceChange[] = [];
  /** By type, whether its orphans have gone ahead of its creates. */
  private readonly cleared = new Map<string, Promise<boolean>>();

  constructor(
    private readonly executor: Executor,
    /** Those that need not wait for the end of the run. Whatever uses one of them is among them. */
    private readonly orphans: readonly StateObject[],
    private readonly approveLate: ApproveLate | undefined,
  ) {
    const { plan, recorder } = executor;
    this.draft = new Draft(recorder.state.clone(), new Map());
    this.approved = new Map(plan.changes.map((change) => [formatObjectId(change), change]));
    this.isToReplace = replaceRequests(plan.replace);
    for (const change of plan.changes.filter(({ action }) => action === "delete-then-create")) {
      for (const used of plan.priorState.get(change)?.dependencies ?? []) {
        addToGroup(this.users, used, change);
      }
    }
  }

  missed(): ResourceChange[] {
    return this.unwanted().filter(({ action }) => does(action, "create", "update"));
  }

  /** Removes replaced objects, and those that neither the plan nor this run has wanted. */
  async removeLate(): Promise<void> {
    const { failures } = this.executor;
    const planned = this.unwanted().filter(({ action }) => action === "delete" || action === "forget");
    const leftovers = [...planned, ...this.superseded].map((change) => this.unlessStillUsed(change));
    if (!(await failures.settle(leftovers))) return;
    const removals = await Promise.all(leftovers);
    this.done.push(...removals.slice(0, planned.length));
    await this.removeInOrder(removals);
  }

  async answer(goal: Goal): Promise<Outcome> {
    const { executor } = this;
    const { address } = goal;
    const name = formatInstance(address);
    this.wanted.add(name);
    const origin = this.draft.claim(goal);
    if (origin) await this.move(origin, address);
    if (goal.skipped)
      return storedOutcome(executor.recorder.state.get(goal), await executor.resourceSchema(goal, goal));

    const [client, config] = await executor.prepare(goal);
    const madeWay = executor.removals.get(name);
    await madeWay;
    const request = { goal, config, replaceRequested: this.isToReplace(goal.address) };
    const change = await executor.withSlot(() => planManaged(this.draft, client, request));
    const approved = this.approved.get(formatInstance(origin ?? address));
    await holdToApproval(client, change, approved, this.approveLate);
    if (change.action === "no-op") this.draft.amend(client, { dependencies: goal.dependencies });
    await this.recordFindings(client);
    const action = madeWay ? "delete-then-create" : change.action;
    this.done.push({ ...change, action, importing: change.importing ?? approved?.importing });
    if (change.action === "no-op") return outcomeOf(change);

    if (change.action === "delete-then-create") await this.makeWay(change);
    if (change.action === "create" && !(await this.clear(address.type))) throw BLOCKED;
    const value = await executor.build({ client, change, goal, config, isFinal: true });
    const deposed = executor.deposedKeys.get(change);
    if (deposed) this.superseded.push({ ...change, previousAddress: origin ?? approved?.previousAddress, deposed });
    return { status: "planned", action, before: change.before, value };
  }

  /** Only now may the source know that it has the same object under another name. */
  private async unlessStillUsed(change: ResourceChange): Promise<ResourceChange> {
    const stored = change.action === "forget" ? undefined : this.executor.state.get(change);
    return stored && (await this.executor.run.removal(stored)).forget ? { ...change, action: "forget" } : change;
  }

  private unwanted(): ResourceChange[] {
    return this.executor.plan.changes.filter((change) => !this.wanted.has(formatObjectId(change)));
  }

  private async move(origin: InstanceAddress, address: InstanceAddress): Promise<void> {
    this.wanted.add(formatInstance(origin));
    const object = this.draft.priorState.get({ address });
    if (!object) return;
    await this.executor.recorder.record({
      edits: [
        { kind: "remove", id: { address: origin } },
        { kind: "put", object },
      ],
    });
  }

  /** Planning may have imported the object, or learned what it depends on. */
  private async recordFindings({ id }: ObjectClient): Promise<void> {
    const object = this.draft.priorState.get(id);
    if (!object || isDeepStrictEqual(object, this.executor.recorder.state.get(id))) return;
    await this.executor.recorder.record({ edits: [{ kind: "put", object }] });
  }

  /** Deletes an object ahead of its replacement, after those of its users that are to be replaced in the same way. */
  private async makeWay(change: ResourceChange): Promise<void> {
    const isToGo = (name: string): boolean => !this.wanted.has(name) || this.executor.removals.has(name);
    const users = (this.users.get(formatConfigResource(change.address)) ?? []).filter((user) =>
      isToGo(formatObjectId(user)),
    );
    if (!(await this.removeInOrder([change, ...users]))) throw BLOCKED;
  }

  /** Deletes the orphans of a type, after their users. If any has been declared after all, the rehearsal was wrong. */
  private clear(type: string): Promise<boolean> {
    const { orphans } = this;
    return cached(this.cleared, type, async () => {
      const own = orphans.filter(({ address }) => address.type === type);
      if (own.length === 0 || orphans.some((object) => this.wanted.has(formatObjectId(object)))) return true;
      const reached = spread(own, ownKeys, orphans, recordedKeys);
      const leaving = orphans.filter((object) => reached.has(object));
      return this.removeInOrder(leaving.flatMap((object) => this.approved.get(formatObjectId(object)) ?? []));
    });
  }

  /** Says whether all of them went. */
  private removeInOrder(changes: readonly ResourceChange[]): Promise<boolean> {
    const { state } = this.executor.recorder;
    const removals = changes.map(
      (change): ResourceChange => ({
        ...change,
        action: change.action === "forget" ? "forget" : "delete",
        after: nullValue(),
        dependencies: [],
        private: state.get(change)?.private,
      }),
    );
    const tasks = order(removals, state);
    return this.executor.remove(new Schedule(tasks), tasks, (id) => {
      this.draft.storedState.remove(id);
      this.draft.priorState.remove(id);
    });
  }
}

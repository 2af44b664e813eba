import { isDeepStrictEqual } from "node:util";
import { formatConfigResource, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import type { Recorder } from "../../state/recorder.ts";
import { formatObjectId } from "../../state/state.ts";
import { nullValue } from "../../values/value.ts";
import { does } from "../actions.ts";
import { BaseHost } from "../base-host.ts";
import { BLOCKED } from "../failures.ts";
import type { ObjectClient } from "../object-client.ts";
import { order } from "../ordering/order.ts";
import { storedOutcome } from "../outcome.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { Draft } from "../planning/draft.ts";
import { outcomeOf, planManaged } from "../planning/plan-managed.ts";
import type { Runtime } from "../runtime.ts";
import type { Goal, Outcome, Run, Source } from "../source.ts";
import { holdToApproval } from "./approval.ts";
import { build, destroy, forget, newDeposedKey } from "./operations.ts";
import { Schedule } from "./schedule.ts";

/**
 * Carries out the plan of an open-ended source, whose goals are all managed. Each is planned anew as it arrives, so
 * what only looked like a replacement is not one, and the approved plan is the limit of what may happen.
 */
export class OpenEndedHost extends BaseHost {
  readonly run: Run;
  /** What was in fact done. */
  readonly done: ResourceChange[] = [];
  private readonly draft: Draft;
  private readonly approved: ReadonlyMap<string, ResourceChange>;
  private readonly replace: ReadonlySet<string>;
  /** By resource, the approved delete-first replacements of objects that depend on it. */
  private readonly users = new Map<string, ResourceChange[]>();
  private readonly wanted = new Set<string>();
  private readonly removals = new Map<string, Promise<void>>();
  /** The old halves of create-first replacements. */
  private readonly superseded: ResourceChange[] = [];

  constructor(
    runtime: Runtime,
    private readonly plan: Plan,
    private readonly recorder: Recorder,
    source: Source,
    private readonly allowLateChanges: boolean,
  ) {
    super(runtime, { purpose: "apply", selection: plan.selection, timestamp: plan.timestamp });
    this.draft = new Draft(recorder.state.clone(), new Map(), false);
    this.approved = new Map(plan.changes.map((change) => [formatObjectId(change), change]));
    this.replace = new Set(plan.replace.map(formatInstance));
    for (const change of plan.changes.filter(({ action }) => action === "delete-then-create")) {
      for (const used of plan.priorState.get(change)?.dependencies ?? []) {
        const users = this.users.get(used) ?? [];
        users.push(change);
        this.users.set(used, users);
      }
    }
    this.run = source.run(this);
  }

  /** The approved builds that the source has not come for. */
  missed(): ResourceChange[] {
    return this.unwanted().filter(({ action }) => does(action, "create", "update"));
  }

  /** Removes replaced objects, and those that neither the plan nor this run has wanted. */
  async removeLeftovers(): Promise<void> {
    const orphans = this.unwanted().filter(({ action }) => action === "delete" || action === "forget");
    this.done.push(...orphans);
    await this.removeInOrder([...orphans, ...this.superseded]);
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    const { address } = goal;
    const name = formatInstance(address);
    this.wanted.add(name);
    const origin = this.draft.claim(goal);
    if (origin) await this.move(origin, address);
    if (goal.skipped) return storedOutcome(this.recorder.state.get(goal), await this.resourceSchema(goal, goal));

    const [client, config] = await this.prepare(goal);
    const madeWay = this.removals.get(name);
    await madeWay;
    const request = { goal, config, replaceRequested: this.replace.has(name) };
    const change = await this.inTurn(() => planManaged(this.draft, client, request));
    const approved = this.approved.get(formatInstance(origin ?? address));
    holdToApproval(client, change, approved, this.allowLateChanges);
    if (change.action === "no-op") this.draft.amend(client, { dependencies: goal.dependencies });
    await this.recordFindings(client);
    const action = madeWay ? "delete-then-create" : change.action;
    this.done.push({ ...change, action, importing: change.importing ?? approved?.importing });
    if (change.action === "no-op") return outcomeOf(change);

    if (change.action === "delete-then-create") await this.makeWay(change);
    const deposeAs = change.action === "create-then-delete" ? newDeposedKey() : undefined;
    const work = { client, change, goal, config, deposeAs, isFinal: true };
    const { value } = await this.inTurn(() => build(this.recorder, work));
    if (deposeAs)
      this.superseded.push({ ...change, previousAddress: origin ?? approved?.previousAddress, deposed: deposeAs });
    return { status: "planned", action, before: change.before, value };
  }

  private unwanted(): ResourceChange[] {
    return this.plan.changes.filter((change) => !this.wanted.has(formatObjectId(change)));
  }

  private async move(origin: InstanceAddress, address: InstanceAddress): Promise<void> {
    this.wanted.add(formatInstance(origin));
    const object = this.draft.priorState.get({ address });
    if (!object) return;
    await this.recorder.record({
      edits: [
        { kind: "remove", id: { address: origin } },
        { kind: "put", object },
      ],
    });
  }

  /** Planning may have imported the object, or learned what it depends on. */
  private async recordFindings({ id }: ObjectClient): Promise<void> {
    const object = this.draft.priorState.get(id);
    if (!object || isDeepStrictEqual(object, this.recorder.state.get(id))) return;
    await this.recorder.record({ edits: [{ kind: "put", object }] });
  }

  /** Deletes an object ahead of its replacement, after those of its users that are to be replaced in the same way. */
  private async makeWay(change: ResourceChange): Promise<void> {
    const isToGo = (name: string): boolean => !this.wanted.has(name) || this.removals.has(name);
    const users = (this.users.get(formatConfigResource(change.address)) ?? []).filter((user) =>
      isToGo(formatObjectId(user)),
    );
    if (!(await this.removeInOrder([change, ...users]))) throw BLOCKED;
  }

  /** Says whether all of them went. */
  private removeInOrder(changes: readonly ResourceChange[]): Promise<boolean> {
    const removals = changes.map(
      (change): ResourceChange => ({
        ...change,
        action: change.action === "forget" ? "forget" : "delete",
        after: nullValue(),
        dependencies: [],
        private: this.recorder.state.get(change)?.private,
      }),
    );
    const schedule = new Schedule(order(removals, this.recorder.state));
    const work = schedule.tasks.flatMap((task) => {
      if (!task.change) return [];
      const { change } = task;
      const name = formatObjectId(change);
      const removal =
        this.removals.get(name) ??
        schedule.turnOf(task).then((isClear) => (isClear ? this.remove(change) : Promise.reject(BLOCKED)));
      this.removals.set(name, removal);
      removal.then(
        () => schedule.end(task, true),
        () => schedule.end(task, false),
      );
      return [removal];
    });
    return this.failures.settle(work);
  }

  private async remove(change: ResourceChange): Promise<void> {
    const id = { address: change.address, deposed: change.deposed };
    const stored = this.recorder.state.get(id);
    if (!stored) return;
    if (change.action === "forget") return this.inTurn(() => forget(this.recorder, { id, runtime: this.runtime }));
    const removal = await this.run.removal(stored);
    const client = await this.client(id, removal);
    await this.inTurn(() => destroy(this.recorder, client, change, removal.provision));
    this.draft.storedState.remove(id);
    this.draft.priorState.remove(id);
  }
}

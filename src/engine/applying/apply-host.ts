import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Recorder } from "../../state/recorder.ts";
import { formatObjectId, type ProviderRecords, type State } from "../../state/state.ts";
import type { Value } from "../../values/value.ts";
import { does } from "../actions.ts";
import { BaseHost } from "../base-host.ts";
import { Ephemerals } from "../ephemerals.ts";
import { BLOCKED } from "../failures.ts";
import { InstanceIndex } from "../instance-index.ts";
import type { ObjectClient } from "../object-client.ts";
import { type Reading, readData } from "../objects/read.ts";
import { order } from "../ordering/order.ts";
import type { Task } from "../ordering/task.ts";
import { storedOutcome, unchanged } from "../outcome.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { NO_BOOKKEEPING } from "../planning/draft.ts";
import type { Runtime } from "../runtime.ts";
import type { Goal, Outcome, Run } from "../source.ts";
import { build, destroy, forget, newDeposedKey } from "./operations.ts";
import { Schedule } from "./schedule.ts";

/** Carries out a plan. Builds wait for the source to supply their final configuration; removals go by themselves. */
export class ApplyHost extends BaseHost {
  readonly schedule: Schedule;
  override readonly instances = new InstanceIndex(() => wantedInstances(this.plan));
  override readonly knownOutputs: ReadonlySet<string>;
  readonly ephemerals = new Ephemerals(this.failures);
  private readonly changes: ReadonlyMap<string, ResourceChange>;
  private readonly deposedKeys = new Map<ResourceChange, string>();
  private busy = 0;

  constructor(
    runtime: Runtime,
    private readonly plan: Plan,
    private readonly recorder: Recorder,
  ) {
    const purpose = plan.mode === "destroy" ? "apply-destroy" : "apply";
    super(runtime, { purpose, selection: plan.selection, timestamp: plan.timestamp });
    this.knownOutputs = new Set(plan.outputs.filter(({ after }) => !after.hasUnknown).map(({ name }) => name));
    this.changes = new Map(plan.changes.map((change) => [formatObjectId(change), change]));
    this.schedule = new Schedule(order(plan.changes, plan.priorState));
    for (const change of plan.changes) {
      if (change.action === "create-then-delete") this.deposedKeys.set(change, newDeposedKey());
    }
    this.failures.onFailure(() => this.checkForStall());
  }

  override register(goal: Goal): Promise<Outcome> {
    const task = goal.skipped ? undefined : this.schedule.claim(formatInstance(goal.address));
    return task ? this.perform(task, () => super.register(goal)) : super.register(goal);
  }

  /** Runs a removal when its turn comes. */
  remove(task: Task, change: ResourceChange, run: Run, isHeldBack: boolean): Promise<void> {
    return this.perform(task, async () => {
      if (isHeldBack) throw BLOCKED;
      const id = { address: change.address, deposed: change.deposed ?? this.deposedKeys.get(change) };
      if (does(change.action, "forget")) return this.inTurn(() => forget(this.recorder, { id, runtime: this.runtime }));
      const stored = this.recorder.state.get(id);
      const removal = await run.removal({ ...id, provider: change.provider, private: stored?.private });
      const client = await this.client(id, removal);
      return this.inTurn(() => destroy(this.recorder, client, change, removal.provision));
    });
  }

  protected async answer(goal: Goal): Promise<Outcome> {
    const { address } = goal;
    const change =
      goal.skipped || this.purpose === "apply-destroy" ? undefined : this.changes.get(formatInstance(address));
    if (change?.action === "no-op") return unchanged(change.after);
    const isOpened = address.mode === "ephemeral" && !goal.skipped;
    if (!isOpened && (!change || change.after.kind === "null")) return this.unplanned(goal);

    const [client, config] = await this.prepare(goal);
    return await this.inTurn(async (endTurn) => {
      if (isOpened || !change) return unchanged(await this.ephemerals.open(client, config));
      const { before, action } = change;
      if (address.mode === "data")
        return { status: "planned", before, action, ...(await this.read(client, goal, config)) };
      const deposeAs = this.deposedKeys.get(change);
      const { value } = await build(this.recorder, { client, change, goal, config, deposeAs, endTurn });
      return { status: "planned", action, before, value };
    });
  }

  protected override get state(): State {
    return this.recorder.state;
  }

  protected override keepRecords(providers: ProviderRecords): Promise<void> {
    return this.recorder.record({ edits: [{ kind: "providers", providers }] });
  }

  protected override track<T>(work: Promise<T>): Promise<T> {
    this.busy++;
    work.then(this.onWorkEnded, this.onWorkEnded);
    return work;
  }

  private readonly onWorkEnded = (): void => {
    this.busy--;
    this.checkForStall();
  };

  /** Data that was read while planning, and whatever the plan leaves alone. */
  private async unplanned(goal: Goal): Promise<Outcome> {
    const stored = this.plan.priorState.get({ address: goal.address });
    if (goal.skipped || this.purpose === "apply-destroy" || (stored && goal.address.mode === "data")) {
      return storedOutcome(stored, await this.resourceSchema(goal, goal));
    }
    const detail = `${formatInstance(goal.address)} was not wanted when the plan was made. Plan again.`;
    throw new TufaError([error("Resource instance not in the plan", detail, goal.locate?.([]))]);
  }

  private async read(client: ObjectClient, goal: Goal, config: Value): Promise<Reading> {
    const read = await readData(client, config, goal.forCheck);
    if (read.problem === undefined) {
      await this.recorder.record({ edits: [{ kind: "put", object: client.toState(read, NO_BOOKKEEPING) }] });
    }
    return read;
  }

  private async perform<T>(task: Task, work: () => Promise<T>): Promise<T> {
    let succeeded = false;
    try {
      if (task.waits.size > 0 && !(await this.schedule.turnOf(task))) throw BLOCKED;
      const result = await this.failures.guard(work());
      succeeded = true;
      return result;
    } finally {
      this.schedule.end(task, succeeded);
    }
  }

  /**
   * After a failure, the source may never come for some builds, while its other goals wait for removals that wait for
   * those. Once nothing is running, that is what has happened.
   */
  private checkForStall(): void {
    if (!this.failures.any || this.busy > 0) return;
    setImmediate(() => {
      if (this.busy === 0) this.schedule.abandonUnclaimed();
    });
  }
}

/** Data that was read while planning has no change. */
function wantedInstances({ changes, priorState }: Plan): InstanceAddress[] {
  const planned = changes.filter(({ after }) => after.kind !== "null");
  const read = priorState.objects().filter(({ address }) => address.mode === "data");
  return [...planned, ...read].map(({ address }) => address);
}

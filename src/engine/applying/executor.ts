import { randomBytes } from "node:crypto";
import type { InstanceAddress } from "../../addresses/resource.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Operation, Recorder } from "../../state/recorder.ts";
import { formatObjectId, type ObjectId, type ProviderRecords, type State } from "../../state/state.ts";
import type { Value } from "../../values/value.ts";
import { does } from "../actions.ts";
import { BaseHost } from "../base-host.ts";
import { Deferrals } from "../deferral/deferrals.ts";
import { InstanceIndex } from "../instance-index.ts";
import type { Task } from "../ordering/task.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { leftOut } from "../planning/in-use.ts";
import type { Runtime } from "../runtime.ts";
import { isPartial } from "../selection.ts";
import type { Goal, Outcome, Run, RunResult, Source } from "../source.ts";
import type { ApprovedBuild } from "./final-plan.ts";
import { Intent } from "./intent.ts";
import { Lookahead } from "./lookahead.ts";
import { type Attempt, build, destroy, forget } from "./operations.ts";
import type { Schedule } from "./schedule.ts";
import { type Slot, WriteAhead } from "./write-ahead.ts";

/** Decides what an apply does and when. The executor does it. */
export interface ApplyPolicy {
  /** The order of the changes that are settled before the source runs. */
  readonly schedule?: Schedule;
  /** The changes as they were carried out. */
  readonly done: readonly ResourceChange[];
  answer(goal: Goal): Promise<Outcome>;
  /** Makes the removals that go beside the source's run. */
  removeEarly?(): Promise<unknown>;
  /** The approved builds that the source did not come for. Asked when its run has ended. */
  missed(): readonly ResourceChange[];
  /** Makes the remaining removals. Called only when nothing has failed. */
  removeLate(): Promise<unknown>;
}

/** Carries out a plan. Builds wait for the source to supply their final configuration; removals go by themselves. */
export class Executor extends BaseHost {
  override readonly instances = new InstanceIndex(() => wantedInstances(this.plan));
  override readonly knownOutputs: ReadonlySet<string>;
  override readonly notes: Map<string, string>;
  readonly policy: ApplyPolicy;
  /** Where the old object of each create-first replacement has gone. */
  readonly deposedKeys = new Map<ResourceChange, string>();
  /** Those that have been scheduled, by object. */
  readonly removals = new Map<string, Promise<void>>();
  private readonly writeAhead: WriteAhead | undefined;
  private readonly lookahead = new Lookahead(this.runtime, () => this.state);
  readonly run: Run;
  private busy = 0;

  constructor(
    runtime: Runtime,
    readonly source: Source,
    readonly plan: Plan,
    readonly recorder: Recorder,
    policyFor: (executor: Executor) => ApplyPolicy,
  ) {
    const purpose = plan.mode === "destroy" ? "apply-destroy" : "apply";
    super(runtime, {
      purpose,
      selection: plan.selection,
      timestamp: plan.timestamp,
      deferrals: new Deferrals(false, plan.deferred),
    });
    this.knownOutputs = new Set(plan.outputs.filter(({ after }) => !after.hasUnknown).map(({ name }) => name));
    this.notes = new Map(plan.notes);
    // Whoever asks for one change at a time expects each to be reported before the next begins.
    const isAhead = recorder.remoteWrites && runtime.parallelism > 1;
    this.writeAhead = isAhead
      ? new WriteAhead(recorder, runtime.parallelism, (work) => this.withSlot(work))
      : undefined;
    this.actions.add(plan.invocations ?? []);
    this.policy = policyFor(this);
    this.failures.onFailure(() => this.checkForStall());
    this.run = source.run(this);
  }

  /** Makes the removals beside and after the run of the source. Errors are in `failures`. */
  async execute(): Promise<RunResult> {
    const removingEarly = this.policy.removeEarly?.();
    const result = await this.run.finished;
    this.refuseMissed(this.policy.missed());
    await Promise.all([removingEarly, this.failures.any || this.policy.removeLate()]);
    await this.ephemerals.close();
    return result;
  }

  override register(goal: Goal): Promise<Outcome> {
    const { schedule } = this.policy;
    const task = goal.skipped ? undefined : schedule?.claim(goal);
    if (!schedule || !task) return super.register(goal);
    return schedule.perform(task, () => this.failures.guard(super.register(goal)));
  }

  /** Creates or updates an object, and gives its value. */
  async build(work: ApprovedBuild): Promise<Value> {
    const deposeAs = work.change.action === "create-then-delete" ? randomBytes(4).toString("hex") : undefined;
    if (deposeAs) this.deposedKeys.set(work.change, deposeAs);
    const operation: Operation = { action: work.change.action === "update" ? "update" : "create", ...work.client.id };
    const intent = new Intent(this.recorder, operation);
    const turn = this.lookahead.join(work, this.writeAhead ? undefined : intent, this.mayCallAhead);
    try {
      const built = await this.operate(intent, this.writeAhead, (attempt) => {
        const { slot, finalPlan } = turn.take(attempt.slot);
        return build({ ...attempt, slot }, { ...work, deposeAs, finalPlan });
      });
      return built.value;
    } finally {
      turn.leave();
    }
  }

  /** Makes removals as their schedule allows, each once however many schedules have it. Says whether all were made. */
  remove(schedule: Schedule, tasks: readonly Task[], onRemoved?: (id: ObjectId) => void): Promise<boolean> {
    const work = tasks.flatMap((task) => {
      const { change } = task;
      if (!change) return [];
      const name = formatObjectId(change);
      const earlier = this.removals.get(name);
      if (earlier) return schedule.endWith(task, earlier);
      this.scheduledRemovals.push(change);
      const removal = schedule
        .perform(task, () => this.failures.guard(this.removeObject(change)))
        .then(() => onRemoved?.(change));
      this.removals.set(name, removal);
      return removal;
    });
    return this.failures.settle(work);
  }

  protected answer(goal: Goal): Promise<Outcome> {
    return this.policy.answer(goal);
  }

  override get state(): State {
    return this.recorder.state;
  }

  protected override keepRecords(providers: ProviderRecords): Promise<void> {
    return this.recorder.record({ edits: [{ kind: "providers", providers }] });
  }

  protected override track<T>(work: Promise<T>): Promise<T> {
    this.busy++;
    const onEnd = (): void => {
      this.busy--;
      this.checkForStall();
    };
    work.then(onEnd, onEnd);
    return work;
  }

  private async removeObject(change: ResourceChange): Promise<void> {
    const id = { address: change.address, deposed: change.deposed ?? this.deposedKeys.get(change) };
    const stored = this.state.get(id);
    if (!stored) return;
    if (does(change.action, "forget")) return this.withSlot(() => forget(this.recorder, id, this.emit));
    const removal = await this.run.removal({ ...id, provider: change.provider, private: stored.private });
    const client = await this.client(id, removal);
    // A delete is not in flight while its provisioners run.
    const writeAhead = removal.provision ? undefined : this.writeAhead;
    await this.operate(new Intent(this.recorder, { action: "delete", ...id }), writeAhead, (attempt) =>
      destroy(attempt, client, change, removal.provision),
    );
  }

  private operate<T>(
    intent: Intent,
    writeAhead: WriteAhead | undefined,
    work: (attempt: Attempt) => Promise<T>,
  ): Promise<T> {
    const { recorder } = this;
    const inSlot = (slot: Slot): Promise<T> => work({ recorder, intent, slot });
    const running = writeAhead
      ? writeAhead.run(intent, this.signal, inSlot)
      : this.withSlot((release) => inSlot({ release, continueAfter: (recording, more) => recording.then(more) }));
    return this.track(running.finally(() => intent.withdraw()));
  }

  private refuseMissed(missed: readonly ResourceChange[]): void {
    if (missed.length === 0 || this.failures.any) return;
    const names = missed.map(formatObjectId).join(", ");
    const detail = `The plan has changes for ${names}, which the configuration no longer asks for. Plan again.`;
    this.failures.add(new TufaError([error("Planned changes were not applied", detail)]));
  }

  /**
   * After a failure, the source may never come for some builds, while its other goals wait for removals that wait for
   * those. Once nothing is running, that is what has happened.
   */
  private checkForStall(): void {
    if (!this.failures.any || this.busy > 0) return;
    setImmediate(() => {
      if (this.busy === 0) this.policy.schedule?.abandonUnclaimed();
    });
  }
}

/** Data that was read while planning has no change, nor has what a plan defers or its selection leaves alone. */
function wantedInstances({ changes, priorState, selection, deferred = [] }: Plan): InstanceAddress[] {
  const planned = changes.filter(({ after }) => after.kind !== "null");
  const read = priorState.objects().filter(({ address }) => address.mode === "data");
  const leftAlone = isPartial(selection) ? leftOut(priorState, changes) : [];
  const later = deferred.flatMap(({ address: { module, resource }, isDeletion }) =>
    resource && !isDeletion ? [{ module, ...resource }] : [],
  );
  return [...[...planned, ...read, ...leftAlone].map(({ address }) => address), ...later];
}

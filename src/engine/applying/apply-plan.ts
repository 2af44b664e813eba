import { isDeepStrictEqual } from "node:util";
import { formatConfigResource } from "../../addresses/resource.ts";
import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Recorder } from "../../state/recorder.ts";
import { formatObjectId, type State, type StateEdit, type StateObject } from "../../state/state.ts";
import type { Failures } from "../failures.ts";
import { reachable } from "../ordering/cycles.ts";
import type { Task } from "../ordering/task.ts";
import { withOutputs } from "../outputs.ts";
import { hasChanges, type Plan, type ResourceChange, summarize } from "../plan.ts";
import { recordsInUse } from "../provider-records.ts";
import type { Runtime } from "../runtime.ts";
import { admits } from "../selection.ts";
import type { RunResult, Source } from "../source.ts";
import { ApplyHost } from "./apply-host.ts";

export interface ApplyOptions {
  /** Lets an open-ended source go beyond the plan, with creates and updates that the plan could not see. */
  readonly allowLateChanges?: boolean;
}

/** Returns the plan as it was carried out. Whatever was done is in the recorder's state, also when this rejects. */
export async function applyPlan(
  runtime: Runtime,
  source: Source,
  plan: Plan,
  recorder: Recorder,
  options: ApplyOptions = {},
): Promise<Plan> {
  if (plan.errored) fail("Cannot apply incomplete plan", "Planning failed, so this plan can be shown but not applied.");
  if (source.isOpenEnded && plan.mode === "normal") return applyOpenEnded(runtime, source, plan, recorder, options);
  const host = new ApplyHost(runtime, plan, recorder);
  const { schedule, failures } = host;
  await recorder.record({ edits: startingEdits(recorder.state, plan) });
  if (plan.mode === "refresh-only") return plan;

  runtime.emit({ type: "apply-start", steps: schedule.tasks.filter((task) => task.change).length });
  const run = source.run(host);
  const remove = (tasks: readonly Task[], isHeldBack = false): Promise<boolean> =>
    failures.settle(
      tasks.flatMap((task) =>
        task.kind === "remove" && task.change ? [host.remove(task, task.change, run, isHeldBack)] : [],
      ),
    );
  const early = source.removesLast ? neededByBuilds(schedule.tasks) : new Set(schedule.tasks);
  const removals = remove([...early]);
  const result = await run.finished;
  refuseMissed(
    schedule.abandonUnclaimed().flatMap(({ change }) => change ?? []),
    failures,
  );
  await Promise.all([
    removals,
    remove(
      schedule.tasks.filter((task) => !early.has(task)),
      failures.any,
    ),
  ]);
  await host.ephemerals.close();
  const edits = [
    ...closingEdits(recorder.state, plan, result),
    ...(failures.any ? [] : postponedDependencies(recorder.state, plan)),
  ];
  await failures.settle([recorder.record({ edits })]);
  await failures.settle([recorder.record({ edits: unusedRecordEdits(recorder.state) })]);
  failures.throwIfAny();
  return plan;
}

async function applyOpenEnded(
  runtime: Runtime,
  source: Source,
  plan: Plan,
  recorder: Recorder,
  { allowLateChanges = false }: ApplyOptions,
): Promise<Plan> {
  const { OpenEndedHost } = await import("./open-ended-host.ts");
  await recorder.record({ edits: startingEdits(recorder.state, plan) });
  const { add, change, destroy, forget } = summarize(plan.changes);
  runtime.emit({ type: "apply-start", steps: add + change + destroy + forget });
  // A plan without changes is applied without anybody being asked.
  const host = new OpenEndedHost(runtime, plan, recorder, source, allowLateChanges && hasChanges(plan));
  const { failures } = host;
  const result = await host.run.finished;
  refuseMissed(host.missed(), failures);
  if (!failures.any) await host.removeLeftovers();
  await failures.settle([recorder.record({ edits: closingEdits(recorder.state, plan, result) })]);
  failures.throwIfAny();
  return { ...plan, changes: host.done };
}

function refuseMissed(missed: readonly ResourceChange[], failures: Failures): void {
  if (missed.length === 0 || failures.any) return;
  const names = missed.map(formatObjectId).join(", ");
  const detail = `The plan has changes for ${names}, which the configuration no longer asks for. Plan again.`;
  failures.add(new TufaError([error("Planned changes were not applied", detail)]));
}

function neededByBuilds(tasks: readonly Task[]): Set<Task> {
  return reachable(
    tasks.filter(({ kind }) => kind === "build"),
    (task) => task.waits.keys(),
  );
}

function unusedRecordEdits(state: State): StateEdit[] {
  const providers = recordsInUse(state);
  return providers.size < state.providers.size ? [{ kind: "providers", providers }] : [];
}

/** What planning found out: moves, upgrades, refreshed and imported objects, data, and known outputs. */
function startingEdits(stored: State, plan: Plan): StateEdit[] {
  const { priorState } = plan;
  const gone = stored.objects().filter((object) => !priorState.get(object));
  const changed = priorState.objects().filter((object) => !isSame(object, stored.get(object)));
  const outputs = new Map(priorState.outputs);
  for (const { name, action } of plan.outputs) if (action === "delete") outputs.delete(name);
  return [
    { kind: "providers", providers: priorState.providers },
    ...gone.map(removal),
    ...changed.map((object): StateEdit => ({ kind: "put", object })),
    { kind: "outputs", outputs },
    { kind: "checks", checks: plan.checks },
  ];
}

function closingEdits(state: State, plan: Plan, result: RunResult): StateEdit[] {
  const checks: StateEdit = { kind: "checks", checks: result.checks };
  if (plan.mode === "normal") return [{ kind: "outputs", outputs: withOutputs(state.outputs, result.outputs) }, checks];
  return [...spentData(state, plan).map(removal), checks];
}

/** The data sources that a destroy has reached, and that nothing which remains depends on. */
function spentData(state: State, { selection }: Plan): StateObject[] {
  const objects = state.objects();
  const used = new Set(objects.flatMap(({ address, dependencies }) => (address.mode === "data" ? [] : dependencies)));
  return objects.filter(
    ({ address }) => address.mode === "data" && admits(selection, address) && !used.has(formatConfigResource(address)),
  );
}

/** See `recordDependencies`. */
function postponedDependencies(state: State, { changes }: Plan): StateEdit[] {
  return changes.flatMap((change) => {
    const { action, dependencies } = change;
    const object = action === "no-op" ? state.get(change) : undefined;
    return object && object.dependencies.length < dependencies.length
      ? [{ kind: "put", object: { ...object, dependencies } }]
      : [];
  });
}

function removal({ address, deposed }: StateObject): StateEdit {
  return { kind: "remove", id: { address, deposed } };
}

function isSame(object: StateObject, other: StateObject | undefined): boolean {
  return other !== undefined && object.attributes === other.attributes && isDeepStrictEqual(object, other);
}

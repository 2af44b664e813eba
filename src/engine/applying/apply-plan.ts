import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Recorder } from "../../state/recorder.ts";
import { formatObjectId } from "../../state/state.ts";
import { reachable } from "../../support/cycles.ts";
import type { Failures } from "../failures.ts";
import type { Task } from "../ordering/task.ts";
import { withOutputs } from "../outputs.ts";
import { hasChanges, type Plan, type ResourceChange, summarize } from "../plan.ts";
import type { Runtime } from "../runtime.ts";
import type { RunResult, Source } from "../source.ts";
import { outputsFromState } from "../state-host.ts";
import { ApplyHost } from "./apply-host.ts";
import { closingEdits, postponedDependencies, startingEdits, unusedRecordEdits } from "./state-edits.ts";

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
  if (plan.mode === "refresh-only") {
    await settleOutputs(runtime, source, plan, recorder);
    return plan;
  }

  runtime.emit({ type: "apply-start", steps: schedule.tasks.filter((task) => task.change).length });
  const result = await carryOut(host, source);
  await host.ephemerals.close();
  const postponed = failures.any ? [] : postponedDependencies(recorder.state, plan);
  const edits = [...closingEdits(recorder.state, plan, source, result), ...postponed];
  await failures.settle([recorder.record({ edits })]);
  await failures.settle([recorder.record({ edits: unusedRecordEdits(recorder.state) })]);
  failures.throwIfAny();
  return plan;
}

/** A refresh leaves an output unknown if its object is gone, or if it calls a function such as `timestamp`. */
async function settleOutputs(runtime: Runtime, source: Source, plan: Plan, recorder: Recorder): Promise<void> {
  const open = new Set(plan.outputs.filter(({ after }) => after.hasUnknown).map(({ name }) => name));
  if (open.size === 0) return;
  const evaluated = await outputsFromState(runtime, source, recorder.state, "apply-refresh");
  const outputs = withOutputs(
    recorder.state.outputs,
    [...evaluated].filter(([name]) => open.has(name)),
  );
  await recorder.record({ edits: [{ kind: "outputs", outputs }] });
}

/** Runs the source for the builds, and the removals beside it. */
async function carryOut(host: ApplyHost, source: Source): Promise<RunResult> {
  const { schedule, failures } = host;
  const run = source.run(host);
  const remove = (tasks: readonly Task[], isHeldBack: boolean): Promise<boolean> =>
    failures.settle(tasks.flatMap((task) => (task.change ? host.remove(task, task.change, run, isHeldBack) : [])));

  const removals = schedule.tasks.filter(({ kind }) => kind === "remove");
  const needed = source.removesLast ? neededByBuilds(schedule.tasks) : new Set(removals);
  const early = removals.filter((task) => needed.has(task));
  const late = removals.filter((task) => !needed.has(task));

  const removingEarly = remove(early, false);
  const result = await run.finished;
  const missed = schedule.abandonUnclaimed().flatMap(({ change }) => change ?? []);
  refuseMissed(missed, failures);
  await Promise.all([removingEarly, remove(late, failures.any)]);
  return result;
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
  await failures.settle([recorder.record({ edits: closingEdits(recorder.state, plan, source, result) })]);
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

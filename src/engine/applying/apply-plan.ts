import { fail } from "../../diagnostics/diagnostic.ts";
import type { Recorder } from "../../state/recorder.ts";
import { actionSteps } from "../actions.ts";
import { applyInvocation } from "../direct-invocation.ts";
import { withOutputs } from "../outputs.ts";
import type { Plan } from "../plan.ts";
import type { Runtime } from "../runtime.ts";
import type { Source } from "../source.ts";
import { outputsFromState } from "../state-host.ts";
import type { ApproveLate } from "./approval.ts";
import { Executor } from "./executor.ts";
import { PlannedPolicy } from "./planned-policy.ts";
import { ReplannedPolicy } from "./replanned-policy.ts";
import { closingEdits, postponedDependencies, startingEdits, unusedRecordEdits } from "./state-edits.ts";

export interface ApplyOptions {
  /** Without it, an open-ended source may make no create or update that the plan did not show. */
  readonly approveLate?: ApproveLate;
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
  await recorder.record({ edits: startingEdits(recorder.state, plan), canWait: true });
  if (plan.mode === "refresh-only") {
    await settleOutputs(runtime, source, plan, recorder);
    if (plan.invocations?.length) await applyInvocation(runtime, source, plan);
    return plan;
  }

  const steps = plan.changes.flatMap(({ action }) => actionSteps(action)).filter((step) => step !== "open");
  runtime.emit({ type: "apply-start", steps: steps.length });
  const isReplanned = source.isOpenEnded && plan.mode === "normal";
  const orphans = isReplanned ? await (await import("./rehearsal.ts")).orphansToGoFirst(runtime, source, plan) : [];
  const executor = new Executor(runtime, source, plan, recorder, (host) =>
    isReplanned ? new ReplannedPolicy(host, orphans, options.approveLate) : new PlannedPolicy(host),
  );
  const { failures, policy } = executor;
  const result = await executor.execute();
  const postponed = failures.any ? [] : postponedDependencies(recorder.state, policy.done);
  const edits = [...closingEdits(recorder.state, plan, source, result), ...postponed];
  await failures.settle([recorder.record({ edits, canWait: true })]);
  await failures.settle([recorder.record({ edits: unusedRecordEdits(recorder.state) })]);
  failures.throwIfAny();
  return { ...plan, changes: policy.done };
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

import { isDeepStrictEqual } from "node:util";
import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import type { Recorder } from "../../state/recorder.ts";
import { formatObjectId, type State, type StateEdit, type StateObject } from "../../state/state.ts";
import { withOutputs } from "../outputs.ts";
import type { Plan } from "../plan.ts";
import type { Runtime } from "../runtime.ts";
import { admits } from "../selection.ts";
import type { RunResult, Source } from "../source.ts";
import { ApplyHost } from "./apply-host.ts";

/** Whatever was done is in the recorder's state, also when this rejects. */
export async function applyPlan(runtime: Runtime, source: Source, plan: Plan, recorder: Recorder): Promise<void> {
  if (plan.errored) fail("Cannot apply incomplete plan", "Planning failed, so this plan can be shown but not applied.");
  const host = new ApplyHost(runtime, plan, recorder);
  const { schedule, failures } = host;
  await recorder.record({ edits: startingEdits(recorder.state, plan) });
  if (plan.mode === "refresh-only") return;

  runtime.emit({ type: "apply-start", steps: schedule.tasks.filter((task) => task.change).length });
  const run = source.run(host);
  const removals = failures.settle(
    schedule.tasks.flatMap((task) =>
      task.kind === "remove" && task.change ? [host.remove(task, task.change, run)] : [],
    ),
  );
  const result = await run.finished;
  const missed = schedule.abandonUnclaimed().flatMap(({ change }) => (change ? [formatObjectId(change)] : []));
  if (missed.length > 0 && !failures.any) {
    const detail = `The plan has changes for ${missed.join(", ")}, which the configuration no longer asks for. Plan again.`;
    failures.add(new TufaError([error("Planned changes were not applied", detail)]));
  }
  await removals;
  await host.ephemerals.close();
  await failures.settle([recorder.record({ edits: closingEdits(recorder.state, plan, result) })]);
  failures.throwIfAny();
}

/** What planning found out: moves, upgrades, refreshed and imported objects, data, and known outputs. */
function startingEdits(stored: State, plan: Plan): StateEdit[] {
  const { priorState } = plan;
  const gone = stored.objects().filter((object) => !priorState.get(object));
  const changed = priorState.objects().filter((object) => !isSame(object, stored.get(object)));
  const outputs = new Map(priorState.outputs);
  for (const { name, action } of plan.outputs) if (action === "delete") outputs.delete(name);
  return [
    ...gone.map(removal),
    ...changed.map((object): StateEdit => ({ kind: "put", object })),
    { kind: "outputs", outputs },
    { kind: "checks", checks: plan.checks },
  ];
}

function closingEdits(state: State, plan: Plan, result: RunResult): StateEdit[] {
  const checks: StateEdit = { kind: "checks", checks: result.checks };
  if (plan.mode === "normal") return [{ kind: "outputs", outputs: withOutputs(state.outputs, result.outputs) }, checks];
  const data = state.objects().filter(({ address }) => address.mode === "data" && admits(plan.selection, address));
  return [...data.map(removal), checks];
}

function removal({ address, deposed }: StateObject): StateEdit {
  return { kind: "remove", id: { address, deposed } };
}

function isSame(object: StateObject, other: StateObject | undefined): boolean {
  return other !== undefined && object.attributes === other.attributes && isDeepStrictEqual(object, other);
}

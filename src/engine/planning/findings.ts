// What a finished draft gives a plan.

import { formatConfigResource } from "../../addresses/resource.ts";
import { compareObjectIds, State } from "../../state/state.ts";
import { outputChanges, withKnownOutputs } from "../outputs.ts";
import { isComplete, type OutputChange, type Plan, type ResourceChange } from "../plan.ts";
import type { RunResult } from "../source.ts";
import type { Draft } from "./draft.ts";
import type { PlanHost } from "./plan-host.ts";

/** The changes as the plan lists them. */
export function finalChanges(draft: Draft): ResourceChange[] {
  return spreadCreateBeforeDestroy(draft).sort(compareObjectIds);
}

/** What a create-first resource depends on must be create-first too, or the old objects could not outlive the new. */
function spreadCreateBeforeDestroy({ changes, priorState }: Draft): ResourceChange[] {
  const wanted = changes.filter((change) => change.after.kind !== "null" && change.createBeforeDestroy);
  const lists = new Set(wanted.map((change) => change.dependencies));
  const forced = new Set([...lists].flat());
  return changes.map((change) => {
    if (change.address.mode !== "managed" || change.after.kind === "null") return change;
    if (!change.createBeforeDestroy && !forced.has(formatConfigResource(change.address))) return change;
    const object = priorState.get(change);
    if (object) priorState.put({ ...object, createBeforeDestroy: true });
    const action = change.action === "delete-then-create" ? "create-then-delete" : change.action;
    return { ...change, action, createBeforeDestroy: true };
  });
}

export function findings(
  host: PlanHost,
  result: RunResult,
): Omit<Plan, "mode" | "selection" | "replace" | "timestamp" | "changes"> {
  const { draft, purpose, failures, refresher } = host;
  const outputs = planOutputs(host, result);
  return {
    drift: purpose === "plan-destroy" ? [] : draft.drift.sort(compareObjectIds),
    outputs,
    checks: result.checks,
    invocations: host.actions.all(),
    relevantAttributes: [],
    priorState: draft.priorState,
    previousData: dataOf(draft.storedState),
    schemas: draft.schemas,
    notes: host.notes,
    deferred: host.deferrals.all,
    unread: refresher.passes.mode === "minimal" ? refresher.unread : undefined,
    errored: failures.any,
  };
}

function dataOf(state: State): State {
  const data = new State();
  for (const object of state.objects()) if (object.address.mode === "data") data.put(object);
  return data;
}

export function planOutputs({ draft, selection, failures, deferrals }: PlanHost, result: RunResult): OutputChange[] {
  const stored = draft.storedState.outputs;
  const sawAll = !failures.any && isComplete({ selection, deferred: deferrals.all });
  const dropped = sawAll ? [...stored.keys()].filter((name) => !result.outputs.has(name)) : [];
  draft.priorState.outputs = withKnownOutputs(stored, result.outputs);
  return outputChanges(stored, result.outputs, dropped);
}

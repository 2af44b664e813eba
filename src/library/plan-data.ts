import { formatInstance } from "../addresses/resource.ts";
import { formatTarget } from "../addresses/target.ts";
import { actionSteps } from "../engine/actions.ts";
import { type ResourceChange, summarize } from "../engine/plan.ts";
import { planJson } from "../render/json/plan.ts";
import { listedChanges, reportedDrift } from "../render/plan-parts.ts";
import { toPlain } from "../values/plain.ts";
import type { SavedPlan } from "../workspace/plans/plan.ts";
import { formatPlan } from "../workspace/plans/plan-format.ts";
import type { PlannedChange, WorkspacePlan } from "./types.ts";

/** A plan as data that can cross between processes. */
export interface PlanData extends Pick<WorkspacePlan, "summary" | "changes" | "drift" | "unread" | "deferred"> {
  /** In the format of a saved plan. */
  readonly stored: string;
  readonly json: string;
}

export function planData(saved: SavedPlan): PlanData {
  const { plan } = saved;
  return {
    summary: summarize(plan.changes),
    changes: listedChanges(plan).map(publicChange),
    drift: reportedDrift(plan).map(publicChange),
    unread: plan.unread,
    deferred: (plan.deferred ?? []).map(({ address, reason, waitsFor }) => ({
      address: formatTarget(address),
      reason,
      waitsFor,
    })),
    stored: formatPlan(saved),
    json: planJson({ ...saved, ...saved.schemas }),
  };
}

function publicChange(change: ResourceChange): PlannedChange {
  const { address, previousAddress, deposed, action, reason, importing } = change;
  return {
    address: formatInstance(address),
    previousAddress: previousAddress && formatInstance(previousAddress),
    deposed,
    mode: address.mode,
    type: address.type,
    actions: action === "no-op" ? [action] : actionSteps(action),
    reason,
    importId: importing?.id,
    before: toPlain(change.before),
    after: toPlain(change.after),
  };
}

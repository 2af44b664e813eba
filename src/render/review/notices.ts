// What a reviewer has to know of a plan as a whole. Every view shows all of it.

import { formatTarget } from "../../addresses/target.ts";
import type { Plan, PlanDiagnostic } from "../../engine/plan.ts";
import { isPartial } from "../../engine/selection.ts";
import { plural } from "../../support/plural.ts";
import { deferredLine } from "../deferred.ts";
import { describeInvocation } from "../invocations.ts";
import { noChangesLine } from "../plan.ts";
import { listedChanges, unreadNotes } from "../plan-parts.ts";
import { createStyle } from "../style.ts";
import { planTotals } from "../totals.ts";

export interface PlanNotice {
  /** As `show -summary -json` spells them. */
  readonly kind: "error" | "check" | "deferred" | "target" | "exclude" | "refresh" | "action" | "warning";
  readonly title: string;
  /** It may have several lines, or be empty. */
  readonly detail: string;
}

/** The most serious first. Operations that an earlier run left in flight are among the warnings. */
export function noticesOf(plan: Plan): PlanNotice[] {
  const checks = failedChecks(plan);
  const failed = new Set(checks.map(({ address }) => address));
  const diagnostics = plan.diagnostics ?? [];
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const warnings = diagnostics.filter(
    ({ severity, checkable }) => severity === "warning" && !failed.has(checkable ?? ""),
  );
  const incomplete: PlanNotice = {
    kind: "error",
    title: "This plan is incomplete, and cannot be applied.",
    detail: "",
  };
  return [
    ...(plan.errored ? [incomplete] : []),
    ...errors.map(diagnosticNotice),
    ...checks.map(({ address, messages }): PlanNotice => {
      return { kind: "check", title: `Check failed: ${address}`, detail: messages.join("\n") };
    }),
    ...scopeNotices(plan),
    ...actionNotices(plan),
    ...warnings.map(diagnosticNotice),
  ];
}

/** Those that the listing does not give in its own words. */
export function unlistedNotices(plan: Plan): PlanNotice[] {
  return noticesOf({ ...plan, deferred: [], invocations: [], unread: undefined });
}

export function isAlarming({ kind }: PlanNotice): boolean {
  return kind === "error" || kind === "check";
}

/** One sentence or two that are true of the whole plan. */
export function headlineOf(plan: Plan): string {
  const actions = plan.invocations?.length ?? 0;
  const hasChanges = listedChanges(plan).length + actions > 0;
  const totals = planTotals(plan);
  if (plan.errored) return `Planning failed.${hasChanges ? ` Until then: ${totals}` : ""}`;
  if (hasChanges) return totals;
  const failed = failedChecks(plan).length;
  return idleHeadline(plan, failed > 0) + (failed > 0 ? ` ${plural(failed, "check")} failed.` : "");
}

function idleHeadline(plan: Plan, hasFailedChecks: boolean): string {
  const outputs = plan.outputs.filter(({ action }) => action !== "no-op").length;
  if (plan.mode === "refresh-only" && plan.drift.length + outputs > 0) {
    return `Refresh only: ${plural(plan.drift.length, "object")} and ${plural(outputs, "output")} to update in state.`;
  }
  if (plan.deferred?.length) return `No object can change yet: ${plural(plan.deferred.length, "block")} deferred.`;
  if (outputs > 0) return `Outputs only: ${plural(outputs, "output")} to change, and no objects.`;
  const isWhole = !isPartial(plan.selection) && !plan.skippedRefresh && !plan.unread;
  if (!isWhole) return "No changes in what was looked at.";
  return hasFailedChecks ? "No changes." : noChangesLine(plan.mode, createStyle(false));
}

function failedChecks({ checks }: Plan): { readonly address: string; readonly messages: readonly string[] }[] {
  return checks.flatMap(({ instances }) => instances.filter(({ status }) => status === "fail"));
}

function scopeNotices(plan: Plan): PlanNotice[] {
  const { targets, excludes } = plan.selection;
  const notices: PlanNotice[] = [];
  if (plan.deferred?.length) {
    notices.push({
      kind: "deferred",
      title: "Deferred to a later round:",
      detail: plan.deferred.map(deferredLine).join("\n"),
    });
  }
  if (targets.length > 0) {
    const title = "Limited with -target, so other changes may be left out:";
    notices.push({ kind: "target", title, detail: targets.map(formatTarget).join("\n") });
  }
  if (excludes.length > 0) {
    const title = "Left out with -exclude, along with all that depends on them:";
    notices.push({ kind: "exclude", title, detail: excludes.map(formatTarget).join("\n") });
  }
  const skipped = plan.skippedRefresh ? ["Planned with -refresh=false, so changes outside Tufa went unseen."] : [];
  for (const title of [...skipped, ...unreadNotes(plan)]) notices.push({ kind: "refresh", title, detail: "" });
  return notices;
}

function actionNotices({ invocations = [] }: Plan): PlanNotice[] {
  const detail = invocations.map(describeInvocation).join("\n");
  return invocations.length > 0 ? [{ kind: "action", title: "The apply also runs actions:", detail }] : [];
}

function diagnosticNotice({ severity, summary, detail, place }: PlanDiagnostic): PlanNotice {
  const title = `${severity === "error" ? "Error" : "Warning"}: ${summary}${place ? ` (${place})` : ""}`;
  return { kind: severity, title, detail };
}

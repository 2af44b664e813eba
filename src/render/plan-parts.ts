import { isVisible, type OutputChange, type Plan, type ResourceChange } from "../engine/plan.ts";
import { plural } from "../support/plural.ts";

/** The changes that people are told about. Dropping a data source from state is not one. */
export function listedChanges(plan: Plan): ResourceChange[] {
  return plan.changes.filter((change) => {
    const { mode } = change.address;
    return isVisible(change) && (mode === "managed" || (mode === "data" && change.action !== "delete"));
  });
}

/** A move alone counts as drift only in a refresh-only plan, where no change shows it. */
export function reportedDrift(plan: Plan): ResourceChange[] {
  return plan.drift.filter((change) => plan.mode === "refresh-only" || change.action !== "no-op");
}

/** One secret side may give away the other, so the JSON forms have one flag for both. */
export function isSensitiveOutput(output: OutputChange): boolean {
  return output.beforeSensitive || output.afterSensitive;
}

/** What a minimal refresh has left out: one sentence, or none for any other plan. */
export function unreadNotes({ unread }: Plan): string[] {
  if (unread === undefined) return [];
  if (unread === 0) return ["Minimal refresh: 0 objects went unread."];
  return [`Minimal refresh: ${plural(unread, "object")} went unread, and may have changed outside Tufa.`];
}

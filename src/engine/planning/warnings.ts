// What a plan says besides its changes.

import { isPattern } from "../../addresses/pattern.ts";
import { formatInstance, formatResource, type InstanceAddress } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { type Report, warning } from "../../diagnostics/diagnostic.ts";
import { formatObjectId, type ObjectId } from "../../state/state.ts";
import { does } from "../actions.ts";
import { isComplete, type Plan, type ResourceChange } from "../plan.ts";
import type { Locate } from "../source.ts";
import { keepingOldObject, leftOut, usersOf } from "./in-use.ts";
import type { PlanHost } from "./plan-host.ts";

const MOST_LISTED = 10;

export function listOf(objects: readonly ObjectId[]): string {
  const lines = objects.slice(0, MOST_LISTED).map((object) => `\n  ${formatObjectId(object)}`);
  return lines.join("") + (objects.length > MOST_LISTED ? `\n  and ${objects.length - MOST_LISTED} more` : "");
}

export function warnOfConsequences(
  host: PlanHost,
  changes: readonly ResourceChange[],
  replace: readonly InstanceAddress[],
): void {
  const { selection, deferrals, declared, report } = host;
  const { priorState } = host.draft;
  const wantedNow = replace.filter((address) => !deferrals.covers(targetOfInstance(address)));
  warnOfUnmatchedReplace(wantedNow, declared, report);
  warnOfUsersLeftOut({ changes, priorState, selection, deferred: deferrals.all }, report);
  // A tainted object runs no destroy provisioner in any case.
  const deposing = changes.filter(
    (change) => change.action === "create-then-delete" && !priorState.get(change)?.tainted,
  );
  const names = new Set(deposing.map(formatObjectId));
  for (const goal of host.provisioned)
    if (names.has(formatObjectId(goal))) warnOfSkippedProvisioner(goal, goal.locate, report);
}

export function warnOfSpared(objects: readonly ObjectId[], report: Report): void {
  if (objects.length === 0) return;
  const detail = `Objects that this plan leaves out may still use these, so they stay until a plan covers their users:${listOf(objects)}`;
  report(warning("Objects in use are not deleted", detail));
}

/** Of the old objects that stay, and of those that go although something outside the selection uses them. */
function warnOfUsersLeftOut(
  plan: Pick<Plan, "changes" | "priorState" | "selection" | "deferred">,
  report: Report,
): void {
  const { changes, priorState } = plan;
  if (isComplete(plan)) return;
  const keeping = keepingOldObject(plan);
  if (keeping.size > 0) {
    const detail = `Objects that this plan leaves out may still use these. Each is replaced, and the old object stays, deposed, until a plan covers its users:${listOf([...keeping])}`;
    report(warning("Replaced objects in use are not deleted", detail));
  }
  const deleted = changes.filter((change) => does(change.action, "delete") && !keeping.has(change));
  const users = deleted.length === 0 ? [] : usersOf(deleted, leftOut(priorState, changes));
  if (users.length === 0) return;
  const detail = `This plan leaves these out, and they were made from something that it deletes or replaces:${listOf(users)}`;
  report(warning("Objects left out may lose what they use", detail));
}

export function warnOfSkippedProvisioner(id: ObjectId, locate: Locate | undefined, report: Report): void {
  const detail = `With create_before_destroy, the old object of ${formatObjectId(id)} is deleted without running its destroy provisioners.`;
  report(warning("Destroy provisioner will not run", detail, locate?.([])));
}

function warnOfUnmatchedReplace(
  replace: readonly InstanceAddress[],
  declared: ReadonlyMap<string, InstanceAddress>,
  report: Report,
): void {
  for (const address of replace.filter(
    (wanted) => !declared.has(formatInstance(wanted)) && !isPattern(targetOfInstance(wanted)),
  )) {
    const sibling = [...declared.values()].find((other) => formatResource(other) === formatResource(address));
    const remedy = sibling ? ` Name one instance, such as ${formatInstance(sibling)}.` : "";
    const detail = `-replace=${formatInstance(address)} matches no instance.${remedy}`;
    report(warning("Incompletely-matched force-replace resource instance", detail));
  }
}

import { formatInstance } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { formatObjectId, type StateObject } from "../../state/state.ts";
import type { ObjectClient } from "../object-client.ts";
import { planDeletion } from "../objects/diff.ts";
import { isComplete } from "../plan.ts";
import { admits } from "../selection.ts";
import type { Removal, Run } from "../source.ts";
import { type DependenciesOf, dependentsOfTargets, selectedForDestroy } from "./destroy-selection.ts";
import { leftOut, stillUsed } from "./in-use.ts";
import type { PlanHost } from "./plan-host.ts";
import { refuseDestruction } from "./plan-managed.ts";
import type { Survey } from "./survey.ts";
import { warnOfSkippedProvisioner, warnOfSpared } from "./warnings.ts";

/** Plans for the objects that the source no longer wants: orphans and deposed objects, or in a destroy, all. */
export async function planRemovals(host: PlanHost, run: Run, survey: Survey | undefined): Promise<void> {
  const { purpose, draft, selection } = host;
  const isDestroying = purpose === "plan-destroy";
  const dependenciesOf: DependenciesOf = async (address) =>
    (await run.dependenciesOf?.(address)) ?? survey?.dependenciesOf(address);
  const leaving = await (isDestroying
    ? selectedForDestroy(draft.storedState, selection, dependenciesOf)
    : unwanted(host, run));
  const planLeaving = async (object: StateObject): Promise<void> => {
    if (object.address.mode !== "managed") return draft.priorState.remove(object);
    const removal = await run.removal(object);
    const dependencies = (isDestroying && (await dependenciesOf(object.address))) || [];
    const { provider } = removal;
    await host.unlessDeferred(object, { provider, dependencies: provider.dependencies }, async () => {
      const client = await host.client(object, removal);
      const plan = (): Promise<void> => planRemoval(host, client, removal, { ...object, dependencies });
      await host.withObserved(client, () => host.planWithSlot(client, plan));
    });
    if (!host.declared.has(formatInstance(object.address)))
      host.deferrals.markAsDeletion(targetOfInstance(object.address));
  };
  await host.failures.settle(leaving.map(planLeaving));
  const dependents = isDestroying ? await dependentsOfTargets(draft, selection, dependenciesOf) : [];
  await host.failures.settle(dependents.map(planLeaving));
  if (host.deferrals.isActive) withdrawStillUsed(host);
  if (leaving.some(({ address }) => address.mode === "managed")) await confirm(host, run);
}

async function confirm({ draft, failures }: PlanHost, run: Run): Promise<void> {
  if (failures.any || !run.confirmRemovals) return;
  await failures.settle([run.confirmRemovals()]);
  if (!failures.any) return;
  const kept = draft.changes.filter(({ action }) => action !== "delete" && action !== "forget");
  draft.changes.splice(0, Infinity, ...kept);
}

/** A deletion may turn out to be deferred, and then so must be that of whatever the object uses. */
function withdrawStillUsed({ draft, selection }: PlanHost): void {
  const deletions = draft.changes.filter(({ action }) => action === "delete");
  const doomed = deletions.flatMap((change) => draft.priorState.get(change) ?? []);
  const used = new Set(stillUsed(doomed, leftOut(draft.priorState, draft.changes), selection).map(formatObjectId));
  for (const change of deletions.filter((each) => used.has(formatObjectId(each)))) {
    draft.changes.splice(draft.changes.indexOf(change), 1);
  }
}

/** After a failure nothing is deleted, but whether it would have been can show the failure to be needless. */
export async function probeRemovals(host: PlanHost, run: Run, objects: readonly StateObject[]): Promise<void> {
  const probe = async (object: StateObject): Promise<void> => {
    host.draft.pending.decide(object, true);
    if (host.declared.has(formatInstance(object.address))) return;
    const client = (await run.selects(object)) && (await host.client(object, await run.removal(object)));
    const found = client && (await host.withObserved(client, async (now) => now));
    if (!found || found.value.kind === "null") host.draft.pending.decide(object, false);
  };
  await Promise.allSettled(objects.map(probe));
}

async function unwanted(host: PlanHost, run: Run): Promise<StateObject[]> {
  const { draft, declared, selection, failures, deferrals } = host;
  // A target needs the current objects of what it depends on, and has no use for the deposed ones.
  const candidates = draft.storedState
    .objects()
    .filter(({ address, deposed }) =>
      deposed === undefined ? !declared.has(formatInstance(address)) : admits(selection, address),
    );
  const isSelected = async (object: StateObject): Promise<boolean> =>
    !deferrals.covers(targetOfInstance(object.address)) && run.selects(object);
  const verdicts = await failures.all(candidates.map(isSelected));
  const selected = candidates.filter((_, index) => verdicts[index]);
  if (host.purpose !== "plan" || isComplete({ selection, deferred: deferrals.all })) return selected;
  const spared = new Set(stillUsed(selected, leftOut(draft.priorState, [...draft.changes, ...selected]), selection));
  warnOfSpared([...spared], host.report);
  return selected.filter((object) => !spared.has(object));
}

async function planRemoval(host: PlanHost, client: ObjectClient, removal: Removal, object: StateObject): Promise<void> {
  const { draft, purpose } = host;
  const prior = await draft.observe(client);
  if (purpose === "plan-refresh") return;
  const isDeposed = object.deposed !== undefined;
  const nothing = client.absent.value;
  if (prior.value.kind === "null") {
    if (isDeposed) draft.add(client, { action: "no-op", before: nothing, after: nothing });
    return;
  }
  const isReleased = removal.forget === true && purpose === "plan";
  const skipsDestroy = !isReleased && (removal.skipDestroy ?? object.skipDestroy) === true;
  const forget = isReleased || skipsDestroy || removal.retain === true;
  const reason = isDeposed || purpose === "plan-destroy" ? undefined : reasonFor(host, client, removal);
  draft.add(client, {
    action: forget ? "forget" : "delete",
    reason: skipsDestroy ? `forgot_because_lifecycle_destroy_in_${removal.skipDestroy ? "config" : "state"}` : reason,
    ...(purpose === "plan-destroy" && { previousAddress: undefined }),
    before: prior.value,
    after: nothing,
    private: forget ? undefined : await planDeletion(client, prior),
    identity: prior.identity,
    dependencies: object.dependencies,
    createBeforeDestroy: object.createBeforeDestroy,
  });
  if (isDeposed && !forget && removal.provision) warnOfSkippedProvisioner(client.id, removal.locate, host.report);
  if (removal.preventDestroy && !isReleased && !skipsDestroy && !isDeposed) refuseDestruction(client);
}

function reasonFor({ draft }: PlanHost, client: ObjectClient, removal: Removal): Removal["reason"] {
  const reason = removal.reason ?? "delete_because_no_resource_config";
  const movedNowhere = reason === "delete_because_no_resource_config" && draft.origins.has(client.name);
  return movedNowhere ? "delete_because_no_move_target" : reason;
}

import { ignoreFailure } from "../../diagnostics/causes.ts";
import type { RemoteObject } from "../../providers/provider.ts";
import { toJson } from "../../values/json.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { type Action, isReplace } from "../actions.ts";
import type { ObjectClient } from "../object-client.ts";
import { diff, type ObjectDiff } from "../objects/diff.ts";
import { importObject } from "../objects/read.ts";
import type { Reason, ResourceChange } from "../plan.ts";
import type { Goal, Planned } from "../source.ts";
import { type Draft, NO_BOOKKEEPING } from "./draft.ts";

export interface InstanceRequest {
  readonly goal: Goal;
  readonly config: Value;
  /** Named by `-replace`. */
  readonly replaceRequested: boolean;
  /** What the provider has already said that it would do to one version of the object. */
  earlier?: { readonly prior: RemoteObject; readonly result: ObjectDiff };
}

interface Start {
  readonly prior: RemoteObject;
  readonly config: Value;
  readonly importing?: ResourceChange["importing"];
}

/** Plans one managed instance. A replacement is delete-first unless the provider has a say, and may be turned around afterwards. */
export async function planManaged(
  draft: Draft,
  client: ObjectClient,
  request: InstanceRequest,
): Promise<ResourceChange> {
  const { goal } = request;
  const { prior, config, importing } = await start(draft, client, request);
  const stored = draft.priorState.get(client.id);
  const tainted = stored?.tainted === true;
  const result = await diffFrom(client, tainted ? client.absent : prior, config, request).catch((cause: unknown) => {
    // Generated configuration that the provider refuses is still worth writing, for the user to mend.
    if (importing?.generatedConfig)
      draft.add(client, { action: "no-op", before: prior.value, after: prior.value, importing });
    throw cause;
  });

  const { verdict } = result;
  const replaceBy = goal.skipDestroy ? "forget-then-create" : (result.replaceBy ?? "delete-then-create");
  const action: Action = tainted || verdict === "replace" ? replaceBy : verdict;
  const { planned } = result;
  const createBeforeDestroy = goal.createBeforeDestroy === true;
  const kept = action === "no-op" ? draft.keep(client, prior) : undefined;
  // Only what changes is planned again in the apply.
  if (kept) client.runtime.accepted.delete(client.name);
  const change = draft.add(client, {
    action,
    reason: reasonFor(result, tainted, request),
    before: kept ?? prior.value,
    after: kept ?? planned.value,
    replacePaths: result.replacePaths,
    hiddenPaths: goal.hiddenPaths,
    importing,
    private: planned.private,
    identity: planned.identity,
    dependencies: goal.dependencies,
    createBeforeDestroy,
  });
  if (action === "create" && config.hasUnknown) draft.unknownArguments.add(client.name);
  // An object that is to be replaced will never use anything new.
  if (action === "no-op" || action === "update") {
    draft.declaredDependencies.push({ id: client.id, dependencies: goal.dependencies, isSettled: action === "no-op" });
  }
  draft.amend(client, { createBeforeDestroy });
  if (goal.skipDestroy || stored?.skipDestroy) draft.amend(client, { skipDestroy: goal.skipDestroy });

  if (goal.preventDestroy && isReplace(action)) refuseDestruction(client);
  return change;
}

/** Whether the instance would need no change if its object were this. Planning it afterwards does not ask again. */
export async function needsNoChange(
  client: ObjectClient,
  prior: RemoteObject,
  request: InstanceRequest,
): Promise<boolean> {
  const result = await diffFrom(client, prior, request.config, request).catch(ignoreFailure);
  request.earlier = result && { prior, result };
  return result?.verdict === "no-op";
}

function diffFrom(
  client: ObjectClient,
  prior: RemoteObject,
  config: Value,
  { goal, replaceRequested, earlier }: InstanceRequest,
): Promise<ObjectDiff> {
  if (earlier?.prior === prior) return Promise.resolve(earlier.result);
  return diff(client, {
    prior,
    config,
    ignored: goal,
    forceReplace: replaceRequested || goal.replaceTriggered === true,
  });
}

export function outcomeOf({ before, after, action }: ResourceChange): Planned {
  return { status: "planned", action, before, value: after };
}

async function start(draft: Draft, client: ObjectClient, { goal, config }: InstanceRequest): Promise<Start> {
  const id = goal.importId;
  if (id === undefined || draft.storedState.get(client.id)) return { prior: await draft.observe(client), config };
  const imported = await importObject(client, id);
  const generated = await goal.generate?.(imported.value);
  const prior = client.applyMarks(imported, generated ? nullValue() : config);
  draft.remember(client, prior, NO_BOOKKEEPING);
  const named = typeof id === "string" ? { id } : { id: imported.identity?.json ?? toJson(id), isIdentity: true };
  return { prior, config: generated?.config ?? config, importing: { ...named, generatedConfig: generated?.text } };
}

function reasonFor(
  { verdict }: ObjectDiff,
  tainted: boolean,
  { goal, replaceRequested }: InstanceRequest,
): Reason | undefined {
  // OpenTofu gives this reason for a new object too.
  if (goal.replaceTriggered) return "replace_by_triggers";
  if (verdict !== "replace" && !tainted) return undefined;
  if (tainted) return "replace_because_tainted";
  return replaceRequested ? "replace_by_request" : "replace_because_cannot_update";
}

export function refuseDestruction(client: ObjectClient): never {
  const { protection = "prevent_destroy" } = client.subject;
  return client.fail(
    "Instance cannot be destroyed",
    `This plan would destroy ${client.name}, which has ${protection} set. ` +
      `Turn ${protection} off, or leave the instance out with -exclude.`,
  );
}

import { isDeepStrictEqual } from "node:util";
import { compareInstances, formatConfigResource, type InstanceAddress } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { type Diagnostic, TufaError } from "../../diagnostics/diagnostic.ts";
import { formatObjectId, State, type StateObject } from "../../state/state.ts";
import { compareStrings } from "../../values/order.ts";
import { does } from "../actions.ts";
import { Deferrals } from "../deferral/deferrals.ts";
import { order } from "../ordering/order.ts";
import { outputChanges, withKnownOutputs } from "../outputs.ts";
import type { OutputChange, Plan, PlanMode, ResourceChange, Selection } from "../plan.ts";
import { isComplete } from "../plan.ts";
import { recordReads } from "../provenance/record.ts";
import type { Purpose } from "../purpose.ts";
import { type Passes, planInPasses } from "../refresh/passes.ts";
import type { Runtime } from "../runtime.ts";
import { silenced } from "../runtime.ts";
import { isPartial } from "../selection.ts";
import type { Move, RunResult, Source } from "../source.ts";
import { targetsUsedData } from "./destroy-selection.ts";
import { Draft } from "./draft.ts";
import { applyMoves, compileMoves, distinctMoves, stillDeclared } from "./moves.ts";
import { requireConverted, requireMovesSelected, requireUsersSelected } from "./partial-plans.ts";
import { patternMatches } from "./pattern-matches.ts";
import { PlanHost } from "./plan-host.ts";
import { recordDependencies } from "./recorded-dependencies.ts";
import { planRemovals, probeRemovals } from "./removals.ts";
import { Survey } from "./survey.ts";
import { warnOfSkippedProvisioner, warnOfUnmatchedReplace, warnOfUsersLeftOut } from "./warnings.ts";

const PURPOSES: Readonly<Record<PlanMode, Purpose>> = {
  normal: "plan",
  destroy: "plan-destroy",
  "refresh-only": "plan-refresh",
};

export interface PlanRequest {
  readonly mode: PlanMode;
  readonly selection: Selection;
  readonly replace: readonly InstanceAddress[];
  readonly refresh: boolean;
  /** The plan will be neither saved nor summarised, so what arguments read matters only for which drift to list. */
  readonly skipsCauses?: boolean;
  /** Refreshes only what would change, and what that depends on. In a destroy, that is everything. */
  readonly minimalRefresh?: boolean;
  /** Leaves what cannot be planned yet for a later round. Only in a normal plan. */
  readonly allowDeferral?: boolean;
  /** Moves to plan with as if they were written. */
  readonly assumedMoves?: readonly Move[];
}

export interface PlanResult {
  readonly plan: Plan;
  /** If there are any, the plan is `errored` and holds what was planned before them. */
  readonly errors: readonly Diagnostic[];
  /** The instances to be created that have an argument which is not known yet. */
  readonly unknownArguments: ReadonlySet<string>;
}

/** What an earlier attempt at the same plan found out too late. */
interface Hindsight {
  readonly moves: readonly Move[];
  /** The objects that held back a read, and then did not change. */
  readonly unchanging: ReadonlySet<string>;
}

/** Plans against a copy of the state. */
export async function makePlan(
  runtime: Runtime,
  source: Source,
  given: State,
  request: PlanRequest,
): Promise<PlanResult> {
  const stored = request.mode === "destroy" ? await withoutOutdatedData(runtime, source, given, request) : given;
  const isMinimal = request.minimalRefresh === true && request.mode === "normal";
  const refreshing = isMinimal ? "minimal" : "all";
  return planInPasses(runtime, request.refresh ? refreshing : "none", (passRuntime, passes) =>
    planOnce(passRuntime, source, stored, request, passes),
  );
}

/** As under the peers, a targeted data source that cannot be read before some change is made takes no user along. */
async function withoutOutdatedData(
  runtime: Runtime,
  source: Source,
  stored: State,
  request: PlanRequest,
): Promise<State> {
  if (!targetsUsedData(stored, request.selection)) return stored;
  const { plan } = await makePlan(silenced(runtime), source, stored, { ...request, mode: "normal", skipsCauses: true });
  const state = stored.clone();
  for (const change of plan.changes) if (change.action === "read") state.remove(change);
  return state;
}

async function planOnce(
  runtime: Runtime,
  source: Source,
  stored: State,
  request: PlanRequest,
  passes: Passes,
  hindsight: Hindsight = { moves: [], unchanging: new Set() },
): Promise<PlanResult> {
  const { moves: revealed, unchanging } = hindsight;
  const { mode, selection, replace } = request;
  const state = stored.clone();
  const written = [...(await source.moves(state)), ...(request.assumedMoves ?? [])];
  let rules = compileMoves([...written, ...revealed]);
  const origins = applyMoves(rules, state, runtime.report);
  requireMovesSelected(origins, state, selection);

  const needsSurvey = isPartial(selection) || source.revealsMoves || rules.some(({ range }) => range);
  const survey = mode === "destroy" && needsSurvey ? await Survey.of(runtime, source, state) : undefined;

  const timestamp = new Date().toISOString().replace(/\.\d+Z$/, "Z");
  const deferrals = new Deferrals(request.allowDeferral === true && mode === "normal");
  const draft = new Draft(state, origins, unchanging);
  const host = new PlanHost(
    runtime,
    { purpose: PURPOSES[mode], selection, timestamp, deferrals },
    draft,
    replace,
    passes,
  );
  const { failures, refresher } = host;
  const toRefresh = state
    .objects()
    .filter((object) => object.address.mode === "managed" && passes.refreshes(formatObjectId(object)));
  runtime.emit({ type: "plan-start", steps: toRefresh.length });
  const run = source.run(host);
  // A destroy comes to all its objects at once, and a move to another type is the new provider's to make.
  const keepsType = ({ address }: StateObject): boolean => (draft.originOf(address) ?? address).type === address.type;
  if (mode !== "destroy") refresher.expect(toRefresh.filter(keepsType), run);
  const result = await run.finished;
  const found = distinctMoves([...revealed, ...[result, survey].flatMap((each) => each?.moves?.(stored) ?? [])]);
  if (found.length > revealed.length) {
    rules = compileMoves([...written, ...found]);
    if (!isDeepStrictEqual(origins, applyMoves(rules, stored.clone(), runtime.report))) {
      await refresher.scheduler.close();
      await host.ephemerals.close();
      return planOnce(runtime, source, stored, request, passes, { moves: found, unchanging });
    }
  }
  const leftBehind = stillDeclared(rules, survey?.instances() ?? host.declared.values());
  if (leftBehind.length > 0) failures.add(new TufaError(leftBehind));
  // After a failure, what the source has not mentioned may well be wanted still.
  if (!failures.any) await failures.settle([planRemovals(host, run, survey)]);
  if (failures.any) await probeRemovals(host, run, draft.pending.presumed());
  else requireConverted(host);
  await refresher.finish({
    changes: draft.changes,
    outputs: () => planOutputs(host, result),
    stored: draft.storedState,
    run,
  });
  await host.ephemerals.close();
  const mistaken = draft.pending.mistaken();
  if (mistaken.length > 0 && !passes.isRepeated && !runtime.signal.aborted) {
    return planOnce(runtime, source, stored, request, passes, {
      moves: found,
      unchanging: new Set([...unchanging, ...mistaken]),
    });
  }

  // An import whose plan was then deferred has not been made.
  for (const object of deferrals.isActive ? draft.priorState.objects() : []) {
    if (!state.get(object) && deferrals.covers(targetOfInstance(object.address))) draft.priorState.remove(object);
  }
  recordDependencies(draft.priorState, draft.declaredDependencies);
  const changes = spreadCreateBeforeDestroy(draft).sort(compareChanges);
  if (!failures.any) requireUsersSelected(host, changes);
  const given = [...selection.targets, ...selection.excludes, ...replace.map(targetOfInstance)];
  const instances = (): InstanceAddress[] => [
    ...host.declared.values(),
    ...state.objects().map(({ address }) => address),
  ];
  const matches = failures.any ? undefined : patternMatches(given, instances, source);
  if (!failures.any) {
    warnOfConsequences(host, changes, replace);
    // Only to learn now, and not halfway through an apply, that no order exists. Every other wait can give way.
    const awaitsProvider = changes.some(
      ({ action, providerDependencies }) => does(action, "delete") && providerDependencies.length > 0,
    );
    if (awaitsProvider && !source.isOpenEnded) order(changes, draft.priorState);
  }
  const plan = { mode, selection, replace, matches, timestamp, changes, ...findings(host, result) };
  const tracer = request.skipsCauses && plan.drift.length === 0 ? undefined : result.tracer;
  const reads = tracer && recordReads(plan, tracer, (address) => draft.pending.changesHoldingBack(address));
  return {
    plan: { ...plan, ...reads, skippedRefresh: !request.refresh },
    errors: failures.errors,
    unknownArguments: draft.unknownArguments,
  };
}

function warnOfConsequences(
  host: PlanHost,
  changes: readonly ResourceChange[],
  replace: readonly InstanceAddress[],
): void {
  const {
    draft: { priorState },
    selection,
    report,
  } = host;
  warnOfUnmatchedReplace(
    replace.filter((address) => !host.deferrals.covers(targetOfInstance(address))),
    host.declared,
    report,
  );
  warnOfUsersLeftOut({ changes, priorState, selection, deferred: host.deferrals.all }, report);
  // A tainted object runs no destroy provisioner in any case.
  const deposing = changes.filter(
    (change) => change.action === "create-then-delete" && !priorState.get(change)?.tainted,
  );
  const names = new Set(deposing.map(formatObjectId));
  for (const goal of host.provisioned)
    if (names.has(formatObjectId(goal))) warnOfSkippedProvisioner(goal, goal.locate, report);
}

function findings(host: PlanHost, result: RunResult): Omit<Plan, keyof PlanRequest | "timestamp" | "changes"> {
  const { draft, purpose, failures, refresher } = host;
  const outputs = planOutputs(host, result);
  return {
    drift: purpose === "plan-destroy" ? [] : draft.drift.sort(compareChanges),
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

function compareChanges(a: ResourceChange, b: ResourceChange): number {
  return compareInstances(a.address, b.address) || compareStrings(a.deposed ?? "", b.deposed ?? "");
}

function planOutputs({ draft, selection, failures, deferrals }: PlanHost, result: RunResult): OutputChange[] {
  const stored = draft.storedState.outputs;
  const sawAll = !failures.any && isComplete({ selection, deferred: deferrals.all });
  const dropped = sawAll ? [...stored.keys()].filter((name) => !result.outputs.has(name)) : [];
  draft.priorState.outputs = withKnownOutputs(stored, result.outputs);
  return outputChanges(stored, result.outputs, dropped);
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

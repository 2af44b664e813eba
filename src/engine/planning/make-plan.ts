import { isDeepStrictEqual } from "node:util";
import type { InstanceAddress } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { type Diagnostic, TufaError } from "../../diagnostics/diagnostic.ts";
import { formatObjectId, type State, type StateObject } from "../../state/state.ts";
import { does } from "../actions.ts";
import { Deferrals } from "../deferral/deferrals.ts";
import { order } from "../ordering/order.ts";
import type { Plan, PlanMode, Selection } from "../plan.ts";
import { recordReads } from "../provenance/record.ts";
import type { Purpose } from "../purpose.ts";
import { type Passes, planInPasses } from "../refresh/passes.ts";
import { type Runtime, silenced } from "../runtime.ts";
import { isPartial } from "../selection.ts";
import type { Move, RunResult, Source } from "../source.ts";
import { targetsUsedData } from "./destroy-selection.ts";
import { Draft } from "./draft.ts";
import { finalChanges, findings, planOutputs } from "./findings.ts";
import { applyMoves, compileMoves, distinctMoves, stillDeclared } from "./moves.ts";
import { requireConverted, requireMovesSelected, requireUsersSelected } from "./partial-plans.ts";
import { patternMatches } from "./pattern-matches.ts";
import { PlanHost } from "./plan-host.ts";
import { recordDependencies } from "./recorded-dependencies.ts";
import { planRemovals, probeRemovals } from "./removals.ts";
import { Survey } from "./survey.ts";
import { warnOfConsequences } from "./warnings.ts";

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

/** As under the peers, a targeted data source takes no user along if it is dropped, or cannot be read before some change. */
async function withoutOutdatedData(
  runtime: Runtime,
  source: Source,
  stored: State,
  request: PlanRequest,
): Promise<State> {
  if (!targetsUsedData(stored, request.selection)) return stored;
  const { plan } = await makePlan(silenced(runtime), source, stored, { ...request, mode: "normal", skipsCauses: true });
  const state = stored.clone();
  for (const object of stored.objects()) {
    if (object.address.mode === "data" && !plan.priorState.get(object)) state.remove(object);
  }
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
  const written = [...(await source.moves(state, PURPOSES[mode])), ...(request.assumedMoves ?? [])];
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
  return completePlan(host, source, request, result, timestamp);
}

/** Makes the checks that need every change to be known, and puts the plan together. */
function completePlan(
  host: PlanHost,
  source: Source,
  request: PlanRequest,
  result: RunResult,
  timestamp: string,
): PlanResult {
  const { mode, selection, replace } = request;
  const { draft, deferrals, failures } = host;
  const state = draft.storedState;
  // An import whose plan was then deferred has not been made.
  for (const object of deferrals.isActive ? draft.priorState.objects() : []) {
    if (!state.get(object) && deferrals.covers(targetOfInstance(object.address))) draft.priorState.remove(object);
  }
  recordDependencies(draft.priorState, draft.declaredDependencies);
  const changes = finalChanges(draft);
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
  const reads =
    tracer && recordReads(plan, tracer, (address) => draft.pending.changesHoldingBack(address), request.skipsCauses);
  return {
    plan: { ...plan, ...reads, skippedRefresh: !request.refresh },
    errors: failures.errors,
    unknownArguments: draft.unknownArguments,
  };
}

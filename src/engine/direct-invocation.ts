// `-invoke`: refreshes what an action refers to, and runs the action. It changes no object.

import type { ActionAddress } from "../addresses/action.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { SchemaTable } from "../state/schema-table.ts";
import { State } from "../state/state.ts";
import type { Plan } from "./plan.ts";
import { makePlan, type PlanResult } from "./planning/make-plan.ts";
import type { ActionInvocation } from "./provider-actions.ts";
import type { Runtime } from "./runtime.ts";
import { EVERYTHING } from "./selection.ts";
import type { Source } from "./source.ts";
import { StateHost } from "./state-host.ts";

export async function planInvocation(
  runtime: Runtime,
  source: Source,
  state: State,
  address: ActionAddress,
  refresh: boolean,
): Promise<PlanResult> {
  const targets = (await source.resourcesBehind?.(new StateHost(runtime, state), address)) ?? [];
  const request = { mode: "refresh-only", selection: { targets, excludes: [] }, replace: [], refresh } as const;
  const result = targets.length > 0 ? await makePlan(runtime, source, state, request) : nothingPlanned(state);
  if (result.errors.length > 0) return result;
  const invocations = await runActions(new StateHost(runtime, result.plan.priorState), source, address);
  return { ...result, plan: { ...result.plan, invocations } };
}

function nothingPlanned(state: State): PlanResult {
  const plan: Plan = {
    mode: "refresh-only",
    selection: EVERYTHING,
    replace: [],
    changes: [],
    drift: [],
    outputs: [],
    checks: state.checks,
    relevantAttributes: [],
    priorState: state.clone(),
    previousData: new State(),
    schemas: new SchemaTable(),
    timestamp: new Date().toISOString().replace(/\.\d+Z$/, "Z"),
    errored: false,
  };
  return { plan, errors: [], unknownArguments: new Set() };
}

export async function applyInvocation(runtime: Runtime, source: Source, plan: Plan): Promise<void> {
  const host = new StateHost(runtime, plan.priorState);
  host.actions.add(plan.invocations ?? []);
  await runActions(host, source);
}

async function runActions(host: StateHost, source: Source, wanted?: ActionAddress): Promise<ActionInvocation[]> {
  const running = source.runActions?.(host, wanted) ?? fail("No such action", "Only HCL has action blocks.");
  await host.failures.settle([running]);
  host.failures.throwIfAny();
  return host.actions.all();
}

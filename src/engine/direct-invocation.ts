// `-invoke`: runs actions with resources as the state has them, and changes nothing else.
import type { ActionAddress } from "../addresses/action.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { SchemaTable } from "../state/schema-table.ts";
import { State } from "../state/state.ts";
import type { Plan } from "./plan.ts";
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
): Promise<Plan> {
  return {
    mode: "normal",
    selection: EVERYTHING,
    replace: [],
    changes: [],
    drift: [],
    outputs: [],
    checks: state.checks,
    relevantAttributes: [],
    invocations: await runActions(new StateHost(runtime, state), source, address),
    priorState: state.clone(),
    previousData: new State(),
    schemas: new SchemaTable(),
    timestamp: new Date().toISOString().replace(/\.\d+Z$/, "Z"),
    errored: false,
  };
}

export function isDirectInvocation({ invocations = [] }: Plan): boolean {
  return invocations.some(({ trigger }) => !trigger);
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

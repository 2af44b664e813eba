// What an apply records besides the results of its operations.

import { isDeepStrictEqual } from "node:util";
import { formatProvider } from "../../addresses/provider.ts";
import { formatConfigResource } from "../../addresses/resource.ts";
import type { State, StateEdit, StateObject } from "../../state/state.ts";
import { withKnownOutputs, withOutputs } from "../outputs.ts";
import type { Plan, ResourceChange } from "../plan.ts";
import { recordsInUse } from "../provider-records.ts";
import { admits } from "../selection.ts";
import type { RunResult, Source } from "../source.ts";

export function unusedRecordEdits(state: State): StateEdit[] {
  const providers = recordsInUse(state);
  return providers.size < state.providers.size ? [{ kind: "providers", providers }] : [];
}

/** What planning found out: moves, upgrades, refreshed and imported objects, data, and known outputs. */
export function startingEdits(stored: State, plan: Plan): StateEdit[] {
  const { priorState } = plan;
  const gone = stored.objects().filter((object) => !priorState.get(object));
  const changed = priorState.objects().filter((object) => !isSame(object, stored.get(object)));
  const outputs = new Map(priorState.outputs);
  for (const { name, action } of plan.outputs) if (action === "delete") outputs.delete(name);
  return [
    { kind: "providers", providers: priorState.providers },
    ...gone.map(removal),
    ...changed.map((object): StateEdit => ({ kind: "put", object })),
    { kind: "outputs", outputs },
    { kind: "checks", checks: plan.checks },
  ];
}

export function closingEdits(state: State, plan: Plan, source: Source, result: RunResult): StateEdit[] {
  const checks: StateEdit = { kind: "checks", checks: result.checks };
  if (plan.mode !== "normal") return [...spentData(state, plan).map(removal), checks];
  // A program runs whole, so its outputs may be unknown merely for lying outside the selection. So may what is deferred.
  const update = source.outputs && !plan.deferred?.length ? withOutputs : withKnownOutputs;
  return [{ kind: "outputs", outputs: update(state.outputs, result.outputs) }, checks];
}

/** The data sources that a destroy has reached, and that nothing which remains depends on. */
function spentData(state: State, { selection }: Plan): StateObject[] {
  const objects = state.objects();
  const used = new Set(objects.flatMap(({ address, dependencies }) => (address.mode === "data" ? [] : dependencies)));
  return objects.filter(
    ({ address }) => address.mode === "data" && admits(selection, address) && !used.has(formatConfigResource(address)),
  );
}

/** See `recordDependencies`. */
export function postponedDependencies(state: State, changes: readonly ResourceChange[]): StateEdit[] {
  return changes.flatMap((change) => {
    const { action, dependencies } = change;
    const object = action === "no-op" ? state.get(change) : undefined;
    return object && object.dependencies.length < dependencies.length
      ? [{ kind: "put", object: { ...object, dependencies } }]
      : [];
  });
}

function removal({ address, deposed }: StateObject): StateEdit {
  return { kind: "remove", id: { address, deposed } };
}

function isSame(object: StateObject, other: StateObject | undefined): boolean {
  if (other === undefined || object.attributes !== other.attributes) return false;
  return object === other || isDeepStrictEqual(comparable(object), comparable(other));
}

/** A field that is left out is the same as one that is undefined. */
function comparable({ address, provider, ...fields }: StateObject): unknown {
  return [
    formatProvider(provider),
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  ];
}

import type { Action } from "../../engine/actions.ts";
import type { Plan } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";
import { listedDrift } from "../plan.ts";
import { isFalseDrift } from "./places.ts";

/** A change that touches nothing but the state. */
export interface StateOnlyChange {
  readonly name: string;
  readonly action: Action;
  readonly text: string;
}

const HAPPENED: Partial<Record<Action, string>> = { delete: "deleted outside Tufa", "no-op": "moved" };

/** What a refresh-only plan records. */
export function recordedDrift({ mode, drift }: Plan): StateOnlyChange[] {
  return (mode === "refresh-only" ? drift : []).map((change) => {
    const changed = isFalseDrift(change) ? "changed by its provider" : "changed outside Tufa";
    const text = `${HAPPENED[change.action] ?? changed}; only state is updated`;
    return { name: formatObjectId(change), action: change.action, text };
  });
}

/** The drift to show with its diff: what the listing has, less what is no change to the object and is not recorded. */
export function reviewedDrift(plan: Plan): ReturnType<typeof listedDrift> {
  return listedDrift(plan).filter(({ change }) => plan.mode === "refresh-only" || !isFalseDrift(change));
}

export function changedOutputs({ outputs }: Plan): StateOnlyChange[] {
  return outputs
    .filter(({ action }) => action !== "no-op")
    .map(({ name, action }) => ({ name: `output.${name}`, action, text: "" }));
}

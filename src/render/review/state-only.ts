import type { Action } from "../../engine/actions.ts";
import type { Plan } from "../../engine/plan.ts";
import { formatObjectId } from "../../state/state.ts";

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
    const text = `${HAPPENED[change.action] ?? "changed outside Tufa"}; only state is updated`;
    return { name: formatObjectId(change), action: change.action, text };
  });
}

export function changedOutputs({ outputs }: Plan): StateOnlyChange[] {
  return outputs
    .filter(({ action }) => action !== "no-op")
    .map(({ name, action }) => ({ name: `output.${name}`, action, text: "" }));
}

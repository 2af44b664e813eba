import type { StateOutput } from "../state/state.ts";
import { equals } from "../values/equality.ts";
import { unmarkDeep } from "../values/marks.ts";
import { compareStrings } from "../values/order.ts";
import { nullValue } from "../values/value.ts";
import type { OutputChange } from "./plan.ts";
import type { OutputGoal } from "./source.ts";

type Stored = ReadonlyMap<string, StateOutput>;
type Wanted = ReadonlyMap<string, OutputGoal>;

export function outputChanges(stored: Stored, wanted: Wanted, dropped: readonly string[]): OutputChange[] {
  const changes = [
    ...[...wanted].map(([name, goal]) => changeOf(name, stored.get(name), goal)),
    ...dropped.map((name) => changeOf(name, stored.get(name), undefined)),
  ];
  return changes.sort((a, b) => compareStrings(a.name, b.name));
}

function changeOf(name: string, stored: StateOutput | undefined, goal: OutputGoal | undefined): OutputChange {
  const values = {
    before: stored?.value ?? nullValue(),
    after: unmarkDeep(goal?.value ?? nullValue()),
    beforeSensitive: stored?.sensitive === true,
    afterSensitive: goal?.sensitive === true,
  };
  if (!goal) return { name, action: "delete", ...values };
  if (!stored) return { name, action: values.after.kind === "null" ? "no-op" : "create", ...values };
  const comparison = equals(values.before, values.after);
  const isSame = comparison.kind === "bool" && comparison.value && stored.sensitive === goal.sensitive;
  return { name, action: isSame ? "no-op" : "update", ...values };
}

/** The stored outputs with every known value put in. A null is not stored. */
export function withOutputs(stored: Stored, wanted: Wanted): Stored {
  const outputs = new Map(stored);
  for (const [name, goal] of wanted) {
    if (goal.value.kind === "null") outputs.delete(name);
    else if (!goal.value.hasUnknown) outputs.set(name, { ...goal, value: unmarkDeep(goal.value) });
  }
  return outputs;
}

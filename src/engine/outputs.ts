import type { StateOutput } from "../state/state.ts";
import { equals } from "../values/equality.ts";
import { unmarkDeep } from "../values/marks.ts";
import { compareStrings } from "../values/order.ts";
import { nullValue } from "../values/value.ts";
import { unknownAsNull } from "../values/walk.ts";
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
  const isDeclaredAlike = stored.sensitive === goal.sensitive && stored.deprecated === goal.deprecated;
  const isSame = comparison.kind === "bool" && comparison.value && isDeclaredAlike;
  return { name, action: isSame ? "no-op" : "update", ...values };
}

/** The stored outputs with every known value put in. */
export function withKnownOutputs(stored: Stored, wanted: Wanted): Stored {
  return withOutputs(
    stored,
    [...wanted].filter(([, { value }]) => !value.hasUnknown),
  );
}

/** A null is not stored. What is unknown, being made from an object that does not exist, is stored as null. */
export function withOutputs(stored: Stored, wanted: Iterable<readonly [string, OutputGoal]>): Stored {
  const outputs = new Map(stored);
  for (const [name, goal] of wanted) {
    if (goal.value.kind === "null") outputs.delete(name);
    else outputs.set(name, { ...goal, value: unknownAsNull(unmarkDeep(goal.value)) });
  }
  return outputs;
}

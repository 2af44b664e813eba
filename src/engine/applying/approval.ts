import { type Action, isReplace } from "../actions.ts";
import type { ObjectClient } from "../object-client.ts";
import { contradictions } from "../objects/consistency.ts";
import { partOf } from "../objects/parts.ts";
import type { ResourceChange } from "../plan.ts";
import { describeDeviation } from "./operations.ts";

/** For each approved action, those that do no more harm. */
const COVERED: Partial<Record<Action, readonly Action[]>> = {
  create: ["create"],
  update: ["update"],
  "forget-then-create": ["update", "forget-then-create"],
  "create-then-delete": ["update", "forget-then-create", "create-then-delete"],
  "delete-then-create": ["create", "update", "forget-then-create", "create-then-delete", "delete-then-create"],
};

/** Refuses a change, planned in the middle of an apply, that goes beyond what was approved for the instance. */
export function holdToApproval(
  client: ObjectClient,
  change: ResourceChange,
  approved: ResourceChange | undefined,
  allowLateChanges: boolean,
): void {
  if (change.action === "no-op" && !change.importing) return;
  if (allowLateChanges && (!isReplace(change.action) || approved?.action === "delete")) return;
  if (allowLateChanges && change.action === "forget-then-create") return;
  if (!approved || !COVERED[approved.action]?.includes(change.action)) {
    client.fail(
      "Change not in the plan",
      `${client.name} would now be ${pastTenseOf(change)}, which the plan did not show, and so was left alone. ` +
        "It may depend on a value that was not known then. Plan again.",
    );
  }
  if (allowLateChanges) return;
  const breaches = [...client.schema.block.attributes]
    .filter(([, attribute]) => !attribute.computed)
    .flatMap(([name]) => [...contradictions(partOf(approved.after, name), partOf(change.after, name), [name])]);
  if (breaches.length > 0) client.fail("Change not in the plan", describeDeviation(client, breaches));
}

function pastTenseOf({ action, importing }: ResourceChange): string {
  if (isReplace(action)) return `replaced (${action})`;
  return importing ? "imported" : `${action}d`;
}

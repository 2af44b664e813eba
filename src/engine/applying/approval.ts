import { type Action, does, isReplace } from "../actions.ts";
import type { ObjectClient } from "../object-client.ts";
import { contradictions } from "../objects/consistency.ts";
import { partOf } from "../objects/parts.ts";
import type { ResourceChange } from "../plan.ts";
import { describeDeviation } from "./final-plan.ts";

/** Decides on a change that the plan could not show, because it depends on a value that was not known then. */
export type ApproveLate = (change: ResourceChange) => Promise<boolean>;

/** For each approved action, those that do no more harm. */
const COVERED: Partial<Record<Action, readonly Action[]>> = {
  create: ["create"],
  update: ["update"],
  "forget-then-create": ["update", "forget-then-create"],
  "create-then-delete": ["update", "forget-then-create", "create-then-delete"],
  "delete-then-create": ["create", "update", "forget-then-create", "create-then-delete", "delete-then-create"],
};

/** Rejects for a change, planned in the middle of an apply, that goes beyond what was approved for the instance. */
export async function holdToApproval(
  client: ObjectClient,
  change: ResourceChange,
  approved: ResourceChange | undefined,
  approveLate: ApproveLate | undefined,
): Promise<void> {
  if (change.action === "no-op" && !change.importing) return;
  const isCovered = approved !== undefined && COVERED[approved.action]?.includes(change.action) === true;
  const breaches = [...client.schema.block.attributes]
    .filter(([, attribute]) => isCovered && !attribute.computed)
    .flatMap(([name]) => [
      ...contradictions(partOf(approved?.after ?? change.after, name), partOf(change.after, name), [name]),
    ]);
  if (isCovered && breaches.length === 0) return;
  const deletesUnannounced = !isCovered && does(change.action, "delete") && approved?.action !== "delete";
  if (!deletesUnannounced && (await approveLate?.(change))) return;
  client.fail(
    "Change not in the plan",
    isCovered
      ? describeDeviation(client, breaches)
      : `${client.name} would now be ${pastTenseOf(change)}, which the plan did not show, and so was left alone. ` +
          "It may depend on a value that was not known then. Plan again.",
  );
}

function pastTenseOf({ action, importing }: ResourceChange): string {
  if (isReplace(action)) return `replaced (${action})`;
  return importing ? "imported" : `${action}d`;
}

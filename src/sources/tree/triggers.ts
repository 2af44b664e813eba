import { isReplace } from "../../engine/actions.ts";
import type { Outcome } from "../../engine/source.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";

/** Whether a change to a watched instance, or to the part that `partOf` finds, replaces those that watch it. */
export function triggersReplacement(outcome: Outcome, partOf?: (object: Value) => Value | undefined): boolean {
  if (outcome.status !== "planned" || (outcome.action !== "update" && !isReplace(outcome.action))) return false;
  if (!partOf) return true;
  const [old, now] = [partOf(outcome.before), partOf(outcome.value)];
  return old && now ? !identical(old, now) : old !== now;
}

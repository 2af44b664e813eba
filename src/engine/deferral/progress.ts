import type { InstanceAddress } from "../../addresses/resource.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isVisible, type Plan } from "../plan.ts";
import { leftOut } from "../planning/in-use.ts";
import { replaceRequests } from "../selection.ts";
import { type Deferral, describeDeferred } from "./deferrals.ts";

/**
 * Refuses a round that brings what is deferred no nearer: one that changes nothing, or that defers just what an
 * earlier one did, as it will where a resource is replaced in every round.
 */
export function requireProgress({ deferred = [], changes }: Plan, earlier: readonly Plan[]): void {
  if (deferred.length === 0) return;
  const namesOf = (all: readonly Deferral[] = []): string => all.map(describeDeferred).join("\n");
  const isRepeat = earlier.some((plan) => namesOf(plan.deferred) === namesOf(deferred));
  if (!isRepeat && changes.some(isVisible)) return;
  const causes = deferred.filter(({ reason }) => reason !== "deferred_prereq");
  const lines = causes.map((deferral) => `\n  ${describeDeferred(deferral)} waits for ${deferral.waitsFor}`);
  const problem = isRepeat
    ? "A round has been applied, and the same is deferred again"
    : "Nothing can be changed that would let these go ahead";
  fail("Deferred changes make no progress", `${problem}:${lines.join("")}`);
}

/** Of the objects that `-replace` asks for, those that a round has not come to. */
export function stillToReplace({ replace, priorState, changes }: Plan): InstanceAddress[] {
  const addresses = leftOut(priorState, changes).map(({ address }) => address);
  return addresses.filter(replaceRequests(replace));
}

// What a plan with -target or -exclude refuses to do.

import { formatInstance, formatResource } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { error, TufaError } from "../../diagnostics/diagnostic.ts";
import { formatObjectId, type State } from "../../state/state.ts";
import type { ResourceChange, Selection } from "../plan.ts";
import { admits, isPartial } from "../selection.ts";
import { leftOut, stillUsed, usersOf } from "./in-use.ts";
import type { MoveOrigins } from "./moves.ts";
import type { PlanHost } from "./plan-host.ts";
import { listOf } from "./warnings.ts";

const MOVES_NOT_SELECTED = "Moved resource instances excluded by targeting";

/** A move changes the state whatever is selected, so it has to be in plain sight. */
export function requireMovesSelected(origins: MoveOrigins, state: State, selection: Selection): void {
  if (!isPartial(selection)) return;
  const ends = state.objects().flatMap(({ address }) => {
    const origin = origins.get(formatInstance(address));
    return origin ? [origin, address] : [];
  });
  const missed = new Set(ends.filter((address) => !admits(selection, address)).map(formatResource));
  if (missed.size === 0) return;
  const detail =
    "Objects have moved, and the selection leaves out one of their addresses. " +
    `Plan without -target and -exclude, or make them cover:\n${[...missed].map((name) => `  ${name}`).join("\n")}`;
  throw new TufaError([error(MOVES_NOT_SELECTED, detail)]);
}

/** An object that the selection leaves alone would be stored under its new type, with the attributes of the old. */
export function requireConverted({ draft, failures }: PlanHost): void {
  const names = draft.unconverted().map((object) => `  ${formatObjectId(object)}`);
  if (names.length === 0) return;
  const detail =
    "Objects have moved to another type, and the selection leaves them out. " +
    `Plan without -target and -exclude, or have the plan cover:\n${names.join("\n")}`;
  failures.add(new TufaError([error(MOVES_NOT_SELECTED, detail)]));
}

/** A replacement that deletes first cannot wait for the users of its object. Only naming the object lets it go ahead. */
export function requireUsersSelected(host: PlanHost, changes: readonly ResourceChange[]): void {
  const { selection, deferrals, failures } = host;
  const { priorState } = host.draft;
  if (!isPartial(selection)) return;
  const replaced = changes
    .filter(({ action, address }) => action === "delete-then-create" && !host.isToReplace(address))
    .flatMap((change) => priorState.get(change) ?? []);
  if (replaced.length === 0) return;
  const outside = leftOut(priorState, changes).filter(({ address }) => !deferrals.covers(targetOfInstance(address)));
  const used = stillUsed(replaced, outside, selection);
  if (used.length === 0) return;
  const remedies =
    selection.targets.length > 0
      ? "Target the users too. To replace an object without them, name it with -target or -replace."
      : "Exclude the replaced objects too, or stop excluding their users. To replace an object without them, name it with -replace.";
  const detail =
    `This plan would delete these objects, to replace them:${listOf(used)}\n\n` +
    `It leaves out objects that may still use them:${listOf(usersOf(used, outside))}\n\n${remedies}`;
  failures.add(new TufaError([error("Replaced objects are in use outside the selection", detail)]));
}

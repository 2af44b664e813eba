import { compareInstances, formatInstance } from "../../addresses/resource.ts";
import { formatObjectId } from "../../state/state.ts";
import type { Plan } from "../plan.ts";
import type { Source } from "../source.ts";
import { fewestMoves, type SuggestedMove } from "./blocks.ts";
import { Matching } from "./matching.ts";

export interface Suggestions {
  readonly moves: readonly SuggestedMove[];
  /** Planning again with these moves would make more arguments known, and so might find more. */
  readonly mayImprove: boolean;
}

/** The moves that would turn a plan's deletions and creations of like objects into nothing. */
export function suggestMoves(
  { changes, drift, priorState }: Plan,
  unknownArguments: ReadonlySet<string>,
  source: Source,
): Suggestions {
  const deletions = changes.filter(
    ({ action, deposed, previousAddress }) => action === "delete" && deposed === undefined && !previousAddress,
  );
  // The place of an object that has vanished is still taken in the stored state, so nothing can move there.
  const vanished = new Set(drift.filter(({ action }) => action === "delete").map(formatObjectId));
  const creations = changes
    .filter((change) => change.action === "create" && !vanished.has(formatObjectId(change)))
    .map((change) => ({ change, hasUnknownArgument: unknownArguments.has(formatInstance(change.address)) }));
  const matching = new Matching(deletions, creations, priorState);
  if (matching.pairs.size === 0) return { moves: [], mayImprove: false };
  const pairs = [...matching.pairs].map(([from, to]) => ({ from: from.address, to: to.address }));
  pairs.sort((a, b) => compareInstances(a.from, b.from));
  const stored = priorState.objects().flatMap(({ address }) => (address.mode === "managed" ? [address] : []));
  return { moves: fewestMoves(pairs, stored, source.blocks?.() ?? []), mayImprove: matching.mayImprove };
}

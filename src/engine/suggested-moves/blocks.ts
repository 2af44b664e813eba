// Says with as few moves as possible where paired objects go.

import { formatInstance, formatModule, type InstanceAddress, type ModulePath } from "../../addresses/resource.ts";
import { formatTarget, lastKey, type Target, targetOfInstance, withLastKey } from "../../addresses/target.ts";
import { cached } from "../../support/memoize.ts";
import { MoveRule } from "../planning/move-rule.ts";
import { StepIndex, stepsOfInstance } from "../planning/step-index.ts";

export interface SuggestedMove {
  readonly from: Target;
  readonly to: Target;
}

export interface Pair {
  readonly from: InstanceAddress;
  readonly to: InstanceAddress;
}

/** `stored` has every managed instance of the state, and `blocks` all that the configuration declares. */
export function fewestMoves(
  pairs: readonly Pair[],
  stored: readonly InstanceAddress[],
  blocks: readonly Target[],
): SuggestedMove[] {
  const index = StepIndex.of(stored, stepsOfInstance);
  const declared = new Set(blocks.map(formatTarget));
  const destinations = new Map(pairs.map(({ from, to }) => [formatInstance(from), formatInstance(to)]));
  const sources = new Set(pairs.map(({ to }) => formatInstance(to)));
  const verdicts = new Map<string, boolean>();

  /** It must take each pair that it touches to the right place, and nothing else to where a pair or an object is. */
  const serves = ({ from, to }: SuggestedMove): boolean => {
    const rule = new MoveRule({ module: [], from, to });
    const isWhole = lastKey(from) === undefined && lastKey(to) === undefined;
    if (isWhole && declared.has(formatTarget(withoutKeys(from)))) return false;
    if (isWhole && !index.overlapping(rule.to.steps).next().done) return false;
    return [...index.overlapping(rule.from.steps)].every((address) => {
      const destination = rule.destinationOf(address);
      if (!destination) return true;
      const wanted = destinations.get(formatInstance(address));
      // A module takes along what has changed within it, but to move an instance of a resource would be a guess.
      if (wanted === undefined) return !from.resource && isWhole && !sources.has(formatInstance(destination));
      return wanted === formatInstance(destination);
    });
  };

  const moves = new Map<string, SuggestedMove>();
  for (const pair of pairs) {
    for (const move of movesCovering(pair)) {
      const name = `${formatTarget(move.from)} ${formatTarget(move.to)}`;
      const verdict = cached(verdicts, name, () => serves(move));
      if (verdict) moves.set(name, move);
      if (verdict) break;
    }
  }
  return [...moves.values()];
}

/** The widest first: the modules around the instance, its resource, and itself. */
function movesCovering({ from, to }: Pair): SuggestedMove[] {
  const moves: SuggestedMove[] = [];
  const add = (move: SuggestedMove): void => {
    const whole = { from: withLastKey(move.from, undefined), to: withLastKey(move.to, undefined) };
    moves.unshift(...(lastKey(move.from) === lastKey(move.to) ? [whole, move] : [move]));
  };
  add({ from: targetOfInstance(from), to: targetOfInstance(to) });
  if (from.name !== to.name || from.key !== to.key) return moves;
  let [old, now] = [from.module, to.module];
  while (old.length > 0 && now.length > 0 && !isWithinOrAround(old, now)) {
    add({ from: { module: old }, to: { module: now } });
    if (formatModule(old.slice(-1)) !== formatModule(now.slice(-1))) break;
    [old, now] = [old.slice(0, -1), now.slice(0, -1)];
  }
  return moves;
}

function isWithinOrAround(a: ModulePath, b: ModulePath): boolean {
  const length = Math.min(a.length, b.length);
  return formatModule(a.slice(0, length)) === formatModule(b.slice(0, length));
}

function withoutKeys({ module, resource }: Target): Target {
  return withLastKey({ module: module.map(({ name }) => ({ name, key: undefined })), resource }, undefined);
}

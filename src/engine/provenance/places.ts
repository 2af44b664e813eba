import { identical } from "../../values/equality.ts";
import type { Path, PathStep } from "../../values/path.ts";
import { childAt, children, isMapping, isSequence, type Value } from "../../values/value.ts";
import { type History, isAbsent } from "./history.ts";

type Sides = readonly (Value | undefined)[];

/** Each place is traced by itself, so an attribute in which more than this many change counts as one. */
const MAX_PLACES = 100;

/** The innermost places at which the three values of an object are not all the same. */
export function changedPlaces({ stored, refreshed, planned }: History): Path[] {
  const sides = [stored, refreshed, planned].filter(({ kind }) => kind !== "null");
  return placesIn(sides, []);
}

function placesIn(sides: Sides, path: Path): Path[] {
  const present = sides.filter((side): side is Value => !isAbsent(side));
  const [first] = present;
  if (!first || (present.length === sides.length && present.every((side) => identical(side, first)))) return [];
  const steps = sharedSteps(present, sides.length);
  const inner = steps.flatMap((step) => {
    const parts = sides.map((side) => side && childAt(side, step));
    return placesIn(parts, [...path, step]);
  });
  const isWhole = path.length > 0 && (inner.length === 0 || inner.length > MAX_PLACES);
  return isWhole ? [path] : inner;
}

/** None if the parts cannot be paired, or if their keys are secret. */
function sharedSteps(present: readonly Value[], sides: number): PathStep[] {
  if (present.some(({ marks }) => marks !== 0)) return [];
  const steps = present.map((side) => [...children(side)].map(([step]) => step));
  if (present.every(isMapping)) return [...new Set(steps.flat())];
  const [first = []] = steps;
  const areLists = present.length === sides && present.every(({ kind }) => kind === "list" || kind === "tuple");
  return areLists && steps.every(({ length }) => length === first.length) ? first : [];
}

/** Whether a stored value is what a configured one asks for. A provider may fill in attributes that are left null. */
export function fulfils(stored: Value | undefined, configured: Value | undefined): boolean {
  if (!stored || !configured || isEmpty(stored) || isEmpty(configured)) return isEmpty(stored) && isEmpty(configured);
  if (configured.hasUnknown) return false;
  if (identical(stored, configured)) return true;
  if (isMapping(stored) && isMapping(configured)) {
    if (configured.entries.size !== stored.entries.size) return false;
    return [...configured.entries].every(([key, part]) => isEmpty(part) || fulfils(stored.entries.get(key), part));
  }
  if (!isSequence(stored) || !isSequence(configured) || stored.items.length !== configured.items.length) return false;
  if (stored.kind === "set") return configured.items.every((item) => stored.items.some((old) => fulfils(old, item)));
  return configured.items.every((item, index) => fulfils(stored.items[index], item));
}

function isEmpty(value: Value | undefined): boolean {
  if (isAbsent(value)) return true;
  return isSequence(value) ? value.items.length === 0 : isMapping(value) && value.entries.size === 0;
}

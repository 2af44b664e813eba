// Items of a set have no key. To compare each with each is quadratic, so they are first looked up by their known parts.
import { cached } from "../../support/memoize.ts";
import type { Path } from "../../values/path.ts";
import { sortKey } from "../../values/sort-key.ts";
import { children, type Value } from "../../values/value.ts";
import { partOf } from "./parts.ts";

type Fits = (planned: Value, actual: Value) => boolean;

export interface Place {
  readonly path: Path;
  /** For a string of which only so much is known. */
  readonly prefixLength?: number;
}

/** The planned items that are known in the same places, by what they have there. */
interface Group {
  readonly places: readonly Place[];
  readonly planned: Map<string, Value[]>;
}

/** Whether each planned item fits some actual one, and each actual item is fitted by some planned one. */
export function allMatch(planned: readonly Value[], actual: readonly Value[], fits: Fits): boolean {
  const matched = new Set<Value>();
  for (const group of planned.length > 1 ? groupByKnownPlaces(planned) : []) {
    const candidates = indexBy(actual, group.places);
    for (const [key, befores] of group.planned) {
      const afters = candidates.get(key) ?? [];
      for (const before of befores) if (afters.some((after) => fits(before, after))) matched.add(before);
      for (const after of afters) if (befores.some((before) => fits(before, after))) matched.add(after);
    }
  }
  // An item may also fit one that is written otherwise, as null is for no blocks.
  return (
    planned.every((before) => matched.has(before) || actual.some((after) => fits(before, after))) &&
    actual.every((after) => matched.has(after) || planned.some((before) => fits(before, after)))
  );
}

/** Items by what they have in some places. Items that differ there may still share a key. */
export function indexBy(items: readonly Value[], places: readonly Place[]): Map<string, Value[]> {
  const index = new Map<string, Value[]>();
  for (const item of items) addTo(index, keyOf(item, places), item);
  return index;
}

function groupByKnownPlaces(items: readonly Value[]): Iterable<Group> {
  const groups = new Map<string, Group>();
  for (const item of items) {
    const places = [...knownPlaces(item, [])];
    const shape = JSON.stringify(places);
    const group = cached(groups, shape, () => ({ places, planned: new Map() }));
    addTo(group.planned, keyOf(item, places), item);
  }
  return groups.values();
}

/** Leaves out what is null or empty, which providers write in several ways. */
function* knownPlaces(value: Value, path: Path): Generator<Place> {
  if (value.kind === "null" || ("size" in value && value.size === 1)) return;
  if (value.kind === "unknown") {
    if (value.refinements?.prefix) yield { path, prefixLength: value.refinements.prefix.length };
  } else if (value.kind === "object" || (value.hasUnknown && value.kind !== "set")) {
    for (const [step, part] of children(value)) yield* knownPlaces(part, [...path, step]);
  } else if (!value.hasUnknown) {
    yield { path };
  }
}

export function keyOf(item: Value, places: readonly Place[]): string {
  const keys = places.map(({ path, prefixLength }) => {
    const part = path.reduce((whole: Value, step) => partOf(whole, step), item);
    return prefixLength ? knownStart(part).slice(0, prefixLength) : sortKey(part);
  });
  return keys.join();
}

function knownStart(value: Value): string {
  if (value.kind === "string") return value.value;
  return (value.kind === "unknown" && value.refinements?.prefix) || "";
}

function addTo(items: Map<string, Value[]>, key: string, item: Value): void {
  const alike = items.get(key);
  if (alike) alike.push(item);
  else items.set(key, [item]);
}

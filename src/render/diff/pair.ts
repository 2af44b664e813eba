import type { Path, PathStep } from "../../values/path.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { entriesOf, itemsOf } from "../../values/walk.ts";
import type { DiffAction } from "./diff.ts";

/** The two sides of one place in a value. A side is undefined where the place does not exist. */
export interface ValuePair {
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  readonly wasSensitive: boolean;
  readonly isSensitive: boolean;
  /** The paths from here that force a replacement. */
  readonly replacePaths: readonly Path[];
  /** When set, changes count only along these paths from here. */
  readonly focus?: readonly Path[];
}

export function pairOf(
  before: Value | undefined,
  after: Value | undefined,
  replacePaths: readonly Path[] = [],
  focus?: readonly Path[],
): ValuePair {
  const shownAfter = focus?.length === 0 ? before : after;
  return {
    before,
    after: shownAfter,
    wasSensitive: hasSensitiveMark(before),
    isSensitive: hasSensitiveMark(shownAfter),
    replacePaths,
    focus: focus?.some((path) => path.length === 0) ? undefined : focus,
  };
}

/** The pair of an attribute or map key. Everything inside an unknown value is unknown. */
export function entryPair(pair: ValuePair, key: string): ValuePair {
  const after = pair.after?.kind === "unknown" ? pair.after : entriesOf(pair.after).get(key);
  const focus = pair.focus && pathsBelow(pair.focus, key);
  return pairOf(entriesOf(pair.before).get(key), after, pathsBelow(pair.replacePaths, key), focus);
}

/** The pair of two elements, either of which may be missing. */
export function itemPair(pair: ValuePair, from: number | undefined, to: number | undefined): ValuePair {
  const index = from ?? to ?? 0;
  return pairOf(
    from === undefined ? undefined : itemsOf(pair.before)[from],
    to === undefined ? undefined : itemsOf(pair.after)[to],
    pathsBelow(pair.replacePaths, index),
    pair.focus && pathsBelow(pair.focus, index),
  );
}

/** For places where null means "not set". */
/** For an output, which its declaration can hide as well as a mark. */
export function declaredSensitive(pair: ValuePair, before: boolean, after: boolean): ValuePair {
  return { ...pair, wasSensitive: pair.wasSensitive || before, isSensitive: pair.isSensitive || after };
}

export function withoutNulls(pair: ValuePair): ValuePair {
  return without(pair, (value) => value.kind === "null");
}

/** Providers built on the legacy SDK do not tell an empty string from an unset argument. */
export function withoutBlanks(pair: ValuePair): ValuePair {
  return without(pair, (value) => value.kind === "null" || (value.kind === "string" && value.value === ""));
}

function without(pair: ValuePair, isUnset: (value: Value) => boolean): ValuePair {
  const keep = (value: Value | undefined): Value | undefined => (value && !isUnset(value) ? value : undefined);
  return { ...pair, before: keep(pair.before), after: keep(pair.after) };
}

export function isAbsent(pair: ValuePair): boolean {
  return !pair.before && !pair.after;
}

/** Whether the place comes or goes, whatever happens inside it. */
export function presence({ before, after }: ValuePair): DiffAction {
  if (!before) return after ? "create" : "no-op";
  return after ? "no-op" : "delete";
}

export function forcesReplacement(pair: ValuePair): boolean {
  return pair.replacePaths.some((path) => path.length === 0);
}

export function hasSensitiveMark(value: Value | undefined): boolean {
  return value !== undefined && (value.marks & SENSITIVE) !== 0;
}

/** Steps are compared as text, since the legacy SDK gives list indexes as strings. */
function pathsBelow(paths: readonly Path[], step: PathStep): readonly Path[] {
  if (paths.length === 0) return paths;
  return paths.filter((path) => path.length > 0 && String(path[0]) === String(step)).map((path) => path.slice(1));
}

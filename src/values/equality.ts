import { mark } from "./marks.ts";
import { compareNumbers } from "./number.ts";
import { numbersEqual } from "./number-text.ts";
import { sortKey } from "./sort-key.ts";
import { boolType } from "./type.ts";
import { conforms, hasDynamic, typesEqual } from "./type-relations.ts";
import {
  type Bound,
  boolValue,
  children,
  isMapping,
  isSequence,
  type Refinements,
  type UnknownValue,
  unknownValue,
  type Value,
} from "./value.ts";

/** Whether two values are the same in type and content. Unknown equals unknown, and marks are ignored. */
export function identical(a: Value, b: Value): boolean {
  return a === b || (typesEqual(a.type, b.type) && sameContent(a, b, true) === true);
}

/** The language's `==`: a bool, which is unknown when it cannot be told yet, with the marks of both sides. */
export function equals(a: Value, b: Value): Value {
  const answer = compare(a, b);
  const result = answer === undefined ? unknownValue(boolType, { notNull: true }) : boolValue(answer);
  return mark(result, a.deepMarks | b.deepMarks);
}

/** Undefined stands for "not known yet". */
type Answer = boolean | undefined;

function compare(a: Value, b: Value): Answer {
  if (a.kind === "unknown" || b.kind === "unknown") return sameContent(a, b, false);
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (hasUnknownType(a) || hasUnknownType(b)) {
    return conforms(a.type, b.type) || conforms(b.type, a.type) ? undefined : false;
  }
  return typesEqual(a.type, b.type) && sameContent(a, b, false);
}

function hasUnknownType(value: Value): boolean {
  if (!value.hasUnknown || !hasDynamic(value.type)) return false;
  if (value.kind === "unknown") return true;
  return Array.from(children(value)).some(([, child]) => hasUnknownType(child));
}

/** Compares values whose types are known to agree. */
function sameContent(a: Value, b: Value, unknownsMatch: boolean): Answer {
  if (a === b && !a.hasUnknown) return true;
  if (unknownsMatch && (a.kind === "unknown" || b.kind === "unknown")) return a.kind === b.kind;
  if (a.kind === "unknown") return b.kind === "unknown" || couldBecome(a, b) ? undefined : false;
  if (b.kind === "unknown") return couldBecome(b, a) ? undefined : false;
  if (a.kind === "number" && b.kind === "number") return numbersEqual(a.value, b.value);
  if (a.kind === "set" && b.kind === "set" && !unknownsMatch && (a.hasUnknown || b.hasUnknown)) {
    const isOpen = [...a.items, ...b.items].some((item) => item.kind === "unknown");
    return isOpen ? undefined : false;
  }
  if (a.kind === "set" && b.kind === "set") return sameMembers(a.items, b.items);
  if (isSequence(a) && isSequence(b)) {
    if (a.items.length !== b.items.length) return false;
    return allSame(a.items.entries(), (index) => b.items[index], unknownsMatch);
  }
  if (isMapping(a) && isMapping(b)) {
    return a.entries.size === b.entries.size && allSame(a.entries, (key) => b.entries.get(key), unknownsMatch);
  }
  return "value" in a && "value" in b ? a.value === b.value : a.kind === b.kind;
}

/** The first pair that is not certainly equal decides. */
function allSame<K>(left: Iterable<[K, Value]>, right: (key: K) => Value | undefined, unknownsMatch: boolean): Answer {
  for (const [key, item] of left) {
    const other = right(key);
    const answer = other !== undefined && sameContent(item, other, unknownsMatch);
    if (answer !== true) return answer;
  }
  return true;
}

/** Sets are sorted, but members that differ only past a number's tenth digit may stand in either order. */
function sameMembers(left: readonly Value[], right: readonly Value[]): boolean {
  if (left.length !== right.length) return false;
  return left.every((item, index) => {
    const matches = (other: Value): boolean => sameContent(item, other, true) === true;
    const opposite = right[index] ?? item;
    return matches(opposite) || (sortKey(item) === sortKey(opposite) && right.some(matches));
  });
}

function couldBecome(unknown: UnknownValue, known: Value): boolean {
  const refinements = unknown.refinements ?? {};
  if (known.kind === "null") return !refinements.notNull;
  return conforms(known.type, unknown.type) && satisfiesRefinements(known, refinements);
}

/** Whether a value is compatible with what was promised of it while it was unknown. */
export function satisfiesRefinements(value: Value, refinements: Refinements): boolean {
  const { notNull, prefix = "", lower, upper, minLength = 0, maxLength = Number.POSITIVE_INFINITY } = refinements;
  if (value.kind === "null") return !notNull;
  if (value.kind === "string") return value.value.startsWith(prefix);
  if (value.kind === "number") {
    const within = (bound: Bound | undefined, side: number): boolean => {
      if (!bound) return true;
      return numbersEqual(value.value, bound.value)
        ? bound.inclusive
        : compareNumbers(value.value, bound.value) * side > 0;
    };
    return within(lower, 1) && within(upper, -1);
  }
  if (!isSequence(value) && !isMapping(value)) return true;
  const most = isSequence(value) ? value.items.length : value.entries.size;
  const least = value.kind === "set" && value.hasUnknown ? 1 : most;
  return most >= minLength && least <= maxLength;
}

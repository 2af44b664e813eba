import { stringifyJson } from "../../values/json-text.ts";
import { compareStrings } from "../../values/order.ts";
import { primitiveText } from "../../values/primitive-text.ts";
import { quote } from "../../values/quote.ts";
import { dynamicType, type Type } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { entriesOf, itemsOf } from "../../values/walk.ts";
import { embeddedJson, valueJson } from "../json/value.ts";
import { type Alignment, alignPositions, alignSequences, alignSets } from "./align.ts";
import { type CollectionForm, type Diff, type MemberDiff, overallAction, scalar, transition } from "./diff.ts";
import {
  entryPair,
  forcesReplacement,
  isAbsent,
  itemPair,
  pairOf,
  presence,
  type ValuePair,
  withoutNulls,
} from "./pair.ts";

export type Compare = (pair: ValuePair) => Diff;

const UNKNOWN = "(known after apply)";

/** Compares two values of a type. Where the type is open, the values' own shapes decide. */
export function compareValues(pair: ValuePair, type: Type): Diff {
  return guarded(pair, (visible) => compareKnown(visible, type));
}

/** Deals with sensitive and unknown values, and leaves the rest to `compare`. */
export function guarded(pair: ValuePair, compare: Compare): Diff {
  return concealed(pair, (visible) => {
    if (visible.after?.kind !== "unknown") return compare(visible);
    const hadValue = visible.before !== undefined && visible.before.kind !== "null";
    return becomesUnknown(visible, hadValue ? compare({ ...visible, after: undefined }) : undefined);
  });
}

export function concealed(pair: ValuePair, compare: Compare): Diff {
  if (!pair.wasSensitive && !pair.isSensitive) return compare(pair);
  return sensitiveDiff(compare(pair), pair);
}

export function sensitiveDiff(content: Diff, pair: ValuePair): Diff {
  const stays = content.action === "no-op" || content.action === "update";
  const { forcesReplacement } = content;
  if (!stays || isAbsent(pair) || pair.wasSensitive === pair.isSensitive) {
    return { kind: "sensitive", content, mark: "kept", action: content.action, forcesReplacement };
  }
  return {
    kind: "sensitive",
    content,
    mark: pair.isSensitive ? "gained" : "lost",
    action: "update",
    forcesReplacement,
  };
}

export function becomesUnknown(pair: ValuePair, from: Diff | undefined): Diff {
  if (!from) return scalar(UNKNOWN, "create", forcesReplacement(pair));
  return transition(from, scalar(UNKNOWN, "create"), forcesReplacement(pair));
}

export function collection(pair: ValuePair, form: CollectionForm, members: readonly MemberDiff[]): Diff {
  const action = overallAction(presence(withoutNulls(pair)), members);
  return { kind: "collection", form, members, action, forcesReplacement: forcesReplacement(pair) };
}

export function compareEntries(pair: ValuePair, compare: Compare): MemberDiff[] {
  const keys = new Set([...entriesOf(pair.before).keys(), ...entriesOf(pair.after).keys()]);
  return [...keys].sort(compareStrings).map((name) => ({ name, diff: compare(entryPair(pair, name)) }));
}

export function compareByPosition(pair: ValuePair, compare: Compare): MemberDiff[] {
  return compareItems(pair, alignPositions(itemsOf(pair.before).length, itemsOf(pair.after).length), compare);
}

export function compareSets(pair: ValuePair, compare: Compare): MemberDiff[] {
  const matches = alignSets(itemsOf(pair.before).map(fingerprint), itemsOf(pair.after).map(fingerprint));
  return compareItems({ ...pair, focus: undefined }, matches, compare);
}

function compareItems(pair: ValuePair, matches: readonly Alignment[], compare: Compare): MemberDiff[] {
  return matches.map(([from, to]) => ({ name: "", diff: compare(itemPair(pair, from, to)) }));
}

function fingerprint(value: Value): string {
  return (value.hasUnknown ? "?" : "") + stringifyJson(valueJson(value));
}

function compareKnown(pair: ValuePair, type: Type): Diff {
  // As in OpenTofu, an untyped value is not marked as a whole for forcing a replacement. Its parts can be.
  if (type.kind === "dynamic")
    return compareShapes({ ...pair, replacePaths: pair.replacePaths.filter((path) => path.length > 0) });
  if (isAbsent(withoutNulls(pair))) return compareScalars(pair);
  switch (type.kind) {
    case "list":
      return compareLists(pair, type.element);
    case "set":
    case "map": {
      const members = type.kind === "set" ? compareSets : compareEntries;
      const compare: Compare = (member) => compareValues(member, type.element);
      return collection(pair, type.kind, members(pair, compare));
    }
    case "tuple":
      return collection(pair, "list", compareTuples(pair, type.elements));
    case "object":
      return collection(pair, "object", compareAttributes(pair, type.attributes));
    default:
      return compareScalars(pair);
  }
}

function compareTuples(pair: ValuePair, types: readonly Type[]): MemberDiff[] {
  return types.map((type, index) => ({ name: "", diff: compareValues(itemPair(pair, index, index), type) }));
}

function compareAttributes(pair: ValuePair, types: ReadonlyMap<string, Type>): MemberDiff[] {
  return [...types].flatMap(([name, type]) => {
    const attribute = withoutNulls(entryPair(pair, name));
    return isAbsent(attribute) ? [] : [{ name, diff: compareValues(attribute, type) }];
  });
}

function compareShapes(pair: ValuePair): Diff {
  const { before, after } = pair;
  if (before && after && shapeOf(before) !== shapeOf(after)) {
    return transition(
      compareShapes(pairOf(before, undefined)),
      compareShapes(pairOf(undefined, after)),
      forcesReplacement(pair),
    );
  }
  const value = before ?? after;
  if (value && isSequence(value)) return compareLists(pair, dynamicType);
  if (!value || !isMapping(value)) return compareScalars(pair);
  const members = compareEntries(pair, (entry) => guarded(entry, compareShapes));
  return collection(pair, "object", members);
}

function shapeOf(value: Value): string {
  if (isSequence(value)) return "sequence";
  return isMapping(value) ? "mapping" : value.kind;
}

function compareLists(pair: ValuePair, element: Type): Diff {
  const before = itemsOf(pair.before);
  const after = itemsOf(pair.after);
  const isEdit = (from: number, to: number): boolean => element.kind === "object" || areAlike(before[from], after[to]);
  const areAlike = (old: Value | undefined, fresh: Value | undefined): boolean => {
    if (old?.kind === "string" && fresh?.kind === "string") return shareALine(old.value, fresh.value);
    return element.kind === "dynamic" && !!old && !!fresh && isMapping(old) && isMapping(fresh);
  };
  const matches =
    before.length === 0 || after.length === 0
      ? alignPositions(before.length, after.length)
      : alignSequences(before.map(fingerprint), after.map(fingerprint), isEdit);
  const members = compareItems({ ...pair, focus: undefined }, matches, (item) => compareValues(item, element));
  return collection(pair, "list", members);
}

function shareALine(before: string, after: string): boolean {
  if (!before.includes("\n") && !after.includes("\n")) return false;
  const lines = new Set(before.split("\n"));
  return after.split("\n").some((line) => lines.has(line));
}

function compareScalars(pair: ValuePair): Diff {
  const { before, after } = pair;
  const forces = forcesReplacement(pair);
  if (!before || !after || scalarText(before) === scalarText(after)) {
    return { ...describeScalar(pair), forcesReplacement: forces };
  }
  const [oldJson, newJson] = [embeddedJson(before), embeddedJson(after)];
  if (oldJson && newJson) {
    const content = compareShapes(pairOf(oldJson, newJson));
    return { kind: "json", content, action: "update", forcesReplacement: forces };
  }
  if (oldJson || newJson || !(isMultiline(before) || isMultiline(after))) {
    return transition(describeScalar(pairOf(before, undefined)), describeScalar(pairOf(undefined, after)), forces);
  }
  return { ...compareLines(linesOf(before), linesOf(after)), forcesReplacement: forces };
}

/** A scalar that comes, goes or stays as it is. */
function describeScalar(pair: ValuePair): Diff {
  const value = pair.after ?? pair.before;
  const action = presence(pair);
  if (!value) return scalar("null", action);
  const json = embeddedJson(value);
  if (json) {
    const content = compareShapes(pairOf(pair.before && json, pair.after && json));
    return { kind: "json", content, action, forcesReplacement: false };
  }
  if (!isMultiline(value)) return scalar(scalarText(value), action);
  const lines = linesOf(value).map((text) => ({ action: "no-op" as const, text }));
  return { kind: "lines", lines, action, forcesReplacement: false };
}

function compareLines(before: readonly string[], after: readonly string[]): Diff {
  const lines = alignSequences(before, after).map(([from, to]) => {
    if (from === undefined) return { action: "create" as const, text: after[to ?? 0] ?? "" };
    return { action: to === undefined ? ("delete" as const) : ("no-op" as const), text: before[from] ?? "" };
  });
  return { kind: "lines", lines, action: "update", forcesReplacement: false };
}

function isMultiline(value: Value): boolean {
  return value.kind === "string" && value.value.includes("\n");
}

function linesOf(value: Value): string[] {
  if (value.kind !== "string") return [scalarText(value)];
  return isMultiline(value) ? value.value.trim().split("\n") : [value.value];
}

function scalarText(value: Value): string {
  return primitiveText(value, quote) ?? "null";
}

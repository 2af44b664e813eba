import type { AttributeSchema, BlockSchema, NestedSchema } from "../../providers/schema.ts";
import { compareStrings } from "../../values/order.ts";
import type { Value } from "../../values/value.ts";
import { entriesOf, itemsOf } from "../../values/walk.ts";
import {
  becomesUnknown,
  type Compare,
  collection,
  compareByPosition,
  compareEntries,
  compareSets,
  compareValues,
  concealed,
  guarded,
  sensitiveDiff,
} from "./compare-values.ts";
import { type Diff, type MemberDiff, overallAction } from "./diff.ts";
import {
  entryPair,
  forcesReplacement,
  isAbsent,
  pairOf,
  presence,
  type ValuePair,
  withoutBlanks,
  withoutNulls,
} from "./pair.ts";

/** Compares two objects that a block's schema describes. */
export function compareBlock(given: ValuePair, schema: BlockSchema): Diff {
  return objectGuard(withoutNulls(given), (pair) => {
    const attributes = compareAttributes(pair, schema, withoutBlanks);
    const blocks = [...schema.blocks].flatMap(([name, nested]) => {
      const members = compareNestedBlocks(withoutNulls(entryPair(pair, name)), nested);
      return members.map((member) => ({
        name,
        label: nested.nesting === "map" ? member.name : undefined,
        diff: member.diff,
      }));
    });
    const action = overallAction(presence(pair), [...attributes, ...blocks]);
    const isCollection = ([name, { nesting }]: [string, NestedSchema]): boolean =>
      nesting !== "single" && nesting !== "group" && !isAbsent(withoutNulls(entryPair(pair, name)));
    const holdsBlocks = blocks.length > 0 || [...schema.blocks].some(isCollection);
    return { kind: "block", attributes, blocks, holdsBlocks, action, forcesReplacement: forcesReplacement(pair) };
  });
}

/** An object that becomes unknown is listed attribute by attribute, each of them unknown. */
function objectGuard(pair: ValuePair, compare: Compare): Diff {
  return concealed(pair, (visible) => {
    if (visible.after?.kind !== "unknown") return compare(visible);
    return becomesUnknown(visible, visible.before && compare(visible));
  });
}

function compareAttributes(pair: ValuePair, schema: BlockSchema, unset: (pair: ValuePair) => ValuePair): MemberDiff[] {
  const members: MemberDiff[] = [];
  const writeOnly: string[] = [];
  for (const [name, attribute] of schema.attributes) {
    const child = unset(entryPair(pair, name));
    if (attribute.writeOnly) writeOnly.push(name);
    else if (!isAbsent(child)) members.push({ name, diff: compareAttribute(child, attribute) });
  }
  if (writeOnly.length === 0) return members;

  // A write-only value is never stored, so all that is known is that it is sent whenever its neighbours are.
  const shared = overallAction(presence(pair), members);
  for (const name of writeOnly) {
    const forces = forcesReplacement(entryPair(pair, name));
    const action = forces && shared === "no-op" ? "update" : shared;
    members.push({ name, diff: { kind: "write-only", action, forcesReplacement: forces } });
  }
  return members.sort((a, b) => compareStrings(a.name, b.name));
}

function compareAttribute(given: ValuePair, { type, nested, sensitive }: AttributeSchema): Diff {
  const pair = sensitive ? { ...given, wasSensitive: true, isSensitive: true } : given;
  if (!nested) return compareValues(pair, type);
  const { nesting, block } = nested;
  if (nesting === "single" || nesting === "group") return compareNestedObject(pair, block);
  return guarded(pair, (visible) => {
    const members = compareMembers(visible, nested, (member) => compareNestedObject(member, block));
    if (nesting === "list") return collection(visible, "nested-list", members);
    const whole = collection(visible, `nested-${nesting}`, passReplacementDown(visible, members));
    return { ...whole, forcesReplacement: false };
  });
}

function compareNestedObject(given: ValuePair, schema: BlockSchema): Diff {
  return objectGuard(withoutNulls(given), (pair) => {
    const members = compareAttributes(pair, schema, withoutNulls);
    const listed = members.filter(({ diff }) => diff.kind !== "write-only" || diff.action !== "no-op");
    return collection(pair, "nested-object", listed);
  });
}

function compareNestedBlocks(pair: ValuePair, nested: NestedSchema): MemberDiff[] {
  if (isAbsent(pair)) return [];
  const compare: Compare = (member) => compareBlock(member, nested.block);
  if (nested.nesting === "single" || nested.nesting === "group") return [{ name: "", diff: compare(pair) }];
  const members =
    pair.after?.kind === "unknown"
      ? blocksBecomingUnknown(pair, pair.after, compare)
      : compareMembers(pair, nested, compare);
  return passReplacementDown(pair, members).map(({ name, diff }) => {
    const isHidden = (pair.wasSensitive && diff.action !== "create") || (pair.isSensitive && diff.action !== "delete");
    return isHidden ? { name: "", diff: sensitiveDiff(diff, pair) } : { name, diff };
  });
}

function blocksBecomingUnknown({ before }: ValuePair, unknown: Value, compare: Compare): MemberDiff[] {
  const previous = [...entriesOf(before), ...itemsOf(before).map((item) => ["", item] as const)];
  if (previous.length === 0) return [{ name: "", diff: compare(pairOf(before, unknown)) }];
  return previous.map(([name, value]) => ({ name, diff: compare(pairOf(value, unknown)) }));
}

function compareMembers(pair: ValuePair, { nesting }: NestedSchema, compare: Compare): MemberDiff[] {
  if (nesting === "map") return compareEntries(pair, compare);
  return nesting === "set" ? compareSets(pair, compare) : compareByPosition(pair, compare);
}

function passReplacementDown(pair: ValuePair, members: MemberDiff[]): MemberDiff[] {
  if (!forcesReplacement(pair)) return members;
  return members.map(({ name, diff }) => ({ name, diff: { ...diff, forcesReplacement: true } }));
}

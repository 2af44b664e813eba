import { diffArrays } from "diff/lib/diff/array.js";

/** An index into the old sequence and one into the new. A removal has only the first, an insertion only the second. */
export type Alignment = readonly [from: number | undefined, to: number | undefined];

/** Past this many cells the table gives way to an algorithm whose cost follows the number of edits. */
const MAX_TABLE_CELLS = 250_000;
const MAX_EDITS = 2000;

/**
 * Lines up two ordered sequences around what they have in common. Where `isEdit` allows it, a removal and an
 * insertion at the same place become one match.
 */
export function alignSequences(
  before: readonly string[],
  after: readonly string[],
  isEdit: (from: number, to: number) => boolean = () => false,
): Alignment[] {
  const matches: Alignment[] = [];
  let from = 0;
  let to = 0;
  const take = (old: boolean, fresh: boolean): void => {
    if (old || fresh) matches.push([old ? from++ : undefined, fresh ? to++ : undefined]);
  };
  for (const anchor of [...commonSubsequence(before, after), undefined]) {
    // The gap before the next common item, on each side.
    const oldEnd = positionOf(anchor, before, from);
    const newEnd = positionOf(anchor, after, to);
    while (from < oldEnd || to < newEnd) {
      const isPaired = to < newEnd && from < before.length && isEdit(from, to);
      take(isPaired || from < oldEnd, isPaired || from >= oldEnd);
    }
    take(from < before.length, to < after.length);
  }
  return matches;
}

function positionOf(item: string | undefined, items: readonly string[], start: number): number {
  const index = item === undefined ? -1 : items.indexOf(item, start);
  return index < 0 ? items.length : index;
}

/** Matches equal members of two sets: the old ones in their order, then the new. */
export function alignSets(before: readonly string[], after: readonly string[]): Alignment[] {
  const indexes = new Map(after.map((key, index) => [key, index]));
  const old = before.map((key, from): Alignment => [from, indexes.get(key)]);
  const kept = new Set(old.map(([, to]) => to));
  return [...old, ...[...after.keys()].filter((to) => !kept.has(to)).map((to): Alignment => [undefined, to])];
}

export function alignPositions(before: number, after: number): Alignment[] {
  return Array.from({ length: Math.max(before, after) }, (_, index) => [index, index]);
}

function commonSubsequence(before: readonly string[], after: readonly string[]): string[] {
  if (before.length === 0 || after.length === 0) return [];
  if (before.length * after.length <= MAX_TABLE_CELLS) return commonByTable(before, after);
  const runs = diffArrays([...before], [...after], { maxEditLength: MAX_EDITS }) ?? [];
  return runs.flatMap((run) => (run.added || run.removed ? [] : run.value));
}

/** Of several equally long answers this picks the one that OpenTofu shows, which the library does not. */
function commonByTable(before: readonly string[], after: readonly string[]): string[] {
  const width = after.length + 1;
  const lengths = new Uint16Array((before.length + 1) * width);
  const at = (from: number, to: number): number => lengths[from * width + to] ?? 0;
  for (const [from, old] of before.entries()) {
    for (const [to, fresh] of after.entries()) {
      const length = old === fresh ? at(from, to) + 1 : Math.max(at(from, to + 1), at(from + 1, to));
      lengths[(from + 1) * width + to + 1] = length;
    }
  }
  const common: string[] = [];
  for (let from = before.length, to = after.length; from > 0 && to > 0; ) {
    const old = before[from - 1] ?? "";
    if (old === after[to - 1]) {
      common.push(old);
      from--;
      to--;
    } else if (at(from - 1, to) > at(from, to - 1)) from--;
    else to--;
  }
  return common.reverse();
}

// How two attempts differ on one island, and which differences are meant.
import type { Attempt } from "./attempts.ts";
import { isPartial, type Request } from "./edits.ts";
import { managedObjects } from "./invariants.ts";
import { addressOf, type Island, islandOf, keysOf } from "./model.ts";

export interface Difference {
  readonly island: Island;
  readonly request: Request;
  readonly dropsInstances: boolean;
  /** The lines that only one side has. */
  readonly ours: string[];
  readonly theirs: string[];
}

export type Explanations = Record<string, (difference: Difference) => boolean>;

function linesOf({ actions, state }: Attempt, before: string, withState: boolean): string[] {
  if (!withState) return actions;
  const old = new Set(managedObjects(before).map(({ id }) => id));
  const held = managedObjects(state).map(
    ({ address, id, isDeposed }) => `holds ${address} ${old.has(id) ? id : "new"}${isDeposed ? " deposed" : ""}`,
  );
  return [...actions, ...held];
}

function without(lines: readonly string[], others: readonly string[]): string[] {
  const left = [...others];
  return lines.filter((line) => !left.includes(line) || !left.splice(left.indexOf(line), 1));
}

/** States are compared only after whole runs that succeeded. What else gets done is a matter of chance in OpenTofu. */
export function differences(
  ours: Attempt,
  theirs: Attempt,
  before: string,
  islands: readonly Island[],
  request: Request,
): Difference[] {
  const withState = !isPartial(request) && !ours.failure && !theirs.failure;
  const sides = [false, withState].map((flag) => [ours, theirs].map((attempt) => linesOf(attempt, before, flag)));
  return islands.flatMap((island) => {
    const isHere = (line: string): boolean => islandOf(line) === island.name;
    const dropsInstances = has(theirs.actions.filter(isHere), "delete");
    const found = sides
      .map((both) => both.map((lines) => lines.filter(isHere)))
      .map(([a, b]) => ({ island, request, dropsInstances, ours: without(a, b), theirs: without(b, a) }));
    return found.find((each) => each.ours.length + each.theirs.length > 0) ?? [];
  });
}

const has = (lines: readonly string[], action: string): boolean => lines.some((line) => line.startsWith(`${action} `));

/** All that our side plans, the other plans too, or replaces the object instead. */
const doesLess = ({ ours, theirs }: Pick<Difference, "ours" | "theirs">): boolean =>
  ours.every((line) => theirs.includes(line.replace(/^update /, "replace ")));

/** Each is a row of docs/differences.md. */
export const AGAINST_OPENTOFU: Explanations = {
  "a partial run spares what it does not name": (difference) =>
    isPartial(difference.request) && has(difference.theirs, "delete") && doesLess(difference),
};

const dropIndexZero = (line: string): string => line.replaceAll("[0]", "");
const withoutIndexZero = (lines: readonly string[]): string => dropIndexZero(lines.join());

/** Ours is the program. The rules for reading are in docs/typescript.md. */
export const PROGRAM_AGAINST_HCL: Explanations = {
  "a program's dependsOn delays a read for indirect changes too": ({ island, ours, theirs }) =>
    island.root.some(
      (block) =>
        block.kind === "lookup" && block.dependsOn && ours.some((line) => line.startsWith(`read ${addressOf(block)}`)),
    ) && doesLess({ ours: theirs, theirs: ours }),
  "in a program, instances that are dropped delay no read": (difference) =>
    difference.dropsInstances && has(difference.theirs, "read") && doesLess(difference),
  // The HCL loops over whole modules. The invariants check that what is spared uses nothing that is deleted.
  "a program depends only on the outputs of a module that it uses": ({ island, request, ours, theirs }) =>
    request.mode === "destroy" &&
    ours.length === 0 &&
    request.target.some((target) => {
      const call = /^module\.\w+/.exec(target)?.[0];
      const isOutside = (line: string): boolean => line.startsWith("delete ") && !line.startsWith(`delete ${call}`);
      return call && islandOf(target) === island.name && theirs.every(isOutside);
    }),
  // So nothing depends on it or through it, and nothing moves to its index zero.
  "a block without instances is not part of a program": ({ island, request, ours, theirs }) =>
    island.root.some((block) => keysOf(block).length === 0) &&
    ((isPartial(request) && ours.length === 0) ||
      withoutIndexZero(ours) === withoutIndexZero(theirs) ||
      (has(theirs, "read") && doesLess({ ours: ours.map(dropIndexZero), theirs: theirs.map(dropIndexZero) }))),
};

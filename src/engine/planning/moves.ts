import { formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { formatTarget } from "../../addresses/target.ts";
import { type Diagnostic, error, type Report, TufaError, warning } from "../../diagnostics/diagnostic.ts";
import { formatPlace, type Range } from "../../diagnostics/range.ts";
import { dependencyRenamer } from "../../state/renames.ts";
import type { State, StateObject } from "../../state/state.ts";
import { findCycle } from "../../support/cycles.ts";
import type { Move } from "../source.ts";
import { MoveRule } from "./move-rule.ts";
import { overlap, StepIndex, stepsOfInstance } from "./step-index.ts";

/** For each moved instance, by its new address, where the stored state had it. */
export type MoveOrigins = ReadonlyMap<string, InstanceAddress>;

/** Checks the moves against each other, and puts them in an order in which chains are followed. */
export function compileMoves(moves: readonly Move[]): MoveRule[] {
  const rules = moves.map((move) => new MoveRule(move));
  const written = rules.filter((rule) => rule.range);
  const problems = [...conflicts(written, "from", "to"), ...conflicts(written, "to", "from")];
  const bySource = StepIndex.of(rules, ({ from }) => from.steps);
  const byDestination = StepIndex.of(rules, ({ to }) => to.steps);
  problems.push(...clashesWithImplied(written, byDestination));
  if (problems.length > 0) throw new TufaError(problems);
  refuseLoops(written, bySource);

  const ordered: MoveRule[] = [];
  const seen = new Set<MoveRule>();
  const visit = (rule: MoveRule): void => {
    if (seen.has(rule)) return;
    seen.add(rule);
    const { steps } = rule.from;
    const near = [...bySource.overlapping(steps), ...byDestination.overlapping(steps)];
    for (const other of near) if (other.precedes(rule)) visit(other);
    ordered.push(rule);
  };
  rules.forEach(visit);
  return ordered;
}

function refuseLoops(written: readonly MoveRule[], bySource: StepIndex<MoveRule>): void {
  const loop = findCycle(written, (rule) =>
    [...bySource.overlapping(rule.to.steps)].filter((next) => next.range && rule.continuesWith(next)),
  );
  if (!loop) return;
  const detail = `These moves lead back to where they start: ${loop.map((rule) => rule.from.text).join(" to ")}.`;
  throw new TufaError([error("Cyclic dependency in move statements", detail, loop[0]?.range)]);
}

export function distinctMoves(moves: readonly Move[]): Move[] {
  const keyOf = ({ module, from, to }: Move): string => JSON.stringify([module, formatTarget(from), formatTarget(to)]);
  return [...new Map(moves.map((move) => [keyOf(move), move])).values()];
}

function* conflicts(rules: readonly MoveRule[], same: "from" | "to", other: "from" | "to"): Generator<Diagnostic> {
  const seen = new Map<string, MoveRule>();
  for (const rule of rules) {
    const earlier = seen.get(rule[same].identity);
    if (!earlier) seen.set(rule[same].identity, rule);
    else if (earlier.range && earlier[other].text !== rule[other].text) {
      const detail =
        `The move at ${formatPlace(earlier.range)} already takes ${earlier.from.text} to ${earlier.to.text}. ` +
        "An object can have only one source and one destination.";
      yield error("Ambiguous move statements", detail, rule.range);
    }
  }
}

/** Otherwise the order of the two would decide which object is deleted. */
function* clashesWithImplied(written: readonly MoveRule[], byDestination: StepIndex<MoveRule>): Generator<Diagnostic> {
  for (const { from, to, range } of written) {
    const isRival = (rule: MoveRule): boolean => !rule.range && rule.to.steps.length === to.steps.length;
    const implied = [...byDestination.overlapping(to.steps)].find(isRival);
    if (!implied || overlap(from.steps, implied.from.steps)) continue;
    const detail =
      `Adding or removing count takes ${implied.from.text} to ${implied.to.text}, so ${from.text} cannot go there too. ` +
      `To have ${implied.from.text} deleted instead, move it to an address that is not declared.`;
    yield error("Ambiguous move statements", detail, range);
  }
}

/** Renames objects in the state. One whose destination is taken stays where it is. */
export function applyMoves(rules: readonly MoveRule[], state: State, report: Report): MoveOrigins {
  const origins = new Map<string, InstanceAddress>();
  if (rules.length === 0) return origins;
  const before = state.clone();
  const index = StepIndex.of(state.objects(), ({ address }) => stepsOfInstance(address));
  for (const rule of rules) {
    const objects = [...index.overlapping(rule.from.steps)];
    for (const [from, address] of new Map(objects.map(({ address }) => [formatInstance(address), address]))) {
      const destination = rule.destinationOf(address);
      if (!destination) continue;
      const to = formatInstance(destination);
      if (moveInstance(state, index, address, destination)) {
        origins.set(to, origins.get(from) ?? address);
        origins.delete(from);
      } else {
        const detail = `${from} cannot move to ${to}, where there is an object already. It stays, and so may be destroyed.`;
        report(warning("Unresolved resource instance address changes", detail, rule.range));
      }
    }
  }
  if (origins.size === 0) return origins;
  const renames = state.objects().flatMap(({ address: to }) => {
    const from = origins.get(formatInstance(to));
    return from ? [{ from, to }] : [];
  });
  const rename = dependencyRenamer(before, renames);
  for (const object of state.objects()) state.put(rename(object));
  return origins;
}

/** Moves the current and the deposed objects, in the state and in its index, unless the destination is taken. */
function moveInstance(
  state: State,
  index: StepIndex<StateObject>,
  from: InstanceAddress,
  to: InstanceAddress,
): boolean {
  const leaving = index.at(stepsOfInstance(from));
  const arriving = index.at(stepsOfInstance(to));
  if (arriving.size > 0) return false;
  for (const object of leaving) {
    const moved = { ...object, address: to };
    state.remove(object);
    state.put(moved);
    arriving.add(moved);
  }
  leaving.clear();
  return true;
}

/** An error for each written move whose source the configuration still has. */
export function stillDeclared(rules: readonly MoveRule[], declared: Iterable<InstanceAddress>): Diagnostic[] {
  const written = rules.filter((rule) => rule.range);
  if (written.length === 0) return [];
  const index = StepIndex.of(declared, stepsOfInstance);
  return written
    .filter((rule) => [...index.overlapping(rule.from.steps)].some((address) => rule.destinationOf(address)))
    .map(({ from, to, range }) => stillDeclaredError(from.text, to.text, range));
}

export function stillDeclaredError(from: string, to: string, range: Range | undefined): Diagnostic {
  return error("Moved object still exists", `${from} is still declared. Declare it as ${to} instead.`, range);
}

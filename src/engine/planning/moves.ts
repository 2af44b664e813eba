import { formatConfigResource, formatInstance, type InstanceAddress } from "../../addresses/resource.ts";
import { formatTarget } from "../../addresses/target.ts";
import { type Diagnostic, error, type Report, TufaError, warning } from "../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import type { State, StateObject } from "../../state/state.ts";
import { findCycle } from "../ordering/cycles.ts";
import type { Move } from "../source.ts";
import { MoveRule } from "./move-rule.ts";

/** For each moved instance, by its new address, where the stored state had it. */
export type Origins = ReadonlyMap<string, InstanceAddress>;

/** Checks the moves against each other, and puts them in an order in which chains are followed. */
export function compileMoves(moves: readonly Move[]): MoveRule[] {
  const rules = moves.map((move) => new MoveRule(move));
  const written = rules.filter((rule) => rule.range);
  const problems = [...conflicts(written, "from", "to"), ...conflicts(written, "to", "from")];
  if (problems.length > 0) throw new TufaError(problems);

  const loop = findCycle(written, (rule) => written.filter((other) => rule.continuesWith(other)));
  if (loop) {
    const detail = `These moves lead back to where they start: ${loop.map((rule) => rule.from.text).join(" to ")}.`;
    throw new TufaError([error("Cyclic dependency in move statements", detail, loop[0]?.range)]);
  }

  const ordered: MoveRule[] = [];
  const seen = new Set<MoveRule>();
  const visit = (rule: MoveRule): void => {
    if (seen.has(rule)) return;
    seen.add(rule);
    for (const other of rules) if (other !== rule && other.precedes(rule)) visit(other);
    ordered.push(rule);
  };
  rules.forEach(visit);
  return ordered;
}

export function distinctMoves(moves: readonly Move[]): Move[] {
  const keyOf = ({ module, from, to }: Move): string => JSON.stringify([module, formatTarget(from), formatTarget(to)]);
  return [...new Map(moves.map((move) => [keyOf(move), move])).values()];
}

function* conflicts(rules: readonly MoveRule[], same: "from" | "to", other: "from" | "to"): Generator<Diagnostic> {
  const seen = new Map<string, MoveRule>();
  for (const rule of rules) {
    const earlier = seen.get(rule[same].text);
    if (!earlier) seen.set(rule[same].text, rule);
    else if (earlier.range && earlier[other].text !== rule[other].text) {
      const detail =
        `The move at ${formatPlace(earlier.range)} already takes ${earlier.from.text} to ${earlier.to.text}. ` +
        "An object can have only one source and one destination.";
      yield error("Ambiguous move statements", detail, rule.range);
    }
  }
}

/** Renames objects in the state. One whose destination is taken stays where it is. */
export function applyMoves(rules: readonly MoveRule[], state: State, report: Report): Origins {
  const origins = new Map<string, InstanceAddress>();
  if (rules.length === 0) return origins;
  const index = new InstanceIndex(state);
  for (const rule of rules) {
    const matches = index.candidates(rule.from.resource).flatMap((address) => {
      const destination = rule.destinationOf(address);
      return destination ? [{ address, destination }] : [];
    });
    for (const { address, destination } of matches) {
      const [from, to] = [formatInstance(address), formatInstance(destination)];
      if (!index.move(address, destination)) {
        const detail = `${from} cannot move to ${to}, where there is an object already. It stays, and so may be destroyed.`;
        report(warning("Unresolved resource instance address changes", detail, rule.range));
        continue;
      }
      origins.set(to, origins.get(from) ?? address);
      origins.delete(from);
    }
  }
  return origins;
}

/** An error for each written move whose source the configuration still has. */
export function stillDeclared(rules: readonly MoveRule[], declared: readonly InstanceAddress[]): Diagnostic[] {
  return rules
    .filter((rule) => rule.range && declared.some((address) => rule.destinationOf(address)))
    .map(({ from, to, range }) =>
      error("Moved object still exists", `${from.text} is still declared. Declare it as ${to.text} instead.`, range),
    );
}

/** The objects of a state by resource and instance, kept in step with the state as they move. */
class InstanceIndex {
  readonly #state: State;
  readonly #resources = new Map<string, Map<string, StateObject[]>>();

  constructor(state: State) {
    this.#state = state;
    for (const object of state.objects()) this.#add(object);
  }

  candidates(resource: string | undefined): InstanceAddress[] {
    const groups = resource === undefined ? [...this.#resources.values()] : [this.#resources.get(resource)];
    return groups.flatMap((instances) => [...(instances?.values() ?? [])].flatMap(([first]) => first?.address ?? []));
  }

  move(from: InstanceAddress, to: InstanceAddress): boolean {
    if (this.#instances(to).has(formatInstance(to))) return false;
    for (const object of this.#instances(from).get(formatInstance(from)) ?? []) {
      const moved = { ...object, address: to };
      this.#state.remove(object);
      this.#state.put(moved);
      this.#add(moved);
    }
    return this.#instances(from).delete(formatInstance(from));
  }

  #add(object: StateObject): void {
    const instances = this.#instances(object.address);
    const name = formatInstance(object.address);
    instances.set(name, [...(instances.get(name) ?? []), object]);
  }

  #instances(address: InstanceAddress): Map<string, StateObject[]> {
    const name = formatConfigResource(address);
    const instances = this.#resources.get(name) ?? new Map<string, StateObject[]>();
    this.#resources.set(name, instances);
    return instances;
  }
}

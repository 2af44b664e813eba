// The paths of `ignoreChanges` and `replaceOnChanges`: `tags.team`, `rules[0].port`, `tags["a.b"]`, `rules[*]`, `*`.
import { isDeepStrictEqual } from "node:util";
import { fail } from "../../diagnostics/diagnostic.ts";
import { type Bag, bagOf, isBag, isSigned, member, type Property, reveal, secret, unwrap } from "./properties.ts";

type Step = string | number;
type Part = Property | undefined;

const ANY = "*";
const STEP = /(?:^|\.)([^.[]+)|\.?\[(?:(\d+)|"((?:[^"\\]|\\.)*)"|(\*))\]/gy;

export function parsePropertyPath(text: string): Step[] {
  const matches = [...text.matchAll(STEP)];
  if (text === "" || matches.map(([whole]) => whole).join("") !== text) {
    fail("Invalid property path", `${JSON.stringify(text)} is not a path such as tags.team or rules[0].port.`);
  }
  return matches.map(([, name, index, quoted]) =>
    index === undefined ? (name ?? quoted?.replaceAll('\\"', '"') ?? ANY) : Number(index),
  );
}

/** The steps of a path up to its first wildcard. */
export function fixedPrefixOf(text: string): Step[] {
  const steps = parsePropertyPath(text);
  return steps.includes(ANY) ? steps.slice(0, steps.indexOf(ANY)) : steps;
}

/** The new inputs, with the old ones at each of the paths. */
export function ignoring(paths: readonly string[], olds: Bag, news: Bag): Bag {
  return paths.reduce((result, path) => bagOf(restore(parsePropertyPath(path), olds, result)), news);
}

/** The names of the inputs that differ at any of the paths. */
export function changedAt(paths: readonly string[], olds: Bag, news: Bag): string[] {
  const [before, after] = [bagOf(reveal(olds)), bagOf(reveal(news))];
  const names = paths
    .map(parsePropertyPath)
    .flatMap(([first = ANY, ...rest]) =>
      stepsOf(first, before, after).filter((step) => differs(rest, partAt(before, step), partAt(after, step))),
    );
  return [...new Set(names.map(String))];
}

function differs([step, ...rest]: readonly Step[], old: Part, now: Part): boolean {
  if (isDeepStrictEqual(old ?? null, now ?? null)) return false;
  // Where a whole is no longer a collection, or not yet known, all of its parts count as changed.
  if (step === undefined || (now !== undefined && typeof now !== "object")) return true;
  return stepsOf(step, old, now).some((each) => differs(rest, partAt(old, each), partAt(now, each)));
}

function restore(path: readonly Step[], old: Part, now: Part): Part {
  const [step, ...rest] = path;
  if (step === undefined) return old;
  if (isSigned(old, "secret") || isSigned(now, "secret")) {
    const restored = restore(path, old && unwrap(old), now && unwrap(now));
    return restored === undefined ? undefined : secret(restored);
  }
  const steps = new Set(stepsOf(step, old, now));
  if (Array.isArray(now)) {
    return now.map((item, index) => (steps.has(index) ? (restore(rest, partAt(old, index), item) ?? item) : item));
  }
  if (!isBag(now) && (now !== undefined || !isBag(old))) return now;
  const entries = new Map(Object.entries(now ?? {}));
  for (const name of [...steps].map(String)) {
    const restored = restore(rest, partAt(old, name), entries.get(name));
    if (restored === undefined) entries.delete(name);
    else entries.set(name, restored);
  }
  return now === undefined && entries.size === 0 ? undefined : Object.fromEntries(entries);
}

function stepsOf(step: Step, ...wholes: readonly Part[]): Step[] {
  if (step !== ANY) return [step];
  const all = wholes.flatMap((whole): Step[] => (Array.isArray(whole) ? [...whole.keys()] : Object.keys(bagOf(whole))));
  return [...new Set(all)];
}

export function partAt(whole: Part, step: Step): Part {
  if (Array.isArray(whole)) return typeof step === "number" ? whole[step] : undefined;
  return member(bagOf(whole), String(step));
}

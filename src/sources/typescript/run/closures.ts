import { stackOf } from "../../../loader/places.ts";
import { reachable } from "../../../support/cycles.ts";
import type { Recipe } from "../output.ts";
import type { ModuleProviders } from "./module-providers.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** Members of a declaration that lead to no function of the program's, and may be large. */
const BARREN = new Set(["node", "declaration", "data", "afterReads"]);

/**
 * Lets go of the program's functions, once a plan has worked out its values. See leftovers.ts.
 * Until `isEnd`, a deletion may still need a provider's configuration, and so whatever that is computed from.
 */
export function releaseClosures(instance: ProgramInstance, providers: ModuleProviders, isEnd: boolean): void {
  const { declarations, resolver, reads } = instance;
  const { resources, calls, components, checks, removed, outputs } = declarations;
  const aliases = providers.aliases();
  const mayNeedMore = !isEnd && (aliases.length > 0 || calls.length > 0);
  const recipes = [...declarations.recipes(), ...resolver.resolved.keys(), ...reads.recipes];
  const roots = [recipes, aliases, resources, calls, components, checks, removed, outputs];
  for (const held of reachable<object>(roots, objectsIn)) {
    // Until its text is read, a stack holds the functions on it.
    if (held instanceof Error) stackOf(held);
    if (!isApply(held)) continue;
    // An Output of constants, such as all([]).apply(...), has no owner. One from before the run serves the next too.
    const isOwn = held.owner ? held.owner === instance : isEnd && held.madeAt >= instance.madeAt;
    if (!isOwn) continue;
    if (!mayNeedMore || resolver.resolved.has(held)) held.compute = released;
  }
}

/** Plain data is walked, so that no kind of declaration can be overlooked. */
function objectsIn(held: object): object[] {
  return [...membersOf(held)].filter((member) => typeof member === "object" && member !== null);
}

function membersOf(held: object): Iterable<unknown> {
  if (Array.isArray(held) || held instanceof Map) return held.values();
  if (Object.getPrototypeOf(held) !== Object.prototype) return [];
  return Object.entries(held).flatMap(([name, member]) => (BARREN.has(name) ? [] : [member]));
}

function isApply(held: object): held is Extract<Recipe, { kind: "apply" }> {
  return "kind" in held && held.kind === "apply";
}

function released(): never {
  throw new Error("The function was needed after the plan had let go of it.");
}

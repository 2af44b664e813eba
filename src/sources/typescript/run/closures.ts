import { stackOf } from "../../../loader/places.ts";
import type { ModuleProviders } from "./module-providers.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** Lets go of the program's functions, once a plan has worked out its values. See leftovers.ts. */
export function releaseClosures(instance: ProgramInstance, providers: ModuleProviders): void {
  const { declarations, resolver } = instance;
  const { components, checks, removed, calls } = declarations;
  const recipes = new Set([...declarations.recipes(), ...resolver.resolved.keys()]);
  for (const recipe of recipes)
    for (const part of "of" in recipe ? [recipe.of] : (recipe.parts ?? [])) recipes.add(part);
  const aliasSites = providers.aliasSites();
  const sites = [...recipes, ...components, ...checks.values(), ...removed].map(({ site }) => site);
  // Until its text is read, a stack holds the functions on it.
  for (const site of [...sites, ...aliasSites]) stackOf(site);

  // A deletion may still need a provider's configuration, and so whatever that is computed from.
  const mayNeedMore = aliasSites.length > 0 || calls.length > 0;
  for (const recipe of recipes) {
    const isDone = resolver.resolved.has(recipe) || !mayNeedMore;
    if (recipe.kind === "apply" && recipe.owner === instance && isDone) recipe.compute = released;
  }
}

function released(): never {
  throw new Error("The function was needed after the plan had let go of it.");
}

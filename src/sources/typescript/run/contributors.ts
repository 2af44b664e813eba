import { formatInstance } from "../../../addresses/resource.ts";
import type { RelevantAttribute } from "../../../engine/plan.ts";
import type { Recipe } from "../output.ts";
import type { Declarations } from "./declarations.ts";

/** The attributes that these were computed from, so that the plan shows their drift. */
export function attributesBehind(declarations: Declarations, recipes: readonly Recipe[]): RelevantAttribute[] {
  const found: RelevantAttribute[] = [];
  const seen = new Set(recipes);
  for (const recipe of seen) {
    const start = recipe.kind === "step" ? recipe.of : recipe;
    const declared = start.kind === "origin" ? declarations.origins.get(start) : undefined;
    if (declared && "address" in declared) {
      found.push({ resource: formatInstance(declared.address), path: recipe.kind === "step" ? [recipe.name] : [] });
    } else for (const part of "of" in recipe ? [recipe.of] : (recipe.parts ?? [])) seen.add(part);
  }
  return found;
}

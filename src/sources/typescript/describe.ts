import { compareStrings } from "../../values/order.ts";
import { type Recipe, recipeOf } from "./output.ts";

/** Outputs may be nested without bound, and what lies deeper rarely tells two apart. */
const DEPTH = 3;

/** How a snapshot's data is put together, as text that is the same in every run that does the same. */
export function describe(data: unknown, depth = DEPTH): string {
  if (typeof data === "string") return JSON.stringify(data);
  if (typeof data !== "object" || data === null) return String(data ?? null);
  const recipe = recipeOf(data);
  if (recipe) return depth === 0 ? "<>" : `<${describeRecipe(recipe, depth - 1)}>`;
  if (Array.isArray(data)) return `[${data.map((item) => describe(item, depth))}]`;
  const members = Object.entries(data).filter(([, item]) => item !== undefined);
  return `{${members.map(([name, item]) => `${name}:${describe(item, depth)}`).sort(compareStrings)}}`;
}

function describeRecipe(last: Recipe, depth: number): string {
  let steps = "";
  let recipe = last;
  for (; "of" in recipe; recipe = recipe.of) steps = `.${recipe.kind === "step" ? recipe.name : "apply()"}${steps}`;
  if (recipe.kind !== "origin") return `${recipe.kind}(${describe(recipe.data, depth)})${steps}`;
  return `${recipe.label?.(depth) ?? ""}${steps}`;
}

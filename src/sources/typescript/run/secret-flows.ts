// Follows what is sensitive in a program back to the resources that it comes from. No code of the user's is looked into.

import { formatConfigResource, formatKey, formatModuleNames } from "../../../addresses/resource.ts";
import { ignoreFailure } from "../../../diagnostics/causes.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import type { ForeseenPlaces } from "../../../secrets/foreseen.ts";
import { reachable } from "../../../support/cycles.ts";
import { cached } from "../../../support/memoize.ts";
import { argumentBehind, formatPart, type Part, partOfPattern, sensitiveParts } from "../../tree/derivation.ts";
import { partsOf, type Recipe, recipeOf } from "../output.ts";
import type { Declarations } from "./declarations.ts";
import type { ProgramInstance } from "./program-instance.ts";

/** For use when `run` has ended, and before its resources are registered. */
export async function foreseeSecrets({ phase, declarations, invocation }: ProgramInstance): Promise<void> {
  const places = phase.tree.options.secrets?.places;
  if (!places) return;
  const flows = new RecipeFlows(places, declarations);
  const { calls, outputs, watched } = declarations;
  const resources = declarations.resources.filter(({ args }) => args.parts.length > 0);
  const providers = new Set(declarations.resources.map(({ provider }) => provider));

  const given = [
    ...resources.map(({ args }) => args),
    ...calls.flatMap(({ args }) => [...args.values()]),
    ...[...providers].flatMap(({ aliased }) => aliased?.config ?? []),
    ...outputs.values(),
  ];
  for (const recipe of reachable([...watched, ...given.flatMap(({ parts }) => parts)], partsOf)) {
    if (recipe.kind === "sensitive") flows.follow(recipe.data, []);
  }
  for (const { node, args } of calls) {
    for (const { name, sensitive, ephemeral } of node.module.variables.values()) {
      if (sensitive || ephemeral) flows.follow(args.get(name)?.data, []);
    }
  }
  for (const pattern of places.of(formatModuleNames(invocation.node.path))) {
    flows.follow(Object.fromEntries([...outputs].map(([name, { data }]) => [name, data])), partOfPattern(pattern));
  }

  const followArguments = (data: unknown, block: BlockSchema | undefined): void => {
    for (const part of block ? sensitiveParts(block) : []) flows.follow(data, part);
  };
  for (const provider of providers) {
    const own = resources.filter((resource) => resource.provider === provider);
    if (own.length === 0 && !provider.aliased?.config.parts.length) continue;
    // Whatever needs a schema that cannot be had reports that itself.
    const schema = await phase.host.schema(provider.declaration.request).catch(ignoreFailure);
    followArguments(provider.aliased?.config.data, schema?.config);
    for (const { address, args } of own)
      followArguments(args.data, schema?.resource(address.mode, address.type)?.block);
  }
}

class RecipeFlows {
  private readonly seen = new Map<Recipe, Set<string>>();
  /** A list and no recursion, since a chain of Outputs can be longer than the call stack. */
  private readonly pending: (readonly [Recipe, Part])[] = [];

  constructor(
    private readonly places: ForeseenPlaces,
    private readonly declarations: Declarations,
  ) {}

  follow(data: unknown, part: Part): void {
    this.inData(data, part);
    for (let next = this.pending.pop(); next; next = this.pending.pop()) this.inRecipe(...next);
  }

  private inData(data: unknown, part: Part): void {
    const recipe = recipeOf(data);
    const [step, ...rest] = part;
    if (recipe) this.pending.push([recipe, part]);
    if (recipe || typeof data !== "object" || data === null) return;
    for (const [key, member] of Object.entries(data)) {
      if (step === undefined || typeof step === "symbol" || key === String(step)) this.inData(member, rest);
    }
    // A block may be given as one object, where its value is a list of one.
    if (rest.length > 0 && typeof step !== "string" && !Array.isArray(data)) this.inData(data, rest);
  }

  private inRecipe(recipe: Recipe, part: Part): void {
    const seen = cached(this.seen, recipe, () => new Set());
    if (seen.has(formatPart(part))) return;
    seen.add(formatPart(part));
    if (recipe.kind === "step") this.pending.push([recipe.of, [stepOf(recipe.name), ...part]]);
    if (recipe.kind === "data" || recipe.kind === "sensitive") this.inData(recipe.data, part);
    const declared = recipe.kind === "origin" ? this.declarations.origins.get(recipe) : undefined;
    if (declared && "address" in declared) {
      const { address, args } = declared;
      this.places.add(formatConfigResource(address) + formatKey(address.key), part);
      this.inData(args.data, argumentBehind(address.type, part));
    } else if (declared) this.places.add(formatModuleNames(declared.node.path), part);
  }
}

function stepOf(name: string): string | number {
  return /^\d+$/.test(name) ? Number(name) : name;
}

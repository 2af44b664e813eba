// Follows what is sensitive in a program back to the resources that it comes from. No code of the user's is looked into.

import { formatConfigResource, formatKey, formatModuleNames } from "../../../addresses/resource.ts";
import { ignoreFailure } from "../../../diagnostics/causes.ts";
import { LABEL_KEYS } from "../../../engine/events.ts";
import type { BlockSchema } from "../../../providers/schema.ts";
import type { ForeseenPlaces } from "../../../secrets/foreseen.ts";
import { reachable } from "../../../support/cycles.ts";
import { cached } from "../../../support/memoize.ts";
import { argumentBehind, formatPart, type Part, partOfPattern, sensitiveParts } from "../../tree/derivation.ts";
import type { Invocation } from "../../tree/module.ts";
import { type DataSnapshot, MARKED_DATA, outputOf, partsOf, type Recipe, recipeOf } from "../output.ts";
import type { Declarations } from "./declarations.ts";
import type { ProgramPhase } from "./phase.ts";

const TEXT_TYPES = ["string", "number", "bigint"];

interface RunningProgram {
  readonly phase: ProgramPhase;
  readonly declarations: Declarations;
  readonly invocation: Invocation;
}

/** Goes around a program's `run`. Whether that ends or fails, its secrets are foreseen before anything else happens. */
export async function foreseeingSecrets(program: RunningProgram, run: () => Promise<void>): Promise<void> {
  const marked: Recipe[] = [];
  const note = (output: unknown): void => {
    const recipe = recipeOf(output);
    if (recipe && !recipe.owner) marked.push(recipe);
  };
  MARKED_DATA.subscribe(note);
  try {
    await run();
  } finally {
    MARKED_DATA.unsubscribe(note);
    await foreseeSecrets(program, marked);
  }
}

async function foreseeSecrets(
  { phase, declarations, invocation }: RunningProgram,
  marked: readonly Recipe[],
): Promise<void> {
  const { secrets } = phase.tree.options;
  if (!secrets) return;
  const flows = new RecipeFlows(secrets.places, declarations, (text) => secrets.undecided.suspect([text]));
  const handed = new RecipeFlows(secrets.handedOver, declarations);
  const { resources, calls, outputs, watched } = declarations;
  const providers = new Set(resources.map(({ provider }) => provider));

  const given = [
    ...resources.map(({ args }) => args),
    ...calls.flatMap(({ args }) => [...args.values()]),
    ...[...providers].flatMap(({ aliased }) => aliased?.config ?? []),
    ...outputs.values(),
  ];
  for (const recipe of reachable([...marked, ...watched, ...given.flatMap(({ parts }) => parts)], partsOf)) {
    if (recipe.kind === "sensitive") flows.follow(recipe.data, []);
  }
  for (const { node, args } of calls) {
    for (const { name, sensitive, ephemeral } of node.module.variables.values()) {
      (sensitive || ephemeral ? flows : handed).follow(args.get(name)?.data, []);
    }
  }
  for (const each of [flows, handed]) each.fromCaller(formatModuleNames(invocation.node.path));

  const followArguments = (data: unknown, block: BlockSchema | undefined): void => {
    for (const part of block ? sensitiveParts(block) : []) flows.follow(data, part);
  };
  for (const provider of providers) {
    const own = resources.filter((resource) => resource.provider === provider);
    // Whatever needs a schema that cannot be had reports that itself.
    const schema = await phase.host.schema(provider.declaration.request).catch(ignoreFailure);
    followArguments(provider.aliased?.config.data, schema?.config);
    for (const { address, args } of own)
      followArguments(args.data, schema?.resource(address.mode, address.type)?.block);
  }
}

/** A `read` has objects refreshed and read before the program has said which of them are sensitive. */
export function handOverRead({ phase, declarations }: RunningProgram, { data, parts }: DataSnapshot): void {
  const { secrets } = phase.tree.options;
  if (!secrets) return;
  const handed = new RecipeFlows(secrets.handedOver, declarations);
  handed.follow(data, []);
  const declaredAs = (recipe: Recipe): ReturnType<Declarations["origins"]["get"]> =>
    recipe.kind === "origin" ? declarations.origins.get(recipe) : undefined;
  const inputsOf = (recipe: Recipe): readonly Recipe[] => {
    const declared = declaredAs(recipe);
    if (!declared) return partsOf(recipe);
    return "address" in declared ? declared.args.parts : [...declared.args.values()].flatMap((each) => each.parts);
  };
  for (const recipe of reachable(parts, inputsOf)) {
    const declared = declaredAs(recipe);
    if (!declared) continue;
    const labels: Part[] = "address" in declared ? LABEL_KEYS.map((key) => [key]) : [[]];
    for (const part of labels) handed.follow(outputOf(recipe), part);
  }
}

class RecipeFlows {
  private readonly seen = new Map<Recipe, Set<string>>();
  /** A list and no recursion, since a chain of Outputs can be longer than the call stack. */
  private readonly pending: (readonly [Recipe, Part])[] = [];

  constructor(
    private readonly places: ForeseenPlaces,
    private readonly declarations: Declarations,
    /** Is told of the plain values that are written right there. */
    private readonly onText?: (text: string) => void,
  ) {}

  follow(data: unknown, part: Part): void {
    this.inData(data, part, this.onText);
    for (let next = this.pending.pop(); next; next = this.pending.pop()) this.inRecipe(...next);
  }

  /** The outputs that the caller of this module takes to such a place. */
  fromCaller(module: string): void {
    for (const pattern of this.places.of(module)) {
      const outputs = [...this.declarations.outputs].map(([name, { data }]) => [name, data]);
      this.follow(Object.fromEntries(outputs), partOfPattern(pattern));
    }
  }

  private inData(data: unknown, part: Part, onText?: (text: string) => void): void {
    const recipe = recipeOf(data);
    const [step, ...rest] = part;
    if (recipe) this.pending.push([recipe, part]);
    if (step === undefined && TEXT_TYPES.includes(typeof data)) onText?.(String(data));
    if (recipe || typeof data !== "object" || data === null) return;
    for (const [key, member] of Object.entries(data)) {
      if (step === undefined || typeof step === "symbol" || key === String(step)) this.inData(member, rest, onText);
    }
    // A block may be given as one object, where its value is a list of one.
    if (rest.length > 0 && typeof step !== "string" && !Array.isArray(data)) this.inData(data, rest, onText);
  }

  private inRecipe(recipe: Recipe, part: Part): void {
    const seen = cached(this.seen, recipe, () => new Set());
    if (seen.has(formatPart(part))) return;
    seen.add(formatPart(part));
    if (recipe.kind === "step") this.pending.push([recipe.of, [stepOf(recipe.name), ...part]]);
    if (recipe.kind === "data" || recipe.kind === "sensitive") this.inData(recipe.data, part);
    // A callback or a function may give back any of what it is given.
    if (recipe.kind === "apply" || recipe.kind === "origin" || isOnePiece(recipe)) {
      for (const given of partsOf(recipe)) this.pending.push([given, []]);
    }
    const declared = recipe.kind === "origin" ? this.declarations.origins.get(recipe) : undefined;
    if (declared && "address" in declared) {
      const { address, args } = declared;
      this.places.add(formatConfigResource(address) + formatKey(address.key), part);
      this.inData(args.data, argumentBehind(address.type, part));
    } else if (declared) this.places.add(formatModuleNames(declared.node.path), part);
  }
}

/** A template of one Output, with at most white space around it. */
function isOnePiece(recipe: Recipe): boolean {
  if (recipe.kind !== "text" || !Array.isArray(recipe.data)) return false;
  return recipe.data.filter((piece) => typeof piece !== "string" || piece.trim() !== "").length === 1;
}

function stepOf(name: string): string | number {
  return /^\d+$/.test(name) ? Number(name) : name;
}

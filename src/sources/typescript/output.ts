// An Output is only a recipe. The engine works it out, so one made by another copy of this library is as good.
import { channel } from "node:diagnostics_channel";
import type { Range } from "../../diagnostics/range.ts";
import { reachable } from "../../support/cycles.ts";
import type { Traced } from "../tree/module.ts";
import type { Input, Output, Resolved } from "./output-types.ts";

const RECIPE = Symbol.for("tufa.recipe");
/** Is told of each result of `sensitive`. One of plain data belongs to no run, and a run may fail before it uses it. */
export const MARKED_DATA = channel("tufa.sensitive");
const NOT_TEXT =
  "An Output has no text until it is worked out. Write interpolate`...` in place of a template string, jsonencode(...) in place of JSON.stringify, or compute with .apply((value) => ...).";
const NOT_DATA =
  "An Output cannot be spread or looped over, since it may be unknown while planning. Use .apply((value) => ...), and loop over vars to declare resources.";

/** The run of a program that an Output comes from. */
export interface Owner {
  /** Is told of each `apply`, so that it is run even if nothing uses its result. */
  watch(recipe: Recipe): void;
  read(given: DataSnapshot, site: Error): Promise<unknown>;
}

interface Common {
  /** Its stack says where the user wrote this. */
  readonly site: Error;
  readonly owner?: Owner;
}

/** Where values come from: a resource, a module call, a variable or a function call. */
export interface Origin extends Common {
  readonly kind: "origin";
  /** What it is made of, if it is nothing but a computation. */
  readonly parts?: readonly Recipe[];
  /** Tells it from others, in the same way in every run. `depth` is how many levels of its parts to name. */
  label?(depth: number): string;
  get(): Promise<Traced>;
  /** One member, where that needs less than the whole. */
  member?(name: string, range: () => Range | undefined): Promise<Traced>;
}

/** A copy of plain data, in which each Output is one of `parts`. */
export interface DataSnapshot {
  readonly data: unknown;
  readonly parts: readonly Recipe[];
}

export type Recipe =
  | Origin
  | (Common & { readonly kind: "step"; readonly of: Recipe; readonly name: string })
  | (Common & {
      readonly kind: "apply";
      readonly of: Recipe;
      readonly madeAt: number;
      compute: (value: unknown) => unknown;
    })
  | (Common & DataSnapshot & { readonly kind: "data" | "text" | "json" | "sensitive" });

export function recipeOf(data: unknown): Recipe | undefined {
  return typeof data === "object" && data !== null ? Reflect.get(data, RECIPE) : undefined;
}

function refuse(problem: string): () => never {
  return () => {
    throw new TypeError(problem);
  };
}

const TRAPS: ProxyHandler<Target> = {
  get({ output: of }, name) {
    if (name === RECIPE) return of;
    if (name === Symbol.toPrimitive || name === "toString" || name === "toJSON" || name === "valueOf")
      return refuse(NOT_TEXT);
    if (name === Symbol.iterator) return refuse(NOT_DATA);
    // With a `then`, it could not be returned from an async function.
    if (typeof name === "symbol" || name === "then") return undefined;
    const { owner } = of;
    if (name !== "apply") return outputOf({ kind: "step", of, name, site: new Error(), owner });
    return (compute: (value: unknown) => unknown) => {
      if (typeof compute !== "function") throw new TypeError("apply takes a function: .apply((value) => ...).");
      const recipe: Recipe = { kind: "apply", of, compute, site: new Error(), owner, madeAt: performance.now() };
      owner?.watch(recipe);
      return outputOf(recipe);
    };
  },
  ownKeys: refuse(NOT_DATA),
  set: refuse("An Output cannot be changed. Set the argument where the resource is declared."),
};

/** `console.log` looks past a proxy at this, and a recipe may hold a secret. */
class Target {
  constructor(readonly output: Recipe) {}

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return "[Output: see its value with .apply((value) => console.log(value))]";
  }
}

export function outputOf<T>(recipe: Recipe): Output<T> {
  return new Proxy(new Target(recipe), TRAPS) as unknown as Output<T>;
}

/** Later changes to the data do not count. `standIn` may give an Output to take the place of any object. */
export function snapshot(given: unknown, standIn?: (object: object) => Recipe | undefined): DataSnapshot {
  const parts: Recipe[] = [];
  const copy = (data: unknown): unknown => {
    if (typeof data !== "object" || data === null) return data;
    const recipe = recipeOf(data) ?? standIn?.(data);
    if (recipe) {
      parts.push(recipe);
      return outputOf(recipe);
    }
    if (Array.isArray(data) || data instanceof Set) return Array.from(data, copy);
    const prototype = Object.getPrototypeOf(data);
    const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
    if (!isPlain && !(data instanceof Map)) return data;
    const entries = data instanceof Map ? [...data] : Object.entries(data);
    return Object.fromEntries(entries.map(([key, item]) => [key, copy(item)]));
  };
  return { data: copy(given), parts };
}

function combine<T>(kind: "data" | "text" | "json" | "sensitive", given: unknown): Output<T> {
  const taken = snapshot(given);
  return outputOf({ kind, ...taken, site: new Error(), owner: taken.parts.find((part) => part.owner)?.owner });
}

/** One Output from an array or object that holds any number of them. */
export function all<const T>(data: T): Output<Resolved<T>>;
/** One Output of an array of the arguments. */
export function all<const T extends readonly unknown[]>(...items: T): Output<Resolved<T>>;
export function all(...given: unknown[]): Output<unknown> {
  return combine("data", given.length === 1 ? given[0] : given);
}

/** A template string whose parts may be Outputs. */
export function interpolate(
  texts: TemplateStringsArray,
  ...values: Input<string | number | bigint | boolean>[]
): Output<string> {
  if (!Array.isArray(texts)) throw new TypeError("interpolate goes before a template string: interpolate`...`.");
  return combine(
    "text",
    texts.flatMap((text, index) => (index < values.length ? [text, values[index]] : [text])),
  );
}

/** The same text as HCL's `jsonencode` gives. */
export function jsonencode(data: unknown): Output<string> {
  return combine("json", data);
}

/** Keeps the value, and all that is computed from it, out of what is printed. */
export function sensitive<T>(data: T): Output<Resolved<T>> {
  const output = combine<Resolved<T>>("sensitive", data);
  MARKED_DATA.publish(output);
  return output;
}

export function partsOf(recipe: Recipe): readonly Recipe[] {
  return "of" in recipe ? [recipe.of] : (recipe.parts ?? []);
}

/** The origins that these are computed from, as far as is known without running any `apply`. */
export function originsOf(recipes: readonly Recipe[]): Origin[] {
  return [...reachable(recipes, partsOf)].filter((recipe) => recipe.kind === "origin");
}

import { unlessFailing } from "../../../diagnostics/causes.ts";
import { NO_READS, type Reads } from "../../../engine/provenance/reads.ts";
import { identical } from "../../../values/equality.ts";
import { objectValue, unknownValue, type Value } from "../../../values/value.ts";
import {
  attributeRead,
  type Derivation,
  formatPart,
  type ModuleTracer,
  type Part,
  readsOfOutputs,
  type Tracing,
} from "../../tree/derivation.ts";
import { type DataSnapshot, type Origin, type Recipe, recipeOf, snapshot } from "../output.ts";
import type { DeclaredCall } from "../run/declarations.ts";
import type { ProgramInstance } from "../run/program-instance.ts";

/** A longer chain of Outputs could overflow the call stack, and is named instead of followed. */
const MAX_DEPTH = 500;

/** Follows the Outputs of one instance of a program to what is behind them. None of the user's code is run again. */
export class RecipeTracer {
  private readonly known = new Map<Recipe, Map<string, Reads>>();
  private readonly replayed = new Map<Recipe, Value>();
  private depth = 0;

  constructor(
    private readonly instance: ProgramInstance,
    private readonly tracing: Tracing,
  ) {}

  /** Only the Outputs that lie in the part, or that it lies in, count. */
  readsOfData(data: unknown, part: Part): Reads {
    const recipe = recipeOf(data);
    if (recipe) return this.readsOf(recipe, part);
    if (typeof data !== "object" || data === null) return NO_READS;
    const [step, ...rest] = part;
    if (step === undefined || typeof step === "symbol")
      return snapshot(data).parts.map((each) => this.readsOf(each, []));
    // A block may be given as one object, where its value is a list of one.
    if (typeof step === "number" && !Array.isArray(data) && !Object.hasOwn(data, step))
      return this.readsOfData(data, rest);
    return Object.hasOwn(data, step) ? this.readsOfData(Reflect.get(data, step), rest) : NO_READS;
  }

  readsOf(recipe: Recipe, part: Part): Reads {
    if (this.depth >= MAX_DEPTH) return { kind: "other", name: "apply()" };
    const known = this.known.get(recipe) ?? new Map<string, Reads>();
    const key = formatPart(part);
    this.depth++;
    const reads = known.get(key) ?? this.trace(recipe, part);
    this.depth--;
    this.known.set(recipe, known.set(key, reads));
    return reads;
  }

  replayData(given: DataSnapshot): Value {
    const parts = given.parts.map((part) => ({ value: this.replay(part) }));
    return unlessFailing(() => this.instance.resolver.value(given, undefined, {}, parts)) ?? unknownValue();
  }

  readsOfVariable(name: string, part: Part): Reads {
    if (this.instance.invocation.path.length === 0) return { kind: "variable", name: `var.${name}` };
    return this.passed(name)?.readsAt(part) ?? NO_READS;
  }

  private passed(variable: string): Derivation | undefined {
    const { path } = this.instance.invocation;
    return path.length === 0 ? undefined : this.tracing.at(path.slice(0, -1))?.argument(path, variable);
  }

  private trace(recipe: Recipe, part: Part): Reads {
    switch (recipe.kind) {
      case "origin":
        return this.traceOrigin(recipe, part);
      case "step":
        return this.readsOf(recipe.of, [/^\d+$/.test(recipe.name) ? Number(recipe.name) : recipe.name, ...part]);
      case "apply":
        return this.instance.resolver.inputsOf(recipe).map((input) => this.readsOf(input, []));
      case "data":
      case "sensitive":
        return this.readsOfData(recipe.data, part);
      default:
        return this.readsOfData(recipe.data, []);
    }
  }

  private traceOrigin(origin: Origin, part: Part): Reads {
    const declared = this.instance.declarations.origins.get(origin);
    if (declared && "address" in declared) return attributeRead(declared.address, part);
    const called = declared && this.called(declared);
    if (called) return readsOfOutputs(called, part);
    const variable = this.instance.variables.names.get(origin);
    if (variable !== undefined) return this.readsOfVariable(variable, part);
    return this.instance.resolver.inputsOf(origin).map((input) => this.readsOf(input, []));
  }

  private called({ path }: DeclaredCall): ModuleTracer | undefined {
    const tracer = this.tracing.at(path);
    return tracer?.path.length === path.length ? tracer : undefined;
  }

  private replay(recipe: Recipe): Value {
    if (this.depth >= MAX_DEPTH) return unknownValue();
    this.depth++;
    const value = this.replayed.get(recipe) ?? unlessFailing(() => this.compute(recipe)) ?? unknownValue();
    this.depth--;
    this.replayed.set(recipe, value);
    return value;
  }

  private compute(recipe: Recipe): Value | undefined {
    const { resolver } = this.instance;
    if (recipe.kind === "origin") return this.replayOrigin(recipe);
    if (recipe.kind === "apply") return this.unlessInputsDiffer(recipe);
    return resolver.combine(recipe, recipe.kind === "step" ? this.replay(recipe.of) : this.replayData(recipe));
  }

  private replayOrigin(origin: Origin): Value | undefined {
    const { declarations, variables, resolver } = this.instance;
    const declared = declarations.origins.get(origin);
    if (declared && "address" in declared) {
      return this.tracing.stored(declared.address).get(declared.address.key) ?? resolver.values.get(origin);
    }
    const called = declared && this.called(declared);
    if (called) return objectValue(called.outputNames().map((name) => [name, called.output(name).replay()]));
    const variable = variables.names.get(origin);
    return (variable === undefined ? undefined : this.passed(variable)?.replay()) ?? this.unlessInputsDiffer(origin);
  }

  private unlessInputsDiffer(recipe: Recipe): Value | undefined {
    const { values } = this.instance.resolver;
    const isSame = (input: Recipe): boolean => {
      const now = values.get(input);
      return now !== undefined && !now.hasUnknown && identical(now, this.replay(input));
    };
    return this.instance.resolver.inputsOf(recipe).every(isSame) ? values.get(recipe) : undefined;
  }
}

// Works out the values of Outputs, each once.

import { error, fail, messageOf, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { BLOCKED } from "../../../engine/failures.ts";
import { encodeJson } from "../../../expressions/functions/data-formats.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { tryConvert } from "../../../values/convert.ts";
import { ConversionError } from "../../../values/errors.ts";
import { mark, unmarkDeep } from "../../../values/marks.ts";
import { typeAtStep } from "../../../values/path.ts";
import { fromPlain, toPlain } from "../../../values/plain.ts";
import { stringType } from "../../../values/type.ts";
import { describeOne } from "../../../values/type-relations.ts";
import {
  childAt,
  children,
  intValue,
  isMapping,
  isSequence,
  normalize,
  SENSITIVE,
  stringValue,
  unknownValue,
  type Value,
} from "../../../values/value.ts";
import { joinDependencies, type Traced } from "../../tree/module.ts";
import { type Origin, originsOf, type Recipe, recipeOf, type Snapshot, snapshot } from "../output.ts";
import type { TypeScriptProgram } from "../program.ts";
import type { ProgramPhase } from "./phase.ts";

type Apply = Extract<Recipe, { kind: "apply" }>;

export class Resolver {
  /** Refuses what a function returns, if waiting for it could be waiting for the function's own result. */
  private readonly isTooLate: (recipe: Recipe, returned: readonly Origin[]) => boolean;
  private readonly known = new Map<Recipe, Promise<Traced>>();

  constructor(
    private readonly phase: ProgramPhase,
    private readonly program: TypeScriptProgram,
    isTooLate: (recipe: Recipe, returned: readonly Origin[]) => boolean,
  ) {
    this.isTooLate = isTooLate;
  }

  place(site: unknown): Range {
    return this.program.code.locate(site) ?? this.program.range;
  }

  resolve(recipe: Recipe): Promise<Traced> {
    const known = this.known.get(recipe) ?? this.phase.host.failures.guard(this.compute(recipe));
    this.known.set(recipe, known);
    return known;
  }

  async data({ data, parts }: Snapshot, site: unknown, { hasSecrets = false, name = "" } = {}): Promise<Traced> {
    const traced =
      parts.length === 0 ? [] : await this.phase.host.failures.all(parts.map((part) => this.resolve(part)));
    const values = new Map<Recipe | undefined, Value | undefined>(
      parts.map((part, index) => [part, traced[index]?.value]),
    );
    try {
      const value = fromPlain(data, (object) => values.get(recipeOf(object)));
      return { value, dependencies: joinDependencies(traced.map(({ dependencies }) => dependencies)) };
    } catch (cause) {
      if (!(cause instanceof ConversionError)) throw cause;
      return fail("Invalid value", `${hasSecrets ? cause.message : cause.describe(name)}.`, this.place(site));
    }
  }

  /** Runs some of the user's code, and reports at the user's own line what goes wrong in it. */
  async user<T>(summary: string, site: unknown, work: () => T | Promise<T>, hasSecrets = false): Promise<T> {
    const { code } = this.program;
    try {
      const result = work();
      return result instanceof Promise ? await code.settle(this.phase.unlessInterrupted(result)) : result;
    } catch (cause) {
      throw cause === BLOCKED ? cause : this.explain(summary, site, cause, hasSecrets);
    }
  }

  /** What the user's code threw, at the user's own line. */
  explain(summary: string, site: unknown, cause: unknown, hasSecrets = false): TufaError {
    const range = this.program.code.locate(cause) ?? this.place(site);
    if (cause instanceof TufaError)
      return new TufaError(cause.diagnostics.map((each) => ({ ...each, range: each.range ?? range })));
    const detail = hasSecrets
      ? "It threw an error, whose text is not shown since it was given a sensitive value."
      : withAdvice(messageOf(cause));
    return new TufaError([error(summary, detail, range)]);
  }

  private async compute(recipe: Recipe): Promise<Traced> {
    // Yielding first keeps a long chain of Outputs off the call stack.
    await undefined;
    if (recipe.kind === "origin") return recipe.get();
    if (recipe.kind === "apply") return this.apply(recipe);
    const place = (): Range => this.place(recipe.site);
    if (recipe.kind === "step") {
      if (recipe.of.kind === "origin" && recipe.of.member) return recipe.of.member(recipe.name, place);
      const { value, dependencies } = await this.resolve(recipe.of);
      return { value: mark(memberOf(value, recipe.name, place), value.marks), dependencies };
    }
    const { value, dependencies } = await this.data(recipe, recipe.site, { hasSecrets: recipe.kind === "sensitive" });
    if (recipe.kind === "data") return { value, dependencies };
    if (recipe.kind === "sensitive") return { value: mark(value, SENSITIVE), dependencies };
    const bare = unmarkDeep(value);
    const text = recipe.kind === "json" ? encodeJson(bare) : joinText(bare, place);
    return { value: mark(typeof text === "string" ? stringValue(text) : text, value.deepMarks), dependencies };
  }

  private async apply(recipe: Apply): Promise<Traced> {
    const { value, dependencies } = await this.resolve(recipe.of);
    if (value.hasUnknown) return { value: mark(unknownValue(), value.deepMarks), dependencies };
    const compute = (): Snapshot | Promise<Snapshot> => {
      const result = recipe.compute(toPlain(value));
      return result instanceof Promise ? result.then((awaited) => snapshot(awaited)) : snapshot(result);
    };
    const returned = await this.user("Error in apply", recipe.site, compute, value.deepMarks !== 0);
    if (this.isTooLate(recipe, originsOf(returned.parts))) {
      const detail =
        "The function returns an Output of something that is declared after this line. Declare that first.";
      fail("Output used before its declaration", detail, this.place(recipe.site));
    }
    const result = await this.data(returned, recipe.site, { hasSecrets: value.deepMarks !== 0 });
    return {
      value: mark(result.value, value.deepMarks),
      dependencies: joinDependencies([dependencies, result.dependencies]),
    };
  }
}

/** An Output lifts properties but no methods, and JavaScript does not say that it was one. */
function withAdvice(message: string): string {
  if (!/\.\w+ is not a function$/.test(message)) return message;
  return `${message}. To call a method of an Output's value, use .apply((value) => ...).`;
}

function memberOf(value: Value, name: string, place: () => Range | undefined): Value {
  const isIndexed = isSequence(value) || ["list", "set", "tuple"].includes(value.type.kind);
  const step = isIndexed && /^\d+$/.test(name) ? Number(name) : normalize(name);
  if (value.kind === "unknown") return unknownValue(typeAtStep(value.type, step));
  if (value.kind === "string" && name === "length") return intValue(value.value.length);
  if (isSequence(value) && name === "length")
    return value.kind === "set" && value.hasUnknown ? unknownValue() : intValue(value.items.length);
  if (value.kind === "set" && typeof step === "number") {
    if (value.hasUnknown) return unknownValue(value.type.element);
    const item = value.items[step];
    if (item) return item;
  }
  const found = childAt(value, step);
  if (found) return found;
  const advice = isMapping(value) && value.marks === 0 ? didYouMean(name, value.entries.keys()) : "";
  const subject = value.kind === "null" ? "null" : describeOne(value.type);
  return fail(
    "Unsupported attribute",
    `This value is ${subject}, and has no "${name}".${advice || " To compute with it, use .apply((value) => ...)."}`,
    place(),
  );
}

function joinText(parts: Value, place: () => Range): Value {
  const texts = [...children(parts)].map(([, part]) => {
    const text = tryConvert(part, stringType);
    if ("kind" in text && (text.kind === "string" || text.kind === "unknown")) return text;
    const detail = `Only a string, a number or a bool can be part of a text, and this is ${part.kind === "null" ? "null" : describeOne(part.type)}. For data, use jsonencode.`;
    return fail("Invalid template interpolation value", detail, place());
  });
  if (parts.hasUnknown) return unknownValue(stringType, { notNull: true });
  return stringValue(texts.map((text) => toPlain(text)).join(""));
}

// Works out the values of Outputs, each once.

import { isDeepStrictEqual } from "node:util";
import { error, fail, messageOf, TufaError } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import { BLOCKED, type Failures } from "../../../engine/failures.ts";
import { encodeJson } from "../../../expressions/functions/data-formats.ts";
import type { Secrets } from "../../../secrets/secrets.ts";
import { cached } from "../../../support/memoize.ts";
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
import { type DataSnapshot, type Origin, originsOf, partsOf, type Recipe, recipeOf, snapshot } from "../output.ts";

interface Wording {
  readonly hasSecrets?: boolean;
  /** What an error calls the value. */
  readonly name?: string;
}

type Apply = Extract<Recipe, { kind: "apply" }>;

/** What working out an Output takes from the run that it belongs to. */
export interface ResolverSetting {
  readonly failures: Failures;
  readonly secrets?: Secrets;
  /** The first of these whose stack passes through the user's own files. */
  place(...sites: unknown[]): Range;
  /** Calls a function of the user's, and gives up on one that never settles. */
  call<T>(work: () => T | Promise<T>): T | Promise<T>;
  /** Refuses what a function returns, if waiting for it could be waiting for the function's own result. */
  isTooLate(recipe: Recipe, returned: readonly Origin[]): boolean;
}

interface ApplyCall {
  readonly input: Value;
  readonly returned: DataSnapshot;
}

export class Resolver {
  /** Of those that have been worked out. */
  readonly values = new Map<Recipe, Value>();
  /** The Outputs that the function of an `apply` gave back. */
  private readonly returned = new Map<Recipe, readonly Recipe[]>();
  private readonly known = new Map<Recipe, Promise<Traced>>();

  constructor(
    private readonly setting: ResolverSetting,
    private readonly earlyCalls = new Map<Recipe, ApplyCall>(),
    private readonly assumed?: (recipe: Recipe) => Value | undefined,
  ) {}

  /** One that works Outputs out early, from assumed values. A function is not called again for the same value. */
  assuming(assumed: (recipe: Recipe) => Value | undefined): Resolver {
    return new Resolver(this.setting, this.earlyCalls, assumed);
  }

  place(site: unknown): Range {
    return this.setting.place(site);
  }

  /** Those that have been asked for. */
  get resolved(): Pick<ReadonlyMap<Recipe, unknown>, "has" | "keys"> {
    return this.known;
  }

  /** What a computation was given, and the Outputs that it gave back. */
  inputsOf(recipe: Recipe): Recipe[] {
    return [...partsOf(recipe), ...(this.returned.get(recipe) ?? [])];
  }

  resolve(recipe: Recipe): Promise<Traced> {
    return cached(this.known, recipe, () => this.setting.failures.guard(this.compute(recipe)));
  }

  async data(given: DataSnapshot, site: unknown, wording: Wording = {}): Promise<Traced> {
    const { parts } = given;
    const traced = parts.length === 0 ? [] : await this.setting.failures.all(parts.map((part) => this.resolve(part)));
    const value = this.value(given, site, wording, traced);
    return { value, dependencies: joinDependencies(traced.map(({ dependencies }) => dependencies)) };
  }

  /** `traced` has the value of each part. */
  value(
    { data, parts }: DataSnapshot,
    site: unknown,
    wording: Wording = {},
    traced: readonly Pick<Traced, "value">[] = [],
  ): Value {
    const values = new Map<Recipe | undefined, Value | undefined>(
      parts.map((part, index) => [part, traced[index]?.value]),
    );
    try {
      return fromPlain(data, (object) => values.get(recipeOf(object)));
    } catch (cause) {
      if (!(cause instanceof ConversionError)) throw cause;
      const problem = wording.hasSecrets ? cause.message : cause.describe(wording.name ?? "");
      return fail("Invalid value", `${problem}.`, this.place(site));
    }
  }

  /** Runs some of the user's code, and reports at the user's own line what goes wrong in it. */
  async user<T>(summary: string, site: unknown, work: () => T | Promise<T>, hasSecrets = false): Promise<T> {
    try {
      return await this.setting.call(work);
    } catch (cause) {
      throw cause === BLOCKED ? cause : this.explain(summary, site, cause, hasSecrets);
    }
  }

  /** What the user's code threw, at the user's own line. */
  explain(summary: string, site: unknown, cause: unknown, hasSecrets = false): TufaError {
    const range = this.setting.place(cause, site);
    if (cause instanceof TufaError)
      return new TufaError(cause.diagnostics.map((each) => ({ ...each, range: each.range ?? range })));
    const detail = hasSecrets
      ? "It threw an error, whose text is not shown since it was given a sensitive value."
      : withAdvice(messageOf(cause));
    return new TufaError([error(summary, detail, range)]);
  }

  /** The value of a recipe that runs none of the user's code, given that of what it is made of. */
  combine(recipe: Exclude<Recipe, Origin | Apply>, value: Value): Value {
    const place = (): Range => this.place(recipe.site);
    if (recipe.kind === "step") return mark(memberOf(value, recipe.name, place), value.marks);
    if (recipe.kind === "data") return value;
    if (recipe.kind === "sensitive") return mark(value, SENSITIVE);
    const bare = unmarkDeep(value);
    const text = recipe.kind === "json" ? encodeJson(bare) : joinText(bare, place);
    return mark(typeof text === "string" ? stringValue(text) : text, value.deepMarks);
  }

  private async compute(recipe: Recipe): Promise<Traced> {
    // Yielding first keeps a long chain of Outputs off the call stack.
    await undefined;
    const assumed = this.assumed?.(recipe);
    if (assumed) return { value: assumed, dependencies: [] };
    if (recipe.kind === "origin" || recipe.kind === "apply") {
      return this.note(recipe, await (recipe.kind === "origin" ? recipe.get() : this.apply(recipe)));
    }
    if (recipe.kind === "step" && recipe.of.kind === "origin" && recipe.of.member) {
      return this.note(recipe, await recipe.of.member(recipe.name, () => this.place(recipe.site)));
    }
    const { value, dependencies } = await (recipe.kind === "step"
      ? this.resolve(recipe.of)
      : this.data(recipe, recipe.site, { hasSecrets: recipe.kind === "sensitive" }));
    if (recipe.kind === "sensitive") this.setting.secrets?.add(value);
    return this.note(recipe, { value: this.combine(recipe, value), dependencies });
  }

  private note(recipe: Recipe, traced: Traced): Traced {
    this.values.set(recipe, traced.value);
    return traced;
  }

  private async apply(recipe: Apply): Promise<Traced> {
    const { value, dependencies } = await this.resolve(recipe.of);
    if (value.hasUnknown) return { value: mark(unknownValue(), value.deepMarks), dependencies };
    const returned = await this.callApply(recipe, value);
    if (this.setting.isTooLate(recipe, originsOf(returned.parts))) {
      const detail =
        "The function returns an Output of something that is declared after this line. Declare that first.";
      fail("Output used before its declaration", detail, this.place(recipe.site));
    }
    if (returned.parts.length > 0) this.returned.set(recipe, returned.parts);
    const result = await this.data(returned, recipe.site, { hasSecrets: value.deepMarks !== 0 });
    return {
      value: mark(result.value, value.deepMarks),
      dependencies: joinDependencies([dependencies, result.dependencies]),
    };
  }

  private async callApply(recipe: Apply, input: Value): Promise<DataSnapshot> {
    const early = this.earlyCalls.get(recipe);
    if (early && isDeepStrictEqual(toPlain(early.input), toPlain(input))) return early.returned;
    const compute = (): DataSnapshot | Promise<DataSnapshot> => {
      const result = recipe.compute(toPlain(input));
      return result instanceof Promise ? result.then((awaited) => snapshot(awaited)) : snapshot(result);
    };
    const returned = await this.user("Error in apply", recipe.site, compute, input.deepMarks !== 0);
    if (this.assumed) this.earlyCalls.set(recipe, { input, returned });
    return returned;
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

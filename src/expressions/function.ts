import type { Expression } from "../hcl/ast.ts";
import { Mismatch, tryConvert } from "../values/convert.ts";
import { ValueError } from "../values/errors.ts";
import { mark, unmarkDeep } from "../values/marks.ts";
import { refine } from "../values/refinements.ts";
import type { Type } from "../values/type.ts";
import { type Refinements, unknownValue, type Value } from "../values/value.ts";

/** An argument is converted to `type` first. Each flag hands a case to the function that is otherwise handled for it. */
export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly description?: string;
  /** Otherwise null is an error. */
  readonly allowNull?: boolean;
  /** Otherwise an unknown argument gives an unknown result. Unknowns inside a known argument always come through. */
  readonly allowUnknown?: boolean;
  /** Otherwise an argument whose very type is unknown (a bare `null` too) gives a result of unknown type. */
  readonly allowDynamic?: boolean;
  /** Otherwise marks are taken off at every depth, and put on the result. */
  readonly allowMarked?: boolean;
}

interface Signature {
  readonly description: string;
  readonly parameters: readonly Parameter[];
  /** Takes any further arguments. */
  readonly variadic?: Parameter;
}

/**
 * A function of values. It reports a failure by throwing a ValueError (an ArgumentError, to blame one argument) or
 * any other TufaError. `try` and `can` catch those, apart from a LimitError; they catch nothing else.
 */
export interface ValueFunction extends Signature {
  /** A function here also sees unknown arguments, and may refuse them by their types. */
  readonly returns: Type | ((args: readonly Value[]) => Type);
  /** What holds of every result, such as `{ notNull: true }`. It is added to unknown ones. */
  readonly refinements?: Refinements;
  call(args: readonly Value[], resultType: Type): Value;
  /** Hears of each result, with all marks in place. */
  onResult?(args: readonly Value[], result: Value): void;
}

/** An argument that has not been evaluated. */
export interface LazyArgument {
  readonly expression: Expression;
  /** Throws a TufaError. */
  evaluate(): Value;
  /** Gives undefined for an error of the language, cheaply. If the function then fails, those errors are shown too. */
  attempt(): Value | undefined;
}

/** A function of expressions, such as `try`. Only the number of its arguments is checked for it. */
export interface ExpressionFunction extends Signature {
  readonly returns: Type;
  callLazily(args: readonly LazyArgument[]): Value;
}

export type FunctionDefinition = ValueFunction | ExpressionFunction;

/** Those whose result differs from call to call. */
export const UNPREDICTABLE_FUNCTIONS: ReadonlySet<string> = new Set(["bcrypt", "timestamp", "uuid"]);

/** Blames one argument, counted from 0. The reason is a phrase, such as "must not be negative". */
export class ArgumentError extends ValueError {
  constructor(
    readonly index: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** An argument that does not fit its parameter. The reason speaks of types only, so it can hold no secret. */
export class UnsuitableArgument extends ArgumentError {}

export function parameterAt(definition: FunctionDefinition, index: number): Parameter | undefined {
  return definition.parameters[index] ?? definition.variadic;
}

/** Calls a function, doing for it all that its declaration does not take on. */
export function callFunction(definition: ValueFunction, given: readonly Value[]): Value {
  if (given.length < definition.parameters.length) throw new ValueError("there are too few arguments");
  const args: Value[] = [];
  let marks = 0;
  let anyUnknown = false;
  let anyDynamic = false;
  let refusedNull: number | undefined;
  for (const original of given) {
    const index = args.length;
    const parameter = parameterAt(definition, index);
    if (!parameter) throw new ValueError("there are too many arguments");
    const value = tryConvert(original, parameter.type);
    if (value instanceof Mismatch) throw new UnsuitableArgument(index, value.toError(parameter.type).describe());
    if (value.kind === "null" && !parameter.allowNull && !anyDynamic) refusedNull ??= index;
    anyDynamic ||= value.type.kind === "dynamic" && !parameter.allowDynamic;
    anyUnknown ||= value.kind === "unknown" && !parameter.allowUnknown;
    if (!parameter.allowMarked) marks |= value.deepMarks;
    args.push(parameter.allowMarked ? value : unmarkDeep(value));
  }
  if (refusedNull !== undefined) throw new UnsuitableArgument(refusedNull, "must not be null");
  if (anyDynamic) return mark(unknownValue(), marks);

  const type = typeof definition.returns === "function" ? definition.returns(args) : definition.returns;
  const result = anyUnknown ? unknownValue(type) : definition.call(args, type);
  const marked = mark(definition.refinements ? refine(result, definition.refinements) : result, marks);
  definition.onResult?.(given, marked);
  return marked;
}

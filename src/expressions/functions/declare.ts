import { ValueError } from "../../values/errors.ts";
import { mark } from "../../values/marks.ts";
import { isInteger, toBigInt } from "../../values/number.ts";
import { dynamicType, numberType, stringType, type Type } from "../../values/type.ts";
import {
  boolValue,
  isMapping,
  isSequence,
  listValue,
  type NumberValue,
  type SequenceValue,
  stringValue,
  type Value,
} from "../../values/value.ts";
import { ArgumentError, type FunctionDefinition, type Parameter, type ValueFunction } from "../function.ts";

export type FunctionTable = Readonly<Record<string, FunctionDefinition>>;

/** Fails a call, blaming one argument if given. The evaluator withholds the reason if any argument is a secret. */
export function reject(reason: string, argument?: number): never {
  throw argument === undefined ? new ValueError(reason) : new ArgumentError(argument, reason);
}

interface Options extends Omit<Parameter, "name" | "type"> {
  /** The argument's own marks go on the result, and those inside it stay with the parts that carry them. */
  readonly outerMarks?: boolean;
}

/** A parameter that also knows how to hand its argument over as a `T`. */
export interface TypedParameter<T> extends Parameter, Options {
  read(value: Value, index: number): T;
}

function reading<T>(defaultType: Type, read: (value: Value, index: number) => T) {
  return (name: string, options: Options & { type?: Type } = {}): TypedParameter<T> => ({
    name,
    type: defaultType,
    allowMarked: options.outerMarks,
    ...options,
    read,
  });
}

export function textOf(value: Value, index: number): string {
  return value.kind === "string" ? value.value : reject("a string is required, and it must not be null", index);
}

export function sequenceOf(value: Value, index: number): SequenceValue {
  return isSequence(value) ? value : reject("a list, set or tuple is required", index);
}

function bigIntegerOf(value: Value, index: number): bigint {
  const isWhole = value.kind === "number" && isInteger(value.value);
  return isWhole ? toBigInt(value.value) : reject("a whole number is required", index);
}

export function int64Of(value: Value, index: number): bigint {
  const integer = bigIntegerOf(value, index);
  return BigInt.asIntN(64, integer) === integer ? integer : reject("the number must fit in 64 bits", index);
}

export function integerOf(value: Value, index: number): number {
  return value.kind === "number" && typeof value.value === "number" ? value.value : Number(int64Of(value, index));
}

export const param = {
  value: reading(dynamicType, (value) => value),
  string: reading(stringType, textOf),
  number: reading(numberType, (value, index): NumberValue => {
    return value.kind === "number" ? value : reject("a number is required", index);
  }),
  /** Rounded beyond 2^53, where no count or position lies. */
  integer: reading(numberType, integerOf),
  bigInteger: reading(numberType, bigIntegerOf),
  sequence: reading(dynamicType, sequenceOf),
  entries: reading(dynamicType, (value, index) => {
    return isMapping(value) ? value.entries : reject("a map or an object is required", index);
  }),
};

/** For a parameter that takes whatever it is given. */
export const ANYTHING: Options = { allowNull: true, allowUnknown: true, allowDynamic: true };

type AsRead<P> = { [K in keyof P]: P[K] extends TypedParameter<infer T> ? T : never };
type AsGiven<P> = { [K in keyof P]: Value };

interface Declaration<P extends readonly unknown[], V> {
  readonly description: string;
  readonly parameters: P;
  readonly variadic?: TypedParameter<V>;
  /** A function here sees the arguments as they were given, known or not. */
  readonly returns: Type | ((args: readonly [...AsGiven<P>, ...Value[]]) => Type);
  /** Unless this is set, even an unknown result is certain not to be null. */
  readonly mayBeNull?: boolean;
  call(args: readonly [...AsRead<P>, ...V[]], resultType: Type): Value | string | boolean;
}

const NOT_NULL = { notNull: true };

/** Declares a function whose body receives each argument in the form that its parameter reads. */
export function declare<const P extends readonly TypedParameter<unknown>[], V = never>(
  declaration: Declaration<P, V>,
): ValueFunction {
  const { description, parameters, variadic, returns, mayBeNull } = declaration;
  // The casts state what `callFunction` has checked: there is an argument for each parameter.
  return {
    description,
    parameters,
    variadic,
    returns: typeof returns === "function" ? (args) => returns(args as [...AsGiven<P>, ...Value[]]) : returns,
    refinements: mayBeNull ? undefined : NOT_NULL,
    call(args, resultType) {
      let marks = 0;
      const read = args.map((value, index) => {
        const parameter = parameters[index] ?? variadic;
        if (parameter?.outerMarks) marks |= value.marks;
        return parameter?.read(value, index);
      });
      return mark(asValue(declaration.call(read as [...AsRead<P>, ...V[]], resultType)), marks);
    },
  };
}

function asValue(result: Value | string | boolean): Value {
  if (typeof result === "string") return stringValue(result);
  return typeof result === "boolean" ? boolValue(result) : result;
}

/** Declares a function from one string to another. */
export function stringFunction(description: string, change: (text: string) => string, name = "str"): ValueFunction {
  return declare({
    description,
    parameters: [param.string(name)],
    returns: stringType,
    call: ([text]) => change(text),
  });
}

export function stringList(texts: readonly string[]): Value {
  return listValue(stringType, texts.map(stringValue));
}

/** The element type of a list, set or map type. */
export function elementOf(type: Type): Type {
  return "element" in type ? type.element : dynamicType;
}

export function isSequenceType(type: Type): boolean {
  return type.kind === "list" || type.kind === "set" || type.kind === "tuple";
}

import { fail } from "../diagnostics/diagnostic.ts";
import { sourceText } from "../diagnostics/range.ts";
import type { CallNode, Expression, ObjectConstructor } from "../hcl/ast.ts";
import { keywordOf, literalText, nativeForm } from "../hcl/static.ts";
import { didYouMean } from "../support/suggest.ts";
import { convert, Mismatch, tryConvert } from "../values/convert.ts";
import { mark } from "../values/marks.ts";
import type { PathStep } from "../values/path.ts";
import { isNeverNull, refine } from "../values/refinements.ts";
import { boolType, dynamicType, numberType, objectType, stringType, type Type, tupleType } from "../values/type.ts";
import { childTypes, isCollectionType } from "../values/type-relations.ts";
import { unify } from "../values/unify.ts";
import { isMapping, isSequence, objectValue, tupleValue, type Value } from "../values/value.ts";
import { evaluate } from "./evaluate.ts";
import { constantScope } from "./scope.ts";

export interface TypeConstraint {
  readonly type: Type;
  /** Absent when no `optional()` inside has a default. */
  readonly defaults?: Defaults;
}

interface Defaults {
  /** For the attributes of an object that are left out or null. */
  readonly values?: ReadonlyMap<string, Value>;
  /** Those further inside, by attribute or tuple position. */
  readonly inside?: ReadonlyMap<PathStep, Defaults>;
  /** Those inside every element of a collection. */
  readonly element?: Defaults;
}

const INVALID = "Invalid type specification";

const KEYWORDS: ReadonlyMap<string, Type> = new Map<string, Type>([
  ["string", stringType],
  ["number", numberType],
  ["bool", boolType],
  ["any", dynamicType],
]);

/** Each constructor, with an example of its use. */
const CONSTRUCTORS: ReadonlyMap<string, string> = new Map([
  ["list", "list(string)"],
  ["set", "set(string)"],
  ["map", "map(string)"],
  ["tuple", "tuple([string, number])"],
  ["object", "object({ name = string })"],
]);

/** Reads an expression such as `map(object({ size = optional(number, 1) }))`. Throws a TufaError. */
export function parseTypeConstraint(source: Expression): TypeConstraint {
  const expression = nativeForm(source);
  const keyword = KEYWORDS.get(keywordOf(expression) ?? "");
  if (keyword) return { type: keyword };
  const argument = expression.kind === "call" && expression.args.length === 1 ? expression.args[0] : undefined;
  if (expression.kind !== "call" || !argument) return refuse(expression);
  const { name } = expression;
  if (name === "list" || name === "set" || name === "map") {
    const { type, defaults } = parseTypeConstraint(argument);
    return { type: { kind: name, element: type }, defaults: defaults && { element: defaults } };
  }
  if (name === "tuple" && argument.kind === "tuple") return parseTuple(argument.items);
  if (name === "object" && argument.kind === "object") return parseObject(argument);
  return refuse(expression);
}

function refuse(expression: Expression): never {
  const name = expression.kind === "call" ? expression.name : keywordOf(expression);
  return fail(INVALID, adviceFor(name), expression.range);
}

function adviceFor(name: string | undefined): string {
  if (name === undefined) return "A type is required here, such as string or list(number), without quotes.";
  if (name === "optional") return "optional() can only stand for the type of an attribute in object({ ... }).";
  if (KEYWORDS.has(name)) return `The type ${name} takes no arguments.`;
  const example = CONSTRUCTORS.get(name);
  if (example) return `The type ${name} takes one argument, as in ${example}.`;
  return `There is no type "${name}".${didYouMean(name, [...KEYWORDS.keys(), ...CONSTRUCTORS.keys()])}`;
}

function parseTuple(items: readonly Expression[]): TypeConstraint {
  const elements = items.map(parseTypeConstraint);
  const inside = new Map<PathStep, Defaults>();
  for (const [index, { defaults }] of elements.entries()) {
    if (defaults) inside.set(index, defaults);
  }
  return { type: tupleType(elements.map(({ type }) => type)), defaults: inside.size > 0 ? { inside } : undefined };
}

function parseObject({ items }: ObjectConstructor): TypeConstraint {
  const attributes = new Map<string, Type>();
  const optional = new Set<string>();
  const values = new Map<string, Value>();
  const inside = new Map<PathStep, Defaults>();
  for (const { key, value } of items) {
    const name = attributeName(key);
    if (attributes.has(name)) fail(INVALID, `The attribute "${name}" is declared twice.`, key.range);
    const modifier = value.kind === "call" && value.name === "optional" ? value : undefined;
    const { type, defaults } = parseTypeConstraint(modifier ? optionalType(modifier) : value);
    attributes.set(name, type);
    if (defaults) inside.set(name, defaults);
    if (modifier) optional.add(name);
    if (modifier?.args[1]) values.set(name, defaultValue(modifier.args[1], type));
  }
  const hasDefaults = values.size > 0 || inside.size > 0;
  const type = objectType(attributes, optional.size > 0 ? optional : undefined);
  return { type, defaults: hasDefaults ? { values, inside } : undefined };
}

function attributeName(key: Expression): string {
  const name = literalText(key);
  // A bare name and a quoted string are both literals, and only the quotes tell them apart.
  const isBare = name !== undefined && !sourceText(key.range).includes('"');
  return isBare ? name : fail(INVALID, "An attribute of an object type must be a bare name.", key.range);
}

function optionalType({ args, range }: CallNode): Expression {
  const [type] = args;
  if (!type || args.length > 2) fail(INVALID, "optional() takes a type, and may take a default after it.", range);
  return type;
}

function defaultValue(expression: Expression, type: Type): Value {
  const value = tryConvert(evaluate(expression, constantScope()), type);
  if (!(value instanceof Mismatch)) return value;
  const detail = `This default does not fit the type of its attribute: ${value.toError(type).describe()}.`;
  return fail("Invalid default value for optional attribute", detail, expression.range);
}

/** Fills in the defaults, and then converts. Throws a ConversionError. */
export function convertToConstraint(value: Value, constraint: TypeConstraint): Value {
  return convert(applyDefaults(value, constraint), constraint.type);
}

/** Fills in optional attributes that are left out or null. The result still has to be converted. */
export function applyDefaults(value: Value, { defaults }: TypeConstraint): Value {
  return fill(value, defaults);
}

function fill(value: Value, defaults: Defaults | undefined): Value {
  if (!defaults) return value;
  const inside = (step: PathStep): Defaults | undefined => defaults.element ?? defaults.inside?.get(step);
  if (isSequence(value)) {
    const items = value.items.map((item, index) => fill(item, inside(index)));
    return keepKind(value, tupleValue(items));
  }
  if (!isMapping(value)) return value;
  const entries = new Map(Array.from(value.entries, ([key, item]) => [key, fill(item, inside(key))]));
  for (const [name, fallback] of defaults.values ?? []) {
    const given = entries.get(name);
    if (!given || given.kind === "null") entries.set(name, fill(fallback, inside(name)));
    else if (isNeverNull(fallback)) entries.set(name, refine(given, { notNull: true }));
  }
  return keepKind(value, objectValue(entries));
}

/** A collection stays one if its elements still have a type in common. */
function keepKind(original: Value, filled: Value): Value {
  const { type } = original;
  if (!isCollectionType(type)) return mark(filled, original.marks);
  const elements = childTypes(filled.type);
  const element = elements.length === 0 ? type.element : unify(elements);
  const isCommon = element && (element.kind !== "dynamic" || elements.length === 0);
  const collection = isCommon && tryConvert(filled, { kind: type.kind, element });
  return mark(!collection || collection instanceof Mismatch ? filled : collection, original.marks);
}

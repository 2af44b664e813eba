// Turns the arguments that a program gives into a value of a schema's type.
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Range } from "../../../diagnostics/range.ts";
import type { BlockSchema, NestedSchema } from "../../../providers/schema.ts";
import { coerce, mapNested } from "../../../providers/schema-values.ts";
import { didYouMean } from "../../../support/suggest.ts";
import { ConversionError } from "../../../values/errors.ts";
import { mark } from "../../../values/marks.ts";
import { formatPath, type Path } from "../../../values/path.ts";
import { isMapping, isSequence, objectValue, tupleValue, type Value } from "../../../values/value.ts";

type Refuse = (summary: string, path: Path, problem: string) => never;

/** `subject` is what errors call the resource or provider. */
export function decodeArguments(
  given: Value,
  block: BlockSchema,
  subject: string,
  place: () => Range | undefined,
): Value {
  const refuse: Refuse = (summary, path, problem) =>
    fail(summary, `${subject}${given.marks === 0 ? formatPath(path) : ""} ${problem}`, place());
  try {
    if (given.kind === "null") refuse("Invalid arguments", [], "needs an object of arguments.");
    return spread(coerce(tidy(given, block, [], refuse), block), block);
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    return refuse("Incorrect attribute value type", cause.path, `is not of the right type: ${cause.message}.`);
  }
}

/** Arguments that come as one Output may be unknown or marked as a whole, which a provider takes only of each. */
function spread(value: Value, block: BlockSchema): Value {
  if (value.kind === "unknown") {
    const names = [...block.attributes]
      .filter(([, { required, optional }]) => required || optional)
      .map(([name]) => name);
    const unknown = { ...value, type: { kind: "dynamic" } } as const;
    return coerce(objectValue([...names, ...block.blocks.keys()].map((name) => [name, unknown])), block);
  }
  if (value.marks === 0 || !isMapping(value)) return value;
  return objectValue(
    [...value.entries].map(([name, entry]) => [name, entry.kind === "null" ? entry : mark(entry, value.marks)]),
  );
}

/** Checks the names, and puts a block that is given as one object in the list that holds it. */
function tidy(value: Value, block: BlockSchema, path: Path, refuse: Refuse): Value {
  if (!isMapping(value)) return value;
  const entries = new Map<string, Value>();
  for (const [name, entry] of value.entries) {
    const attribute = block.attributes.get(name);
    const nested = block.blocks.get(name) ?? attribute?.nested;
    if (!attribute && !nested) {
      const advice = didYouMean(name, [...block.attributes.keys(), ...block.blocks.keys()]);
      refuse("Unsupported argument", path, `has no argument "${name}".${advice}`);
    }
    if (entry.kind === "null") continue;
    if (attribute && !attribute.required && !attribute.optional) {
      refuse("Value for unconfigurable attribute", [...path, name], "is set only by the provider.");
    }
    entries.set(name, nested ? tidyNested(entry, nested, [...path, name], refuse) : entry);
  }
  for (const [name, { required }] of block.attributes) {
    if (required && !entries.has(name)) refuse("Missing required argument", path, `needs the argument "${name}".`);
  }
  for (const [name, nested] of block.blocks) checkCount(entries.get(name), nested, [...path, name], refuse);
  return mark(objectValue(entries), value.marks);
}

/** Tidied items may differ in type, which only a tuple or an object can hold. */
function loosened(value: Value): Value {
  if (isSequence(value)) return tupleValue(value.items);
  return isMapping(value) ? objectValue(value.entries) : value;
}

function tidyNested(given: Value, nested: NestedSchema, path: Path, refuse: Refuse): Value {
  const isOneOfMany = (nested.nesting === "list" || nested.nesting === "set") && isMapping(given);
  const loose = isOneOfMany ? tupleValue([given]) : loosened(given);
  return mapNested(mark(loose, given.marks), nested, (item, step) => {
    const itemPath = step === undefined || isOneOfMany ? path : [...path, step];
    if (item.kind === "null") refuse("Invalid block", itemPath, "is null. Leave it out instead.");
    return tidy(item, nested.block, itemPath, refuse);
  });
}

function checkCount(
  given: Value | undefined,
  { minItems = 0, maxItems }: NestedSchema,
  path: Path,
  refuse: Refuse,
): void {
  if (given?.kind === "unknown") return;
  const count = given && isSequence(given) ? given.items.length : Number(given !== undefined);
  if (count < minItems) refuse("Insufficient blocks", path, `must be given, at least ${minItems} of them.`);
  if (maxItems && count > maxItems) refuse("Too many blocks", path, `can be given at most ${maxItems} times.`);
}

import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema } from "../../providers/schema.ts";
import { mapNested } from "../../providers/schema-values.ts";
import { identical } from "../../values/equality.ts";
import type { PathStep } from "../../values/path.ts";
import { children, isMapping, nullValue, objectValue, unknownValue, type Value } from "../../values/value.ts";
import { itemsOf, sizeOf } from "../../values/walk.ts";
import { isPresent, partOf } from "./parts.ts";
import { indexBy, keyOf } from "./set-matching.ts";

/** An attribute, or a nested block, which is never computed. */
type Field = Partial<AttributeSchema>;

const fieldOf = (block: BlockSchema, name: string): Field =>
  block.attributes.get(name) ?? { nested: block.blocks.get(name) };
const isSingle = ({ nesting }: NestedSchema): boolean => nesting === "single" || nesting === "group";

/** One step down: an object's attribute or block, or a collection's member, which counts only by its parts. */
function fieldAt(nested: NestedSchema, step: PathStep): Field {
  const { block } = nested;
  return isSingle(nested) ? fieldOf(block, String(step)) : { computed: true, nested: { nesting: "single", block } };
}

/** The starting point of a provider's plan: the configuration, with what it leaves to the provider as it was. */
export function propose(block: BlockSchema, prior: Value, config: Value): Value {
  if (prior.kind === "null" || !isMapping(config)) return config;
  const entries = new Map<string, Value>();
  for (const [name, given] of config.entries) {
    const field = fieldOf(block, name);
    const { nested } = field;
    let value = given;
    if (field.computed && given.kind === "null") {
      const old = partOf(prior, name, field.type);
      // Taking an argument out of the configuration takes away what was written in it.
      if (!field.optional || !showsAuthor(field, old)) value = old;
    } else if (nested) {
      const earlier = earlierVersions(nested, partOf(prior, name));
      value = mapNested(given, nested, (object, step) => propose(nested.block, earlier(object, step), object));
    }
    entries.set(name, value);
  }
  return objectValue(entries);
}

/** An object that has not been read yet: the configuration, with everything left to the provider unknown. */
export function proposeUnread(block: BlockSchema, config: Value): Value {
  return propose(block, unknownValue(blockType(block)), config);
}

/** Gives each configured object its earlier version, or null: by index or key, and in a set by likeness, once. */
function earlierVersions(nested: NestedSchema, prior: Value): (object: Value, step?: PathStep) => Value {
  if (nested.nesting === "map" && prior.kind === "unknown") return () => nullValue();
  if (nested.nesting !== "set") return (_, step) => (step === undefined ? prior : partOf(prior, step));
  const member = fieldAt(nested, 0);
  // An item can come only from one that has the same plain arguments.
  const places = [...nested.block.attributes].flatMap(([name, field]) =>
    field.computed || field.nested ? [] : [{ path: [name] }],
  );
  const priorItems = indexBy(itemsOf(prior), places);
  return (object) => {
    const unclaimed = priorItems.get(keyOf(object, places)) ?? [];
    const index = unclaimed.findIndex((old) => isFilledIn(member, old, object));
    return (index >= 0 && unclaimed.splice(index, 1)[0]) || nullValue();
  };
}

/** Whether a stored value holds something that only a configuration can have put there. */
function showsAuthor({ computed, nested }: Field, old: Value): boolean {
  if (old.kind === "null") return false;
  if (!computed || !nested) return !computed;
  return [...children(old)].some(([step, part]) => showsAuthor(fieldAt(nested, step), part));
}

/** Whether `old` is `given` with computed attributes filled in. A set inside must be the same on both sides. */
function isFilledIn({ computed, nested }: Field, old: Value, given: Value): boolean {
  if (identical(old, given)) return true;
  if (given.type.kind === "set") return false;
  if (!nested) return computed === true && given.kind === "null";
  if (old.kind === "null") return true;
  if (isSingle(nested) ? !isPresent(given) : sizeOf(old) > sizeOf(given)) return false;
  for (const [step, part] of children(old)) {
    if (!isFilledIn(fieldAt(nested, step), part, partOf(given, step))) return false;
  }
  return true;
}

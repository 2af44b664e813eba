import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema } from "../../providers/schema.ts";
import { mapNested } from "../../providers/schema-values.ts";
import { identical } from "../../values/equality.ts";
import { children, isSequence, nullValue, objectValue, unknownValue, type Value } from "../../values/value.ts";
import { isPresent, partOf, sizeOf } from "./parts.ts";
import { indexBy, keyOf } from "./set-matching.ts";

/** The starting point of a provider's plan: the configuration, with what it leaves to the provider as it was. */
export function propose(block: BlockSchema, prior: Value, config: Value): Value {
  if (prior.kind === "null" || !isPresent(config)) return config;
  const entries = new Map<string, Value>();
  for (const [name, given] of children(config)) {
    const attribute = block.attributes.get(String(name));
    const nested = block.blocks.get(String(name));
    const old = partOf(prior, name, attribute?.type);
    if (attribute) entries.set(String(name), proposeAttribute(attribute, old, given));
    else if (nested) entries.set(String(name), proposeNested(nested, old, given));
  }
  return objectValue(entries);
}

/** An object that has not been read yet: the configuration, with everything left to the provider unknown. */
export function proposeUnread(block: BlockSchema, config: Value): Value {
  return propose(block, unknownValue(blockType(block)), config);
}

function proposeAttribute(attribute: AttributeSchema, prior: Value, config: Value): Value {
  if (attribute.computed && config.kind === "null") {
    const wasConfigured = attribute.optional && attribute.nested && holdsConfigured(attribute.nested, prior);
    return wasConfigured ? config : prior;
  }
  return attribute.nested ? proposeNested(attribute.nested, prior, config) : config;
}

function proposeNested(nested: NestedSchema, prior: Value, config: Value): Value {
  const { nesting, block } = nested;
  if (nesting === "single" || nesting === "group") return propose(block, prior, config);
  if (nesting === "map" && prior.kind === "unknown") return config;
  if (nesting !== "set")
    return mapNested(config, nested, (item, step = 0) => propose(block, partOf(prior, step), item));

  // An item can come only from one that has the same plain arguments.
  const places = [...block.attributes].flatMap(([name, { computed, nested }]) =>
    computed || nested ? [] : [{ path: [name] }],
  );
  const priorItems = indexBy(isSequence(prior) ? prior.items : [], places);
  return mapNested(config, nested, (item) => {
    const unclaimed = priorItems.get(keyOf(item, places)) ?? [];
    const index = unclaimed.findIndex((candidate) => couldComeFrom(block, candidate, item));
    const [match] = index < 0 ? [] : unclaimed.splice(index, 1);
    return propose(block, match ?? nullValue(), item);
  });
}

function objectsIn({ nesting }: NestedSchema, value: Value): Value[] {
  const objects = nesting === "single" || nesting === "group" ? [value] : [...children(value)].map(([, item]) => item);
  return objects.filter(isPresent);
}

/** Whether the value holds something that only a configuration can have put there. */
function holdsConfigured(nested: NestedSchema, value: Value): boolean {
  return objectsIn(nested, value).some((object) =>
    [...nested.block.attributes].some(([name, attribute]) => {
      const part = partOf(object, name);
      if (part.kind === "null") return false;
      return !attribute.computed || (attribute.nested !== undefined && holdsConfigured(attribute.nested, part));
    }),
  );
}

/** Items of a set have no key. An old one is recognized by differing only where the provider fills in. */
function couldComeFrom(block: BlockSchema, prior: Value, config: Value): boolean {
  if (prior.kind === "null") return true;
  if (!isPresent(config)) return false;
  for (const [name, old] of children(prior)) {
    const given = partOf(config, name);
    if (identical(old, given)) continue;
    if (given.type.kind === "set") return false;
    const attribute = block.attributes.get(String(name));
    const nested = attribute?.nested ?? block.blocks.get(String(name));
    const explained = nested ? nestedCouldComeFrom(nested, old, given) : attribute?.computed && given.kind === "null";
    if (!explained) return false;
  }
  return true;
}

function nestedCouldComeFrom({ nesting, block }: NestedSchema, prior: Value, config: Value): boolean {
  if (nesting === "single" || nesting === "group") return couldComeFrom(block, prior, config);
  if (sizeOf(prior) > sizeOf(config)) return false;
  return [...children(prior)].every(([step, item]) => couldComeFrom(block, item, partOf(config, step)));
}

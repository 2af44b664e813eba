import type { BlockSchema, NestedSchema } from "../../providers/schema.ts";
import { mapNested, noBlocks } from "../../providers/schema-values.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { withEntries } from "../../values/walk.ts";

/** Providers on the legacy SDK answer null for "no blocks", which would differ from every configuration. */
export function completeBlocks(block: BlockSchema, object: Value): Value {
  if (block.blocks.size === 0 || !isMapping(object)) return object;
  const entries = new Map(object.entries);
  for (const [name, nested] of block.blocks) {
    const value = entries.get(name);
    if (value && value.type.kind !== "dynamic") entries.set(name, completeNested(nested, value));
  }
  return withEntries(object, entries);
}

function completeNested(nested: NestedSchema, value: Value): Value {
  if (nested.nesting === "map") return value;
  if (value.kind === "null") return noBlocks(nested);
  return nested.block.blocks.size === 0
    ? value
    : mapNested(value, nested, (item) => completeBlocks(nested.block, item));
}

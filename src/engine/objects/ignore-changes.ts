import type { BlockSchema } from "../../providers/schema.ts";
import { mapNested } from "../../providers/schema-values.ts";
import { mark } from "../../values/marks.ts";
import type { Path } from "../../values/path.ts";
import { isMapping, mapValue, nullValue, type Value } from "../../values/value.ts";
import { valueAt, withEntries, withItems } from "../../values/walk.ts";
import type { Goal } from "../source.ts";

export type Ignored = Pick<Goal, "ignoreChanges" | "ignoreUnlessMap">;

/** Puts the prior value back at each path. A path that either side lacks is left alone, unless it is a map's key. */
export function restoreIgnored(
  prior: Value,
  value: Value,
  { ignoreChanges = [], ignoreUnlessMap = [] }: Ignored,
): Value {
  if (ignoreChanges === "all") return prior;
  const wholes = ignoreUnlessMap.filter((path) => (valueAt(value, path)?.type.kind ?? "map") !== "map");
  return [...ignoreChanges, ...wholes].reduce((result, path) => restore(prior, result, path), value);
}

function restore(prior: Value, value: Value, [step, ...rest]: Path): Value {
  if (step === undefined) return prior;
  if (rest.length === 0 && value.type.kind === "map") return restoreKey(prior, value, String(step));
  const old = valueAt(prior, [step]);
  if (!old) return value;
  if (isMapping(value)) {
    const current = value.entries.get(String(step));
    return current ? withEntries(value, new Map(value.entries).set(String(step), restore(old, current, rest))) : value;
  }
  if (value.kind !== "list" && value.kind !== "tuple") return value;
  return withItems(
    value,
    value.items.map((item, index) => (index === step ? restore(old, item, rest) : item)),
  );
}

function restoreKey(prior: Value, map: Value, key: string): Value {
  if (map.kind === "unknown" || map.type.kind !== "map") return map;
  const old = isMapping(prior) ? prior.entries.get(key) : undefined;
  if (!old && map.kind === "null") return map;
  const entries = new Map(isMapping(map) ? map.entries : []);
  if (old) entries.set(key, mark(old, prior.marks));
  else entries.delete(key);
  return mark(mapValue(map.type.element, entries), map.marks);
}

/** The configuration that asks for the object as it is: everything but what only the provider may set. */
export function configOf(block: BlockSchema, object: Value): Value {
  if (!isMapping(object)) return object;
  const entries = new Map<string, Value>();
  for (const [name, value] of object.entries) {
    const attribute = block.attributes.get(name);
    const nested = attribute?.nested ?? block.blocks.get(name);
    if (attribute?.computed && !attribute.optional) entries.set(name, nullValue(attribute.type));
    else entries.set(name, nested ? mapNested(value, nested, (item) => configOf(nested.block, item)) : value);
  }
  return withEntries(object, entries);
}

import type { BlockSchema } from "../../providers/schema.ts";
import { mapNested } from "../../providers/schema-values.ts";
import { Mismatch, tryConvert } from "../../values/convert.ts";
import { mark } from "../../values/marks.ts";
import type { Path, PathStep } from "../../values/path.ts";
import { typesEqual } from "../../values/type-relations.ts";
import { children, isMapping, mapValue, nullValue, type Value } from "../../values/value.ts";
import { entriesOf, mapChildren, valueAt, withEntries } from "../../values/walk.ts";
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
  const part = valueAt(prior, [step]);
  if (!part) return value;
  const current = valueAt(value, [step]);
  return (current && withPart(value, step, restore(carried(part, prior, value), current, rest))) ?? value;
}

function restoreKey(prior: Value, map: Value, key: string): Value {
  if (map.kind === "unknown" || map.type.kind !== "map") return map;
  const old = isMapping(prior) ? prior.entries.get(key) : undefined;
  if (!old && map.kind === "null") return map;
  const others = new Map(entriesOf(map));
  others.delete(key);
  const without = mark(mapValue(map.type.element, others), map.marks);
  return old ? (withPart(without, key, carried(old, prior, map)) ?? map) : without;
}

/** A part of a secret stays one. A mark that its new whole has already would count as a change of sensitivity. */
function carried(part: Value, from: Value, into: Value): Value {
  return mark(part, from.marks & ~into.marks);
}

/** A list or map has one type of element, which may have changed since. Undefined if the part cannot take it. */
function withPart(whole: Value, step: PathStep, part: Value): Value | undefined {
  const isUniform = whole.kind === "list" || whole.kind === "map";
  const neighbour = isUniform ? [...children(whole)].find(([other]) => other !== step)?.[1] : undefined;
  const fitted = neighbour && !typesEqual(neighbour.type, part.type) ? tryConvert(part, neighbour.type) : part;
  if (fitted instanceof Mismatch) return undefined;
  if (isMapping(whole)) return withEntries(whole, new Map(whole.entries).set(String(step), fitted));
  return mapChildren(whole, (item, index) => (index === step ? fitted : item));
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

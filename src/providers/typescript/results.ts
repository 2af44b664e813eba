// Turns what handlers return, and what state holds, into values of the schema's type.

import { isDeepStrictEqual } from "node:util";
import { memoize } from "../../support/memoize.ts";
import { ConversionError } from "../../values/errors.ts";
import { decodeJson } from "../../values/json.ts";
import type { Json } from "../../values/json-text.ts";
import { fromPlain, toPlain } from "../../values/plain.ts";
import type { Type } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { mapChildren, unknownAsNull, valueAt } from "../../values/walk.ts";
import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema } from "../schema.ts";
import { coerce, withoutWriteOnly } from "../schema-values.ts";

/** The same block with nothing required, since a result may leave anything out. */
const lenient = memoize((block: BlockSchema): BlockSchema => {
  const loosen = (nested: NestedSchema): NestedSchema => ({ ...nested, block: lenient(nested.block) });
  const optional = ({ type, nested }: AttributeSchema): AttributeSchema => ({
    type,
    nested: nested && loosen(nested),
  });
  return {
    attributes: new Map([...block.attributes].map(([name, attribute]) => [name, optional(attribute)])),
    blocks: new Map([...block.blocks].map(([name, nested]) => [name, loosen(nested)])),
  };
});

/**
 * An attribute that the result leaves out, or gives back as it got it, keeps its expected value: JavaScript
 * cannot tell a list from a tuple, nor hold every number. Throws a ConversionError.
 */
export function resultValue(result: unknown, block: BlockSchema, expected?: Value): Value {
  const given = fromPlain(result);
  if (!isMapping(given)) throw new ConversionError("an object is required");
  const value = mapChildren(coerce(given, lenient(block)), (attribute, name) => {
    const known = expected && valueAt(expected, [name]);
    const returned = given.entries.get(String(name));
    if (!known || known.kind === "unknown") return attribute;
    if (!returned) return unknownAsNull(known);
    return isDeepStrictEqual(toPlain(returned), toPlain(known)) ? known : attribute;
  });
  return withoutWriteOnly(value, block);
}

/** Attributes that the provider has dropped since are forgotten, and new ones are null. */
export function storedValue(json: Json, block: BlockSchema): Value {
  const type = blockType(block);
  return coerce(decodeJson(prune(json, type), type), lenient(block));
}

function prune(json: Json, type: Type): Json {
  if (Array.isArray(json) && "element" in type) return json.map((item) => prune(item, type.element));
  if (!(json instanceof Map) || (type.kind !== "object" && type.kind !== "map")) return json;
  const kept = new Map<string, Json>();
  for (const [name, member] of json) {
    const memberType = type.kind === "object" ? type.attributes.get(name) : type.element;
    if (memberType) kept.set(name, prune(member, memberType));
  }
  return kept;
}

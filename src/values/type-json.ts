import { ValueError } from "./errors.ts";
import type { Json } from "./json-text.ts";
import { compareStrings } from "./order.ts";
import { boolType, dynamicType, numberType, objectType, stringType, type Type, tupleType } from "./type.ts";

/** A type as state, plans and the provider protocol write it: `["list","string"]`. */
export function typeToJson(type: Type): Json {
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind !== "object") return "element" in type ? [type.kind, typeToJson(type.element)] : type.kind;
  const attributes = new Map(Array.from(type.attributes, ([name, attribute]) => [name, typeToJson(attribute)]));
  const optional = [...(type.optional ?? [])].sort(compareStrings);
  return optional.length === 0 ? ["object", attributes] : ["object", attributes, optional];
}

const NAMED_TYPES: ReadonlyMap<unknown, Type> = new Map(
  [stringType, numberType, boolType, dynamicType].map((type) => [type.kind, type]),
);

/** Takes what `parseJson` or `JSON.parse` gives. Throws a ValueError. */
export function typeFromJson(json: unknown): Type {
  const named = NAMED_TYPES.get(json);
  if (named) return named;
  const [kind, argument, optional]: unknown[] = Array.isArray(json) ? json : [];
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeFromJson(argument) };
  if (kind === "tuple" && Array.isArray(argument)) return tupleType(argument.map(typeFromJson));
  if (kind !== "object" || typeof argument !== "object" || Array.isArray(argument)) {
    throw new ValueError("a type is written in a form that is not known");
  }
  const fields: [string, unknown][] = argument instanceof Map ? [...argument] : Object.entries(argument ?? {});
  const attributes = fields.map(([name, attribute]): [string, Type] => [name, typeFromJson(attribute)]);
  return objectType(attributes, Array.isArray(optional) ? new Set(optional.map(String)) : undefined);
}

import type { ResourceChange } from "../../engine/plan.ts";
import { ValueError } from "../../values/errors.ts";
import { impliedFromJson } from "../../values/json.ts";
import { type JsonInput, JsonNumber, parseJson, RawJson } from "../../values/json-text.ts";
import { formatNumber } from "../../values/number-text.ts";
import { isMapping, isSequence, SENSITIVE, type Value } from "../../values/value.ts";

export type JsonMembers = Readonly<Record<string, JsonInput | undefined>>;

/** The documents leave out a list or map that has nothing in it. */
export function listIfAny(items: readonly JsonInput[]): JsonInput | undefined {
  return items.length > 0 ? items : undefined;
}

export function mapIfAny<T>(
  entries: Iterable<readonly [string, T]>,
  convert: (entry: T) => JsonInput,
): JsonInput | undefined {
  const converted = new Map([...entries].map(([name, entry]) => [name, convert(entry)]));
  return converted.size > 0 ? converted : undefined;
}

/** The value without types or marks. An unknown attribute is left out, and any other unknown is null. */
export function valueJson(value: Value): JsonInput {
  if (isSequence(value)) return value.items.map(valueJson);
  if (isMapping(value))
    return members(value.entries, (entry) => (entry.kind === "unknown" ? undefined : valueJson(entry)));
  if (value.kind === "number") return new JsonNumber(formatNumber(value.value));
  return value.kind === "string" || value.kind === "bool" ? value.value : null;
}

/** Has the shape of the value, with `true` where it is unknown. */
export function unknownMask(value: Value): JsonInput {
  if (isSequence(value)) return value.items.map(unknownMask);
  if (isMapping(value)) return members(value.entries, (entry) => unknownMask(entry) || undefined);
  return value.kind === "unknown";
}

/** Has the shape of the value, with `true` where it is sensitive. */
export function sensitiveMask(value: Value): JsonInput {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveMask);
  if (isMapping(value)) return members(value.entries, (entry) => sensitiveMask(entry) || undefined);
  if (value.kind !== "unknown") return false;
  if (value.type.kind === "map" || value.type.kind === "object") return {};
  return value.type.kind === "list" || value.type.kind === "set" || value.type.kind === "tuple" ? [] : false;
}

/** The object or array that a string spells in JSON, if it does. */
export function embeddedJson(value: Value): Value | undefined {
  if (value.kind !== "string" || !/^[[{]/.test(value.value)) return undefined;
  try {
    return impliedFromJson(parseJson(value.value));
  } catch (cause) {
    if (cause instanceof ValueError) return undefined;
    throw cause;
  }
}

function members(entries: ReadonlyMap<string, Value>, convert: (entry: Value) => JsonInput | undefined): JsonInput {
  const object = new Map<string, JsonInput>();
  for (const [name, entry] of entries) {
    const converted = convert(entry);
    if (converted !== undefined) object.set(name, converted);
  }
  return object;
}

export function importingJson({ id, isIdentity }: NonNullable<ResourceChange["importing"]>): JsonInput {
  return isIdentity ? { identity: new RawJson(id) } : { id };
}

// Properties as the engine's values, and back, without loss.
import { mark } from "../../values/marks.ts";
import { fromPlain, toPlain } from "../../values/plain.ts";
import {
  isMapping,
  isSequence,
  normalize,
  objectValue,
  SENSITIVE,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import { hasSecret, hasUnknown, isBag, isSigned, type Property, reveal, secret, UNKNOWN } from "./properties.ts";

/** The engine keeps text in Unicode NFC. Other text is held as escaped JSON, in an object with this one key. */
const VERBATIM = "tufa:verbatim";
/** The one key of a secret that has been left encrypted. */
export const SEALED = "tufa:sealed";

export function toValue(property: Property): Value {
  if (property === UNKNOWN) return unknownValue();
  // A plugin may reorder a list, so one secret item makes all of it secret.
  if (isSigned(property, "secret") || (Array.isArray(property) && hasSecret(property))) {
    return mark(toValue(reveal(property)), SENSITIVE);
  }
  if (Array.isArray(property)) return tupleValue(property.map(toValue));
  if (!isBag(property))
    return typeof property === "string" && !isNormal(property) ? verbatim(property) : fromPlain(property);
  if (Object.keys(property).some((name) => name === VERBATIM || name === SEALED || !isNormal(name)))
    return verbatim(property);
  return objectValue(Object.entries(property).map(([name, part]) => [name, toValue(part)]));
}

export function fromValue(value: Value): Property {
  const property = content(value);
  return value.marks & SENSITIVE ? secret(property) : property;
}

function content(value: Value): Property {
  if (isSequence(value)) return value.items.map(fromValue);
  if (isMapping(value)) {
    const held = value.entries.get(VERBATIM);
    if (held?.kind === "string") return JSON.parse(held.value);
    return Object.fromEntries(Array.from(value.entries, ([name, part]) => [name, fromValue(part)]));
  }
  if (value.kind === "number") return Number(toPlain(value));
  if (value.kind === "unknown") return UNKNOWN;
  return value.kind === "null" ? null : value.value;
}

/** The text of a secret that has been left encrypted, and nothing for any other value. */
export function sealedTextOf(value: Value): string | undefined {
  const sealed = isMapping(value) ? value.entries.get(SEALED) : undefined;
  return sealed?.kind === "string" ? sealed.value : undefined;
}

const isNormal = (text: string): boolean => normalize(text) === text;

function verbatim(property: Property): Value {
  const value = hasUnknown(property) ? unknownValue() : objectValue([[VERBATIM, jsonValue(property)]]);
  return mark(value, hasSecret(property) ? SENSITIVE : 0);
}

/** JSON text in ASCII, which no normalization alters. */
function jsonValue(data: unknown): Value {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return stringValue(JSON.stringify(data).replace(/[\u0080-\uffff]/g, escaped));
}

import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { graphemes } from "../support/graphemes.ts";
import { mark } from "./marks.ts";
import { infinity } from "./number.ts";
import { numbersEqual } from "./number-text.ts";
import { setValue } from "./set.ts";
import { numberType, type Type } from "./type.ts";
import { isCollectionType } from "./type-relations.ts";
import {
  type Bound,
  intValue,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  normalize,
  numberValue,
  type Refinements,
  unknownValue,
  type Value,
} from "./value.ts";

/** An unknown value, or a known one where the refinements leave no choice, as with a list of exactly two items. */
export function refinedUnknown(type: Type, refinements: Refinements): Value {
  if (type.kind === "dynamic") return unknownValue();
  const { notNull, lower, upper, minLength = 0, maxLength } = refinements;
  if (notNull && lower?.inclusive && upper?.inclusive && numbersEqual(lower.value, upper.value)) {
    return numberValue(lower.value);
  }
  if (notNull && isCollectionType(type) && minLength === maxLength) {
    checkLimit(LIMITS.elements, minLength);
    const items = new Array<Value>(minLength).fill(unknownValue(type.element));
    if (type.kind === "list") return listValue(type.element, items);
    if (type.kind === "set" && minLength <= 1) return setValue(type.element, items);
    if (minLength === 0) return mapValue(type.element, []);
  }
  return unknownValue(type, refinements);
}

/** Adds to what is certain about an unknown value. Any other value is returned as it is. */
export function refine(value: Value, refinements: Refinements): Value {
  if (value.kind !== "unknown") return value;
  return mark(refinedUnknown(value.type, { ...value.refinements, ...refinements }), value.marks);
}

export function isNeverNull(value: Value): boolean {
  return value.kind === "unknown" ? value.refinements?.notNull === true : value.kind !== "null";
}

/** The least and the most elements that a value may turn out to have. `max` is undefined when there is no bound. */
export function lengthBounds(value: Value): { min: number; max: number | undefined } {
  const exactly = (length: number) => ({ min: length, max: length });
  // Unknown members may turn out to be equal, and merge.
  if (value.kind === "set" && value.hasUnknown) return { min: 1, max: value.items.length };
  if (isSequence(value)) return exactly(value.items.length);
  if (isMapping(value)) return exactly(value.entries.size);
  if (value.type.kind === "tuple") return exactly(value.type.elements.length);
  if (value.type.kind === "object") return exactly(value.type.attributes.size);
  const refinements = value.kind === "unknown" ? value.refinements : undefined;
  return { min: refinements?.minLength ?? 0, max: refinements?.maxLength };
}

/** The number of elements of a collection, tuple or object, as far as it is known. Marks are not carried over. */
export function lengthOf(value: Value): Value {
  const { min, max } = lengthBounds(value);
  if (min === max) return intValue(min);
  const upper = max === undefined ? undefined : { value: max, inclusive: true };
  return unknownValue(numberType, { notNull: true, lower: { value: min, inclusive: true }, upper });
}

const NEVER_COMBINES = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** The part of a prefix that stays as it is whatever follows: a last letter could still take an accent. */
export function safePrefix(text: string, maxBytes = Number.POSITIVE_INFINITY): string {
  const fits = Buffer.byteLength(text) <= maxBytes;
  const prefix = normalize(
    fits ? text : text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read),
  );
  if (NEVER_COMBINES.test(prefix)) return prefix;
  return prefix.slice(0, prefix.length - (graphemes(prefix).at(-1)?.length ?? 0));
}

/** The range of a number, known or not. A side with no bound has an infinity. */
export function numberBounds(value: Value): { lower: Bound; upper: Bound } {
  const exactly = value.kind === "number" ? { value: value.value, inclusive: true } : undefined;
  const refinements = value.kind === "unknown" ? value.refinements : undefined;
  return {
    lower: exactly ?? refinements?.lower ?? { value: infinity(true), inclusive: false },
    upper: exactly ?? refinements?.upper ?? { value: infinity(false), inclusive: false },
  };
}

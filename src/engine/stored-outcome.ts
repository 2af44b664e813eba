import { blockType, type ResourceSchema } from "../providers/schema.ts";
import { markSensitive } from "../providers/schema-values.ts";
import { decodeObject } from "../state/decode.ts";
import type { StateObject } from "../state/state.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { Outcome } from "./source.ts";

export function unchanged(value: Value): Outcome {
  return { value, before: value, action: "no-op" };
}

/** The answer for an instance that is left alone. */
export function storedOutcome(stored: StateObject | undefined, schema: ResourceSchema): Outcome {
  const { block } = schema;
  return unchanged(stored ? markSensitive(decodeObject(stored, schema), block) : unknownValue(blockType(block)));
}

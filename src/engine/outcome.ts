import { blockType, type ResourceSchema } from "../providers/schema.ts";
import { markSensitive } from "../providers/schema-values.ts";
import { decodeObject } from "../state/decode.ts";
import type { StateObject } from "../state/state.ts";
import { unknownValue, type Value } from "../values/value.ts";
import type { Action } from "./actions.ts";
import type { Outcome, Planned } from "./source.ts";

export function unchanged(value: Value): Planned {
  return { status: "planned", action: "no-op", before: value, value };
}

export function actionOf(outcome: Outcome): Action {
  return outcome.status === "planned" ? outcome.action : "no-op";
}

/** The answer for an instance that is left alone. */
export function storedOutcome(stored: StateObject | undefined, schema: ResourceSchema): Outcome {
  const { block } = schema;
  const value = stored ? markSensitive(decodeObject(stored, schema), block) : unknownValue(blockType(block));
  return { status: "skipped", value };
}

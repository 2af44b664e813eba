import { error, TufaError } from "../diagnostics/diagnostic.ts";
import { blockType, type ResourceSchema } from "../providers/schema.ts";
import { markSensitive } from "../providers/schema-values.ts";
import { fromJson, toJson } from "../values/json.ts";
import { markedPaths, markPaths, unmarkDeep } from "../values/marks.ts";
import type { Path } from "../values/path.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { unknownAsNull, valueAt } from "../values/walk.ts";
import { formatObjectId, type SensitivePath, type StateObject } from "./state.ts";

/** The attributes of an object that is at the schema's version, marked as the state and the schema say. */
export function decodeObject(object: StateObject, schema: ResourceSchema): Value {
  return markSensitive(restoreMarks(decodeAttributes(object, schema), object), schema.block);
}

/** Marks the places that state records as sensitive, in a value that came from the object. */
export function restoreMarks(value: Value, object: Pick<StateObject, "sensitivePaths">): Value {
  const paths = object.sensitivePaths.map((path) => path.map((step) => step.key));
  return markPaths(value, paths, SENSITIVE);
}

function decodeAttributes(object: StateObject, schema: ResourceSchema): Value {
  const address = formatObjectId(object);
  const refuse = (reason: string): never => {
    const detail = `${address} is stored in a form that the installed provider's schema does not describe: ${reason}. An apply, even with -refresh-only, brings it up to date.`;
    throw new TufaError([{ ...error("Cannot read an object in state", detail), address }]);
  };
  if (object.flatAttributes) refuse("its attributes date from before Terraform 0.12");
  try {
    return fromJson(object.attributes, blockType(schema.block));
  } catch (cause) {
    if (!(cause instanceof TufaError)) throw cause;
    return refuse(cause.message);
  }
}

/** The parts of a state object that come from its value. State holds no unknowns: they become null. */
export function encodeValue(
  value: Value,
  schema: ResourceSchema,
): Pick<StateObject, "schemaVersion" | "attributes" | "sensitivePaths"> {
  return {
    schemaVersion: schema.version,
    attributes: toJson(unknownAsNull(unmarkDeep(value)), blockType(schema.block)),
    sensitivePaths: markedPaths(value, SENSITIVE).map((path) => withStepKinds(value, path)),
  };
}

function withStepKinds(value: Value, path: Path): SensitivePath {
  return path.map((key, depth) => ({
    kind: valueAt(value, path.slice(0, depth))?.kind === "object" ? "attribute" : "index",
    key,
  }));
}

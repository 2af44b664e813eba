// A decoded value takes ten times the memory of its text, and most of a large plan is objects that nothing looks into.

import type { ResourceSchema } from "../../providers/schema.ts";
import { decodeObject } from "../../state/decode.ts";
import type { StateObject } from "../../state/state.ts";
import type { ObjectType } from "../../values/type.ts";
import { typesEqual } from "../../values/type-relations.ts";
import type { ObjectValue, Value } from "../../values/value.ts";
import { entriesOf } from "../../values/walk.ts";

/** Below this length of text, there is little to save. */
const WORTH_COMPACTING = 1024;

export class Compactor {
  /** Where a schema leaves types open, each value brings its own, which is mostly the same. */
  private readonly latestTypes = new Map<ResourceSchema, ObjectType>();

  /** The same value, which is decoded again from its stored form if somebody asks for its attributes. */
  compact(value: Value, stored: StateObject | undefined, schema: ResourceSchema): Value {
    if (value.kind !== "object" || !stored || stored.attributes.length < WORTH_COMPACTING) return value;
    const latest = this.latestTypes.get(schema);
    const type = latest && typesEqual(latest, value.type) ? latest : value.type;
    this.latestTypes.set(schema, type);
    const { marks, deepMarks, hasUnknown, size, depth } = value;
    return decodedOnDemand({ kind: "object", type, marks, deepMarks, hasUnknown, size, depth }, stored, schema);
  }
}

function decodedOnDemand(
  summary: Omit<ObjectValue, "entries">,
  stored: StateObject,
  schema: ResourceSchema,
): ObjectValue {
  let decoded: Value | undefined;
  return {
    ...summary,
    get entries() {
      decoded ??= decodeObject(stored, schema);
      return entriesOf(decoded);
    },
  };
}

// Builds plans by hand, for tests of what is done with a plan.
import type { Plan, ResourceChange } from "../../src/engine/plan.ts";
import { type AttributeSchema, type BlockSchema, blockType, type NestedSchema } from "../../src/providers/schema.ts";
import { SchemaTable } from "../../src/state/schema-table.ts";
import { State } from "../../src/state/state.ts";
import { convert } from "../../src/values/convert.ts";
import { mark } from "../../src/values/marks.ts";
import { sortedMap } from "../../src/values/order.ts";
import { fromPlain } from "../../src/values/plain.ts";
import { stringType } from "../../src/values/type.ts";
import { nullValue, objectValue, SENSITIVE, tupleValue, unknownValue, type Value } from "../../src/values/value.ts";

export const UNKNOWN = unknownValue();
export const TEXT: AttributeSchema = { type: stringType, optional: true };
export const COMPUTED: AttributeSchema = { type: stringType, computed: true };

/** Plain data, in which a `Value` may stand anywhere. */
export function valueFrom(data: unknown): Value {
  if (Array.isArray(data)) return tupleValue(data.map(valueFrom));
  if (typeof data !== "object" || data === null) return fromPlain(data);
  if ("deepMarks" in data) return data as Value;
  return objectValue(Object.entries(data).map(([name, entry]) => [name, valueFrom(entry)]));
}

export function secret(data: unknown): Value {
  return mark(valueFrom(data), SENSITIVE);
}

export function block(
  attributes: Record<string, AttributeSchema>,
  blocks: Record<string, NestedSchema> = {},
): BlockSchema {
  return { attributes: sortedMap(Object.entries(attributes)), blocks: sortedMap(Object.entries(blocks)) };
}

/** What the data leaves out is null. */
function objectFrom(schema: BlockSchema, data: object | null): Value {
  const type = blockType(schema);
  if (data === null) return nullValue(type);
  const unset = Object.fromEntries([...type.attributes.keys()].map((name) => [name, null]));
  return convert(valueFrom({ ...unset, ...data }), type);
}

/** A change to `TYPE.NAME`. It creates, updates or deletes, as the sides imply, unless `more` says otherwise. */
export function change(
  resource: string,
  schema: BlockSchema,
  [before, after]: readonly [object | null, object | null],
  more: Partial<ResourceChange> = {},
): ResourceChange {
  const [type = "", name = ""] = resource.split(".");
  return {
    address: { module: [], mode: "managed", type, name, key: undefined },
    provider: { module: [], source: "example.com/acme/cloud" },
    schema: { version: 0, block: schema },
    action: before && after ? "update" : before ? "delete" : "create",
    before: objectFrom(schema, before),
    after: objectFrom(schema, after),
    replacePaths: [],
    dependencies: [],
    createBeforeDestroy: false,
    ...more,
  };
}

export function replacing(attribute: string, ...dependencies: string[]): Partial<ResourceChange> {
  return {
    action: "delete-then-create",
    reason: "replace_because_cannot_update",
    replacePaths: [[attribute]],
    dependencies,
  };
}

export function planOf(changes: readonly ResourceChange[], more: Partial<Plan> = {}): Plan {
  return {
    mode: "normal",
    selection: { targets: [], excludes: [] },
    replace: [],
    changes,
    drift: [],
    outputs: [],
    checks: [],
    relevantAttributes: [],
    previousState: new State(),
    priorState: new State(),
    schemas: new SchemaTable(),
    timestamp: "2030-01-02T03:04:05Z",
    errored: false,
    ...more,
  };
}

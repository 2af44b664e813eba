import { fail } from "../diagnostics/diagnostic.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import type { SchemaTable } from "../state/schema-table.ts";
import { compareObjectIds, formatObjectId, type State, type StateObject } from "../state/state.ts";
import { groupByModule, type ModuleGroup } from "./module-groups.ts";

/** In the order in which they are shown: a current object comes before those that it deposed. */
export function objectsByModule(state: State): ModuleGroup<StateObject> {
  return groupByModule(state.objects().sort(compareObjectIds));
}

export function schemaOf(object: StateObject, schemas: SchemaTable): ResourceSchema {
  return (
    schemas.get(object) ??
    fail(
      "Missing resource schema",
      `${formatObjectId(object)} cannot be shown, because the installed version of ${object.provider.source} has no type "${object.address.type}".`,
    )
  );
}

import type { Dialect } from "../../addresses/dialect.ts";
import { decodeObject } from "../../state/decode.ts";
import type { SchemaTable } from "../../state/schema-table.ts";
import { type CheckResult, isEmpty, type State, type StateObject } from "../../state/state.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import { objectsByModule, schemaOf } from "../stored-objects.ts";
import { checksJson } from "./checks.ts";
import { identityFields } from "./identity.ts";
import { instanceFields, moduleJson } from "./modules.ts";
import { outputJson } from "./outputs.ts";
import { type JsonMembers, listIfAny, mapIfAny, sensitiveMask, valueJson } from "./value.ts";

const FORMAT_VERSION = "1.0";

/** The document of `show -json` for a state, on one line. It holds sensitive values, and says which they are. */
export function stateJson(state: State, schemas: SchemaTable, dialect: Dialect): string {
  return stringifyJson(stateDocument(state, schemas, state.checks, dialect) ?? { format_version: FORMAT_VERSION });
}

/** Undefined for an empty state. */
export function stateDocument(
  state: State,
  schemas: SchemaTable,
  checks: readonly CheckResult[],
  dialect: Dialect,
): JsonInput | undefined {
  if (isEmpty(state)) return undefined;
  return {
    format_version: FORMAT_VERSION,
    terraform_version: dialect.release,
    values: stateValues(state, schemas, dialect),
    checks: checksJson(checks),
  };
}

export function stateValues(state: State, schemas: SchemaTable, dialect: Dialect): JsonMembers {
  return {
    outputs: mapIfAny(sortedMap(state.outputs), outputJson),
    root_module: moduleJson(objectsByModule(state), (object) => objectJson(object, schemas, dialect)),
  };
}

function objectJson(object: StateObject, schemas: SchemaTable, dialect: Dialect): JsonInput {
  const value = decodeObject(object, schemaOf(object, schemas));
  return {
    ...instanceFields(object.address, object.provider),
    schema_version: object.schemaVersion,
    values: valueJson(value) ?? undefined,
    sensitive_values: sensitiveMask(value),
    depends_on: listIfAny(object.dependencies),
    tainted: object.tainted || undefined,
    deposed_key: object.deposed,
    ...identityFields(object.identity, dialect),
  };
}

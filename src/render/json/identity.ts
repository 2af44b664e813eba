import type { Dialect } from "../../addresses/dialect.ts";
import type { Identity } from "../../providers/provider.ts";
import { type JsonInput, RawJson } from "../../values/json-text.ts";
import type { JsonMembers } from "./value.ts";

export function identityJson(identity: Identity | undefined, dialect: Dialect): JsonInput | undefined {
  return identity && dialect.jsonHasTerraformAdditions ? new RawJson(identity.json) : undefined;
}

/** For an object among the values of a state or a plan. */
export function identityFields(identity: Identity | undefined, dialect: Dialect): JsonMembers {
  const json = identityJson(identity, dialect);
  return json ? { identity_schema_version: identity?.version, identity: json } : {};
}

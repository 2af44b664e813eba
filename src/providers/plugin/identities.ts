import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import { fromJson, impliedFromJsonText, toJson } from "../../values/json.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { unknownAsNull } from "../../values/walk.ts";
import type { Identity } from "../provider.ts";
import type { IdentitySchema } from "../schema.ts";
import type { PluginConnection } from "./connection.ts";
import type { WireIdentity } from "./messages.ts";
import type { SchemaStore } from "./schema-store.ts";
import { decodeDiagnostics, decodeValue, encodeValue } from "./wire-values.ts";

/** Carries identities between state's JSON and the wire. Their schemas are fetched only once one turns up. */
export class Identities {
  constructor(
    private readonly connection: PluginConnection,
    private readonly store: SchemaStore,
  ) {}

  async encode(type: string, identity: Identity): Promise<WireIdentity | undefined> {
    const schema = await this.schema(type);
    if (schema?.version !== identity.version) return undefined;
    const value = fromJson(identity.json, schema.type);
    return isBlank(value) ? undefined : { data: encodeValue(value, schema.type) };
  }

  async decode(type: string, wire: WireIdentity): Promise<Identity | undefined> {
    const schema = await this.schema(type);
    if (!schema) return undefined;
    const value = unknownAsNull(this.connection.interpret(() => decodeValue(wire.data, schema.type)));
    return isBlank(value) ? undefined : { version: schema.version, json: toJson(value, schema.type) };
  }

  async upgrade(type: string, stored: Identity): Promise<{ identity?: Identity; diagnostics: Diagnostic[] }> {
    const schema = await this.schema(type);
    if (!schema) return { diagnostics: [] };
    if (isBlank(impliedFromJsonText(stored.json))) return { diagnostics: [] };
    if (schema.version === stored.version) return { identity: stored, diagnostics: [] };
    if (schema.version < stored.version) {
      const detail = `A newer release of ${this.connection.source} stored this object's identity. Go back to that release.`;
      return { diagnostics: [error("Resource identity is from a newer provider", detail)] };
    }
    const request = { type, version: stored.version, stored: { json: stored.json } };
    const response = await this.connection.call(this.connection.service.upgradeIdentity, request);
    return {
      identity: response.identity && (await this.decode(type, response.identity)),
      diagnostics: decodeDiagnostics(response.diagnostics),
    };
  }

  async schema(type: string): Promise<IdentitySchema | undefined> {
    return (await this.store.identities(this.connection)).get(type);
  }
}

/** After a create that failed, the SDK gives an identity of nulls, and refuses the real one later as a change of it. */
function isBlank(identity: Value): boolean {
  return !isMapping(identity) || [...identity.entries.values()].every(({ kind }) => kind === "null");
}

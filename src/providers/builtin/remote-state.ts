import type { InstanceAddress } from "../../addresses/resource.ts";
import { diagnosticsIn } from "../../diagnostics/causes.ts";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { sortedMap } from "../../values/order.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { nullValue, objectValue, type Value } from "../../values/value.ts";
import { childOf, entriesOf } from "../../values/walk.ts";
import type { Provider } from "../provider.ts";
import type { AttributeSchema, ResourceSchema } from "../schema.ts";
import { withAttributes } from "./terraform-data.ts";

export interface RemoteStateRequest {
  /** The data source that asks; encryption settings may name it. */
  readonly address: InstanceAddress;
  /** The backend's type. */
  readonly backend: string;
  /** The backend's settings: an object, known and unmarked. */
  readonly config: Value;
  readonly workspace: string;
}

/** The root outputs of another state, or nothing if none is stored there. Rejects with a TufaError. */
export type ReadRemoteState = (request: RemoteStateRequest) => Promise<ReadonlyMap<string, Value> | undefined>;

/** Throws a TufaError if there is no such backend or the settings do not suit it. Contacts nothing. */
export type CheckBackend = (backend: string, config: Value) => Promise<void>;

export const remoteStateSchema: ResourceSchema = {
  version: 0,
  block: {
    attributes: sortedMap<AttributeSchema>([
      ["backend", { type: stringType, required: true, description: "The type of the backend that holds the state." }],
      ["config", { type: dynamicType, optional: true, description: "The arguments of that backend, as an object." }],
      ["defaults", { type: dynamicType, optional: true, description: "Values for outputs that the state lacks." }],
      ["outputs", { type: dynamicType, computed: true, description: "The outputs of the state's root module." }],
      ["workspace", { type: stringType, optional: true, description: "The workspace to read, if not the default." }],
    ]),
    blocks: new Map(),
  },
};

const NOT_AN_OBJECT = { config: "Invalid backend configuration", defaults: "Invalid default values" };

export async function validateRemoteState(marked: Value, checkBackend?: CheckBackend): Promise<readonly Diagnostic[]> {
  const config = unmarkDeep(marked);
  const diagnostics = Object.entries(NOT_AN_OBJECT)
    .filter(([name]) => !["dynamic", "object", "map"].includes(childOf(config, name).type.kind))
    .map(([name, summary]) => ({ ...error(summary, `The "${name}" argument must be an object.`), path: [name] }));
  const backend = childOf(config, "backend");
  if (diagnostics.length > 0 || backend.kind !== "string" || childOf(config, "config").hasUnknown) return diagnostics;
  try {
    await checkBackend?.(backend.value, objectValue(entriesOf(childOf(config, "config"))));
    return [];
  } catch (cause) {
    return diagnosticsIn(cause).map((diagnostic) => ({ path: ["backend"], ...diagnostic }));
  }
}

export function remoteStateSource(read: ReadRemoteState): Provider["readData"] {
  return async ({ address, config: marked }) => {
    const config = unmarkDeep(marked);
    const backend = childOf(config, "backend");
    const workspace = childOf(config, "workspace");
    try {
      const outputs = await read({
        address,
        backend: backend.kind === "string" ? backend.value : "",
        config: objectValue(entriesOf(childOf(config, "config"))),
        workspace: workspace.kind === "string" ? workspace.value : "default",
      });
      if (!outputs) {
        const missing = error("Unable to find remote state", "That backend holds no state for that workspace.");
        return { value: nullValue(), diagnostics: [{ ...missing, path: ["workspace"] }] };
      }
      const merged = unmarkDeep(objectValue([...entriesOf(childOf(config, "defaults")), ...outputs]));
      return { value: withAttributes(config, { outputs: merged }), diagnostics: [] };
    } catch (cause) {
      return { value: nullValue(), diagnostics: diagnosticsIn(cause) };
    }
  };
}

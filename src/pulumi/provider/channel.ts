import type { Method } from "../../providers/rpc/protobuf.ts";
import type { Bag } from "../properties/properties.ts";

/** The way to a plugin. */
export interface PluginChannel {
  readonly name: string;
  /** `envVarMappings` gives, for each variable of Tufa's, the name under which the plugin is to find it. */
  start(envVarMappings: Bag): Promise<void>;
  /** Rejects with a StatusError if the plugin objects, and with a TufaError if it is broken. */
  call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response>;
  close(): Promise<void>;
}

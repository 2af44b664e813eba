import type { Method } from "../../providers/rpc/protobuf.ts";

/** The way to a plugin. */
export interface PluginConnection {
  readonly name: string;
  /** Rejects with a StatusError if the plugin objects, and with a TufaError if it is broken. */
  call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response>;
  close(): Promise<void>;
}

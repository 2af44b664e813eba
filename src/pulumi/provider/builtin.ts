import { randomUUID } from "node:crypto";
import { StatusError, UNIMPLEMENTED } from "../../providers/rpc/client.ts";
import type { Method } from "../../providers/rpc/protobuf.ts";
import type { PluginChannel } from "./channel.ts";
import * as rpc from "./messages.ts";
import { BUILTIN_PLUGIN } from "./request.ts";

export const STASH_TYPE = "pulumi:index:Stash";

/** Serves the objects that exist only in state: a Stash, and what is remembered of a component. */
export class BuiltinPlugin implements PluginChannel {
  readonly name = BUILTIN_PLUGIN;
  private readonly handlers = new Map<string, (request: Uint8Array) => Uint8Array>();

  constructor() {
    this.handle(rpc.CONFIGURE, () => ({ acceptSecrets: true, acceptResources: true, supportsPreview: true }));
    this.handle(rpc.CREATE, ({ type, news: { input = null } = {}, preview }) => ({
      id: preview ? "" : randomUUID(),
      outputs: type === STASH_TYPE ? { input, output: input } : undefined,
    }));
    this.handle(rpc.UPDATE, ({ type, olds = {}, news: { input = null } = {} }) => ({
      outputs: type === STASH_TYPE ? { ...olds, input } : undefined,
    }));
    this.handle(rpc.DELETE, () => ({}));
  }

  async call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    const handler = this.handlers.get(method.path);
    if (!handler) throw new StatusError(UNIMPLEMENTED, "Its objects exist only in state.", new Uint8Array());
    return method.response.decode(handler(method.request.encode(request)));
  }

  async start(): Promise<void> {}
  async close(): Promise<void> {}

  private handle<Request, Response>(method: Method<Request, Response>, answer: (request: Request) => Response): void {
    this.handlers.set(method.path, (request) => method.response.encode(answer(method.request.decode(request))));
  }
}

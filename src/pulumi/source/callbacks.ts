import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { type GrpcClient, StatusError } from "../../providers/rpc/client.ts";
import { cached } from "../../support/memoize.ts";
import { loopbackClient } from "../provider/loopback.ts";
import type { Transcript } from "../provider/transcript.ts";
import { type Callback, type CallbackKind, INVOKE_CALLBACK } from "./messages.ts";

/** Calls the functions that a program or a component has handed over: its transforms and hooks. */
export class Callbacks {
  private readonly clients = new Map<string, GrpcClient>();

  constructor(private readonly transcript: Transcript) {}

  /** `subject` begins a sentence, for when the function throws. */
  async call<Request, Response>(
    kind: CallbackKind<Request, Response>,
    { target = "", token }: Callback,
    request: Request,
    subject: string,
  ): Promise<Response> {
    try {
      const call = INVOKE_CALLBACK.request.encode({ token, request: kind.request.encode(request) });
      const answer = await this.client(target).call(INVOKE_CALLBACK.path, call);
      return kind.response.decode(INVOKE_CALLBACK.response.decode(answer).response ?? new Uint8Array());
    } catch (cause) {
      return this.blame(subject, cause instanceof StatusError ? cause.text : messageOf(cause));
    }
  }

  blame(subject: string, reason: string): never {
    return fail("Error in the Pulumi program", this.transcript.censor(`${subject} failed: ${reason}`));
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients.values()].map((client) => client.close()));
  }

  /** Callbacks carry secrets, so whatever host the target names, they stay on this machine. */
  private client(target: string): GrpcClient {
    const port = Number(target.slice(target.lastIndexOf(":") + 1));
    return cached(this.clients, target, () => loopbackClient(port));
  }
}

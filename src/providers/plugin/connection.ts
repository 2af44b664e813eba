import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, type OnReadOpts, type Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { error, messageOf, TufaError } from "../../diagnostics/diagnostic.ts";
import { DisconnectedError, GrpcClient, StatusError, UNIMPLEMENTED } from "../rpc/client.ts";
import type { Method } from "../rpc/protobuf.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Launched } from "./launch.ts";
import {
  type Protocol,
  type ProviderService,
  providerService,
  SHUTDOWN_PATH,
  STDIO_PATH,
  stdioData,
} from "./messages.ts";

const NOTHING = new Uint8Array();
const CONNECT_MS = 30_000;
const CRASH_REPORT_MS = 1000;
const SHUTDOWN_MS = 2000;

/** Calls to one provider server. Whatever goes wrong becomes a TufaError that names the provider. */
export class PluginConnection {
  readonly service: ProviderService;
  private closing: Promise<void> | undefined;

  static async open(source: string, endpoint: Endpoint, launched?: Launched): Promise<PluginConnection> {
    let client: GrpcClient | undefined;
    try {
      client = new GrpcClient((onread) => dial(endpoint, launched, onread));
      await once(client.socket.ref(), endpoint.certificate ? "secureConnect" : "connect", {
        signal: AbortSignal.timeout(CONNECT_MS),
      });
      return new PluginConnection(source, endpoint.protocol, client, launched);
    } catch (cause) {
      client?.socket.destroy();
      await launched?.child.ending(100);
      await launched?.child.close(0);
      const remedy = launched?.output.describeTail() ?? " Start it again, or take it out of TF_REATTACH_PROVIDERS.";
      const detail = `The provider ${source} does not accept a connection: ${messageOf(cause)}.${remedy}`;
      throw new TufaError([error("Cannot connect to a provider", detail)]);
    }
  }

  private constructor(
    readonly source: string,
    readonly protocol: Protocol,
    private readonly client: GrpcClient,
    /** Absent when somebody else started the server. */
    readonly launched: Launched | undefined,
  ) {
    this.service = providerService(protocol);
    client.socket.unref();
    if (launched) this.drainStdio(launched.output.sink());
  }

  async call<Request, Response>(method: Method<Request, Response>, request: Request): Promise<Response> {
    const encoded = method.request.encode(request);
    try {
      return method.response.decode(await this.client.call(method.path, encoded));
    } catch (cause) {
      throw await this.explain(cause, method.path);
    }
  }

  /** Makes a call whose answer is a stream, and gives all its messages. `onEach` hears of each as it comes. */
  async stream<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    onEach?: (response: Response) => void,
  ): Promise<Response[]> {
    const responses: Response[] = [];
    let unreadable: unknown;
    const receive = (encoded: Buffer): void => {
      try {
        const response = method.response.decode(encoded);
        responses.push(response);
        onEach?.(response);
      } catch (cause) {
        unreadable ??= cause;
      }
    };
    await this.client.call(method.path, method.request.encode(request), receive).catch(async (cause) => {
      throw await this.explain(cause, method.path);
    });
    if (unreadable) throw this.malformed(unreadable);
    return responses;
  }

  /** Makes a call without arguments and leaves its answer encoded. An optional one that is not served answers nothing. */
  async fetch(path: string, { optional = false } = {}): Promise<Uint8Array> {
    try {
      return await this.client.call(path, NOTHING);
    } catch (cause) {
      if (optional && cause instanceof StatusError && cause.code === UNIMPLEMENTED) return NOTHING;
      throw await this.explain(cause, path);
    }
  }

  /** Decodes part of an answer, and blames the provider if that fails. */
  interpret<T>(decode: () => T): T {
    try {
      return decode();
    } catch (cause) {
      throw this.malformed(cause);
    }
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private async shutDown(): Promise<void> {
    const child = this.launched?.child;
    if (child) {
      // A server that obeys drops the connection rather than answer; one that lacks the call need not be waited for.
      this.client.call(SHUTDOWN_PATH, NOTHING).catch(async (cause) => {
        if (cause instanceof StatusError) await child.close(0);
      });
      await child.close(SHUTDOWN_MS);
    }
    await this.client.close();
    // Node releases closed handles at the end of the turn.
    await setImmediate();
  }

  /** What a provider prints after its handshake arrives here, and it stalls unless that is read. */
  private drainStdio(sink: (chunk: Uint8Array) => void): void {
    this.client.subscribe(STDIO_PATH, (encoded) => {
      try {
        sink(stdioData.decode(encoded).data ?? NOTHING);
      } catch {
        sink(encoded);
      }
    });
  }

  private async explain(cause: unknown, path: string): Promise<TufaError> {
    const call = path.slice(path.lastIndexOf("/") + 1);
    if (cause instanceof StatusError) return this.failure("Provider call failed", `refused ${call}: ${cause.message}.`);
    if (!(cause instanceof DisconnectedError)) return this.malformed(cause);
    if (this.closing) return this.failure("Provider call cancelled", `was shut down before it answered ${call}.`);
    const ending = await this.launched?.child.ending(CRASH_REPORT_MS);
    if (ending) return this.failure("Provider crashed", `${ending} before it answered ${call}.`);
    return this.failure("Provider did not respond", `did not answer ${call}: ${cause.message}.`);
  }

  private malformed(cause: unknown): TufaError {
    const statement = `gave an answer that cannot be read: ${messageOf(cause)}. This is a bug in the provider.`;
    return this.failure("Provider gave a malformed answer", statement);
  }

  private failure(summary: string, statement: string): TufaError {
    const tail = this.launched?.output.describeTail() ?? "";
    return new TufaError([error(summary, `The provider ${this.source} ${statement}${tail}`)]);
  }
}

function dial({ address, certificate }: Endpoint, launched: Launched | undefined, onread: OnReadOpts): Socket {
  const options = { ...address, onread };
  if (!certificate) return connect({ ...options, noDelay: true });
  const ca = new X509Certificate(certificate).toString();
  // The certificate is the only one trusted and came from the process itself, so its names add nothing.
  return process.getBuiltinModule("node:tls").connect({
    ...options,
    ...launched?.client,
    ca,
    ALPNProtocols: ["h2"],
    checkServerIdentity: () => undefined,
  });
}

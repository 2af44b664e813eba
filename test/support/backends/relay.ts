import { readFileSync } from "node:fs";
import net from "node:net";
import tls from "node:tls";
import { listen } from "../ssh.ts";
import type { Identity } from "./servers.ts";

/** What a client sent before the server answered. */
export interface Exchange {
  /** For HTTP: the method, the path and the headers that name an action. */
  readonly call?: string;
  /** Tells apart requests for one call that are sent side by side. */
  readonly contentLength?: string;
  readonly userAgent?: string;
  readonly startedAt: number;
  bytes: number;
}

/** The server's certificate, with which the relay can read TLS. `isProxy`: clients ask for a tunnel first. */
export type Interception = Identity & { readonly isProxy?: boolean };

export const RETRY_AFTER_MS = 1000;
const refusal = (status: string) => `HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-length: 0\r\n`;
const THROTTLED = `${refusal("429 Too Many Requests")}retry-after: ${RETRY_AFTER_MS / 1000}\r\n\r\n`;
const BAD_GATEWAY = `${refusal("502 Bad Gateway")}\r\n`;

function exchangeOf(data: Buffer): Exchange {
  const head = data.toString("latin1", 0, 4096).split("\r\n\r\n")[0];
  const line = /^[A-Z]+ \S+(?= HTTP\/1\.1\r\n)/.exec(head)?.[0];
  const action = /^x-(amz-target|tc-action|ms-lease-action): .*/im.exec(head)?.[0] ?? "";
  const userAgent = /^user-agent: (.*)/im.exec(head)?.[1];
  const contentLength = /^content-length: (.*)/im.exec(head)?.[1];
  return { call: line && `${line} ${action}`, contentLength, userAgent, startedAt: performance.now(), bytes: 0 };
}

function decrypted(client: net.Socket, { key, certificate }: Identity): tls.TLSSocket {
  return new tls.TLSSocket(client, { isServer: true, key: readFileSync(key), cert: readFileSync(certificate) });
}

/** Passes connections on to a loopback port. Cutting it is, to a client, the server going away. */
export class Relay {
  port = 0;
  readonly exchanges: Exchange[] = [];
  /** Whether to answer an HTTP request with a 429, and keep it from the server. */
  throttles: (exchange: Exchange) => boolean = () => false;
  /** Once the server has acted: what the client gets in place of the answer. Without HTTP the connection closes. */
  spoils: (exchange: Exchange) => "closed" | "502" | undefined = () => undefined;
  private readonly sockets = new Set<net.Socket>();
  private readonly server = net.createServer({ noDelay: true }, (client) => this.accept(client));

  static async to(port: number, interception?: Interception): Promise<Relay> {
    const relay = new Relay(port, interception);
    await relay.mend();
    return relay;
  }

  private constructor(
    private readonly target: number,
    private readonly interception?: Interception,
  ) {}

  private accept(client: net.Socket): void {
    const address = { port: this.target, host: "127.0.0.1", noDelay: true };
    const { interception } = this;
    if (interception?.isProxy) {
      // A stand-in answers a plain request as it would the same one in a tunnel.
      client.on("error", () => undefined);
      client.once("data", (data) => {
        const isTunnel = data.toString().startsWith("CONNECT ");
        if (isTunnel) client.write("HTTP/1.1 200 OK\r\n\r\n");
        this.pass(isTunnel ? decrypted(client, interception) : client, net.connect(address));
        if (!isTunnel) client.emit("data", data);
      });
    } else if (interception) {
      const ca = readFileSync(interception.certificate);
      this.pass(decrypted(client, interception), tls.connect({ ...address, ca }));
    } else this.pass(client, net.connect(address));
  }

  private pass(client: net.Socket, server: net.Socket): void {
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      this.sockets.add(from);
      from.on("error", () => to.destroy()).on("end", () => to.end());
      from.on("close", () => this.sockets.delete(from));
    }
    let unanswered: Exchange | undefined;
    client.on("data", (data) => {
      if (!unanswered) {
        unanswered = exchangeOf(data);
        this.exchanges.push(unanswered);
        if (unanswered.call && this.throttles(unanswered)) client.end(THROTTLED);
      }
      if (client.writableEnded) return;
      unanswered.bytes += data.length;
      server.write(data);
    });
    server.on("data", (data) => {
      const fault = unanswered && this.spoils(unanswered);
      if (fault === "502" && unanswered.call) client.end(BAD_GATEWAY);
      else if (fault) client.destroy();
      else client.write(data);
      if (fault) server.destroy();
      unanswered = undefined;
    });
  }

  async cut(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.sockets) socket.destroy();
    await closed;
  }

  async mend(): Promise<void> {
    this.port = await listen(this.server, this.port);
  }
}

import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import type net from "node:net";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { listen } from "../../ssh.ts";
import type { Identity, Server } from "../servers.ts";

export interface Request {
  readonly method: string;
  readonly url: URL;
  readonly headers: http.IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Answer {
  /** 200 unless given. */
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly body?: string | Buffer;
  readonly json?: unknown;
  readonly trailers?: Record<string, string>;
}

export type Service = (request: Request) => Answer;

/**
 * "closed" ends the connection before the service sees the request, and "unanswered" after it has acted.
 * An answer is given in the service's place.
 */
export type Fault = "closed" | "unanswered" | Answer;

export interface StandIn extends Server, Identity {
  /** What sends a client's requests here. Give another port to have them pass through it. */
  env(port?: number): NodeJS.ProcessEnv;
  /** Is asked about each request. */
  fault?: (request: Request) => Fault | undefined;
}

async function certificateFor(dir: string, hosts: string[]): Promise<Identity> {
  const [key, cert] = [path.join(dir, "key.pem"), path.join(dir, "certificate.pem")];
  const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test".split(" ");
  const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(",")}`;
  await promisify(execFile)("openssl", [...request, "-addext", names, "-keyout", key, "-out", cert]);
  return { key, certificate: cert };
}

/**
 * Services under their real host names, on loopback. It poses as a proxy, but answers everything itself and dials
 * nothing, so that clients with fixed addresses can be tested. A host that is not listed is refused.
 */
export async function startStandIn(services: Record<string, Service>): Promise<StandIn> {
  const dir = mkdtempSync(path.join(os.tmpdir(), "tufa-server-"));
  const identity = await certificateFor(dir, Object.keys(services));
  const [key, cert] = [readFileSync(identity.key), readFileSync(identity.certificate)];
  const sockets = new Set<net.Socket>();

  async function handle(incoming, response) {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method, headers } = incoming;
    const request = {
      method,
      headers,
      body,
      url: new URL(incoming.url, `https://${headers.host ?? headers[":authority"]}`),
    };
    const fault = standIn.fault?.(request);
    if (fault === "closed") return incoming.socket.destroy();
    const service = services[request.url.hostname] ?? (() => ({ status: 403 }));
    const answer: Answer = typeof fault === "object" ? fault : service(request);
    if (fault === "unanswered") return incoming.socket.destroy();
    const content = answer.json === undefined ? (answer.body ?? "") : JSON.stringify(answer.json);
    const type = answer.json === undefined ? {} : { "content-type": "application/json" };
    const length = answer.trailers || answer.status === 204 ? {} : { "content-length": Buffer.byteLength(content) };
    response.writeHead(answer.status ?? 200, { ...type, ...length, ...answer.headers });
    if (answer.trailers) response.addTrailers(answer.trailers);
    response.end(content);
  }

  // Only gRPC gets HTTP/2.
  const ALPNCallback = ({ protocols }) => (protocols.includes("http/1.1") ? "http/1.1" : protocols[0]);
  const secure = http2.createSecureServer({ key, cert, allowHTTP1: true, ALPNCallback }, handle);
  const proxy = http.createServer(handle).on("connect", ({ url = "" }, socket) => {
    if (!services[url.replace(/:\d+$/, "")]) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  proxy.on("connection", (socket) => {
    sockets.add(socket.on("error", () => undefined).on("close", () => sockets.delete(socket)));
  });

  const ownPort = await listen(proxy);
  const standIn: StandIn = {
    ...identity,
    port: ownPort,
    env: (port = ownPort) => ({
      HTTPS_PROXY: `http://127.0.0.1:${port}`,
      HTTP_PROXY: `http://127.0.0.1:${port}`,
      GCE_METADATA_HOST: `127.0.0.1:${port}`,
      SSL_CERT_FILE: identity.certificate,
    }),
    async stop() {
      for (const socket of sockets) socket.destroy();
      proxy.close();
      rmSync(dir, { recursive: true });
    },
  };
  return standIn;
}

/** Fails every request of Tufa in each of these ways, one after another, before it lets it through. */
export function failingEachRequest(...faults: Fault[]): StandIn["fault"] {
  const counts = new Map<string, number>();
  return ({ method, url, headers }) => {
    if (!headers["user-agent"]?.startsWith("Tufa/")) return { status: 400, body: "Who is asking?" };
    const name = `${method} ${url.host}${url.pathname} ${headers["x-tc-action"]}`;
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    return faults[count];
  };
}

export const THROTTLED: Answer = { status: 429, headers: { "retry-after": "0" } };

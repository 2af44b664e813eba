import { createHash } from "node:crypto";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import type { Environment } from "../providers/environment.ts";
import { isOutageStatus, Outage } from "./outage.ts";

export interface Tls {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly rejectUnauthorized?: boolean;
}

export interface HttpRequest {
  readonly method: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers: Dispatcher.ResponseData["headers"];
  readonly body: Buffer;
}

const SILENCE_LIMIT_MS = 60_000;
const MAX_REDIRECTS = 10;
const MAX_QUOTED = 200;

/** The proxy for a URL, by the usual variables. Loopback never has one. */
function proxyFor(url: URL, env: Environment): string | undefined {
  const variable = (name: string): string | undefined => env[name.toUpperCase()] || env[name];
  const exempts = (entry: string): boolean => {
    const domain = entry.replace(/^\*?\./, "");
    return entry === "*" || [url.hostname, url.host].some((host) => host === domain || host.endsWith(`.${domain}`));
  };
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname)) return undefined;
  if (
    variable("no_proxy")
      ?.toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean)
      .some(exempts)
  )
    return undefined;
  const proxy = variable(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  return proxy && withScheme(proxy, "http");
}

export function withScheme(address: string, scheme: string): string {
  return address.includes("://") ? address : `${scheme}://${address}`;
}

export function basicAuthorization(credentials: string): string {
  return `Basic ${Buffer.from(credentials).toString("base64")}`;
}

export function md5(data: string | Uint8Array, encoding: "hex" | "base64"): string {
  return createHash("md5").update(data).digest(encoding);
}

/** The error for a status that the caller has no use for. */
export function unexpected({ status, body }: HttpAnswer): Error {
  const quoted = body
    .toString("utf8", 0, MAX_QUOTED)
    .replace(/[\s\p{C}]+/gu, " ")
    .trim();
  const meaning = status === 401 || status === 403 ? ", refusing the credentials or the request" : "";
  const message = `the server answered with status ${status}${meaning}${quoted && `: ${quoted}`}`;
  return isOutageStatus(status) ? new Outage(message) : new Error(message);
}

/** Keeps connections open between requests. */
export class HttpClient {
  readonly #env: Environment;
  readonly #tls: Tls;
  readonly #dispatchers = new Map<string | undefined, Dispatcher>();

  constructor(env: Environment, tls: Tls = {}) {
    this.#env = env;
    this.#tls = tls;
  }

  async send(url: URL, { method, headers, body }: HttpRequest): Promise<HttpAnswer> {
    const response = await request(url, {
      // undici sends any method, such as LOCK, although its types list only the common ones.
      method: method as Dispatcher.HttpMethod,
      headers,
      body,
      dispatcher: this.#dispatcherFor(url),
      headersTimeout: SILENCE_LIMIT_MS,
      bodyTimeout: SILENCE_LIMIT_MS,
      // A redirected write can turn into a read that succeeds.
      maxRedirections: method === "GET" ? MAX_REDIRECTS : 0,
    });
    const { statusCode: status } = response;
    return { status, headers: response.headers, body: Buffer.from(await response.body.arrayBuffer()) };
  }

  #dispatcherFor(url: URL): Dispatcher {
    const uri = proxyFor(url, this.#env);
    const dispatcher =
      this.#dispatchers.get(uri) ??
      (uri ? new ProxyAgent({ uri, requestTls: this.#tls }) : new Agent({ connect: this.#tls }));
    this.#dispatchers.set(uri, dispatcher);
    return dispatcher;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }
}

import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Dispatcher } from "undici";
import { TUFA_VERSION } from "../addresses/release.ts";
import type { Environment } from "../support/environment.ts";
import type { Connections, Tls } from "./connections.ts";
import { HttpError } from "./outage.ts";
import { describeUrl } from "./redact.ts";

export interface HttpRequest {
  readonly method: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
  /** How long the server may stay silent, if not the usual. */
  readonly silenceMs?: number;
  readonly signal?: AbortSignal;
  /** Reads follow any redirect, and writes those that keep the method. Only `accept` goes on to another origin. */
  readonly followsRedirects?: boolean;
}

export interface HttpAnswer<Body = Buffer> {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Dispatcher.ResponseData["headers"];
  readonly body: Body;
}

export type StreamedAnswer = HttpAnswer<Dispatcher.ResponseData["body"]>;

const SILENCE_LIMIT_MS = 60_000;
const MAX_QUOTED = 200;
const MAX_REDIRECTS = 10;

export function withScheme(address: string, scheme: string): string {
  return address.includes("://") ? address : `${scheme}://${address}`;
}

export function md5(data: string | Uint8Array, encoding: "hex" | "base64"): string {
  return createHash("md5").update(data).digest(encoding);
}

export function headerOf({ headers }: HttpAnswer<unknown>, name: string): string | undefined {
  return [headers[name]].flat()[0];
}

export function retryAfterMs(answer: HttpAnswer<unknown>): number {
  const value = headerOf(answer, "retry-after") ?? "";
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0;
}

/** An address that a server gave, which may be relative to its answer. */
export function resolveUrl(reference: string | undefined, base: URL): URL {
  if (reference && URL.canParse(reference, base.href)) return new URL(reference, base);
  throw new Error(`the answer from ${describeUrl(base)} lacks a valid URL`);
}

/** The error for a status that the caller has no use for. */
export function unexpected(answer: HttpAnswer): HttpError {
  const { status, body } = answer;
  const quoted = body
    .toString("utf8", 0, MAX_QUOTED)
    .replace(/[\s\p{C}]+/gu, " ")
    .trim();
  const meaning = status === 401 || status === 403 ? ", refusing the credentials or the request" : "";
  const message = `the server answered with status ${status}${meaning}${quoted && `: ${quoted}`}`;
  return new HttpError(message, status, retryAfterMs(answer));
}

/** Sends each request once, and gives back any status. `retrying` repeats what may be repeated. */
export class HttpClient {
  private connections?: Promise<Connections>;

  constructor(
    private readonly env: Environment,
    private readonly tls?: Tls,
  ) {}

  async send(url: URL, request: HttpRequest): Promise<HttpAnswer> {
    const answer = await this.stream(url, request);
    return { ...answer, body: await buffer(answer.body) };
  }

  /** The caller must read the body, or dump it. */
  async stream(url: URL, request: HttpRequest, redirects = 0): Promise<StreamedAnswer> {
    const answer = await this.exchange(url, request);
    const followed = request.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
    if (!request.followsRedirects || !followed.includes(answer.status)) return answer;
    await answer.body.dump();
    if (redirects === MAX_REDIRECTS) throw new Error(`${describeUrl(url)} redirects more than ${MAX_REDIRECTS} times`);
    const next = resolveUrl(headerOf(answer, "location"), url);
    if (url.protocol === "https:" && next.protocol !== "https:") {
      throw new Error(`${describeUrl(url)} redirects to ${describeUrl(next)}, which is not encrypted`);
    }
    const headers = next.origin === url.origin ? request.headers : { accept: request.headers?.accept };
    return this.stream(next, { ...request, headers }, redirects + 1);
  }

  async close(): Promise<void> {
    await (await this.connections)?.close();
  }

  private async exchange(url: URL, request: HttpRequest): Promise<StreamedAnswer> {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`${describeUrl(url)} is not an http or https URL`);
    this.connections ??= import("./connections.ts").then(({ Connections }) => new Connections(this.env, this.tls));
    const { silenceMs = SILENCE_LIMIT_MS } = request;
    const userAgent = [`Tufa/${TUFA_VERSION}`, this.env.TF_APPEND_USER_AGENT?.trim()].filter(Boolean).join(" ");
    const { statusCode, headers, body } = await (await this.connections).to(url).request({
      // undici sends any method, such as LOCK, although its types list only the common ones.
      method: request.method as Dispatcher.HttpMethod,
      origin: url.origin,
      path: url.pathname + url.search,
      headers: { "user-agent": userAgent, ...request.headers },
      body: request.body,
      headersTimeout: silenceMs,
      bodyTimeout: silenceMs,
      signal: request.signal,
    });
    return { url, status: statusCode, headers, body };
  }
}

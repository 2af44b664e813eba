import { createHash } from "node:crypto";
import { pipeline, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { codeOf } from "../diagnostics/causes.ts";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../support/environment.ts";
import type { ConnectionOptions, Connections } from "./connections.ts";
import { HttpError, isOutageStatus, Outage } from "./outage.ts";
import { describeUrl } from "./redact.ts";
import { userAgentOf } from "./user-agent.ts";

export interface NetworkSurroundings {
  readonly env: Environment;
  /** Is given a line for each request, which holds no secret. */
  readonly onRequest?: (line: string) => void;
}

export interface HttpRequest {
  readonly method: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
  /** Sent in place of the URL's path and query, which lose any `.` and `..` between their slashes. */
  readonly rawPath?: string;
  /** Where the request's credentials came from, for the log: "TF_HTTP_USERNAME", "the profile staging". */
  readonly credentialSource?: string;
  /** The path is itself a permission, here and after redirects, so the log has only the host. */
  readonly hasSecretPath?: boolean;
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

export type StreamedAnswer = HttpAnswer<Readable>;

/** How long a server may neither take nor send a byte. */
export const SILENCE_LIMIT_MS = 20_000;
/** A large body goes in parts, each of which shows that the server is still there. */
const UPLOAD_PART_BYTES = 256 * 1024;
const MAX_QUOTED = 200;
const MAX_REDIRECTS = 10;

/** For a client that judges statuses itself, such as an SDK, and would not keep the server's Retry-After. */
export function unlessOutage(answer: HttpAnswer): HttpAnswer {
  if (isOutageStatus(answer.status)) throw unexpected(answer);
  return answer;
}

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
    private readonly surroundings: NetworkSurroundings,
    private readonly options?: ConnectionOptions,
  ) {}

  async send(url: URL, request: HttpRequest): Promise<HttpAnswer> {
    const answer = decoded(await this.stream(url, request));
    return { ...answer, body: await buffer(answer.body) };
  }

  /** The caller must read the body, or discard it. */
  async stream(url: URL, request: HttpRequest, redirects = 0): Promise<StreamedAnswer> {
    const answer = await this.exchange(url, request);
    const followed = request.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
    if (!request.followsRedirects || !followed.includes(answer.status)) return answer;
    discard(answer);
    if (redirects === MAX_REDIRECTS) throw new Error(`${describeUrl(url)} redirects more than ${MAX_REDIRECTS} times`);
    const next = resolveUrl(headerOf(answer, "location"), url);
    if (url.protocol === "https:" && next.protocol !== "https:") {
      throw new Error(`${describeUrl(url)} redirects to ${describeUrl(next)}, which is not encrypted`);
    }
    const elsewhere = { headers: { accept: request.headers?.accept }, credentialSource: undefined };
    return this.stream(next, { ...request, ...(next.origin !== url.origin && elsewhere) }, redirects + 1);
  }

  async close(): Promise<void> {
    await (await this.connections)?.close();
  }

  private async exchange(url: URL, request: HttpRequest): Promise<StreamedAnswer> {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`${describeUrl(url)} is not an http or https URL`);
    const { env, onRequest } = this.surroundings;
    this.connections ??= import("./connections.ts").then(({ Connections }) => new Connections(env, this.options));
    const dispatcher = (await this.connections).to(url);
    const { method, credentialSource, silenceMs = SILENCE_LIMIT_MS } = request;
    const start = Date.now();
    const log = (outcome: string): void => {
      const credentials = credentialSource ? `credentials from ${credentialSource}` : "no credentials";
      const place = request.hasSecretPath ? url.origin : describeUrl(url);
      onRequest?.(`${method} ${place}: ${outcome} after ${Date.now() - start}ms, with ${credentials}`);
    };
    try {
      const { statusCode, headers, body } = await dispatcher.request({
        // undici sends any method, such as LOCK, although its types list only the common ones.
        method: method as Dispatcher.HttpMethod,
        origin: url.origin,
        path: request.rawPath ?? url.pathname + url.search,
        ...contentOf(request, env),
        headersTimeout: silenceMs,
        bodyTimeout: silenceMs,
        signal: request.signal,
      });
      log(`status ${statusCode}`);
      return { url, status: statusCode, headers, body };
    } catch (cause) {
      const isSilent = codeOf(cause) === "UND_ERR_HEADERS_TIMEOUT";
      const failure = isSilent ? new Outage(`the server gave no answer for ${silenceMs / 1000} seconds`) : cause;
      log(messageOf(failure) || codeOf(failure));
      throw failure;
    }
  }
}

function contentOf(
  { headers, body }: HttpRequest,
  env: Environment,
): Pick<Dispatcher.RequestOptions, "headers" | "body"> {
  const given = Object.fromEntries(Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
  const named = { ...given, "user-agent": userAgentOf(env, given["user-agent"]) };
  if (typeof body !== "object" || body.length <= UPLOAD_PART_BYTES) return { headers: named, body };
  return { headers: { ...named, "content-length": String(body.length) }, body: Readable.from(partsOf(body)) };
}

function* partsOf(body: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < body.length; start += UPLOAD_PART_BYTES) {
    yield body.subarray(start, start + UPLOAD_PART_BYTES);
  }
}

/** Undoes `Content-Encoding: gzip`, which static storage sends whether or not it was asked for. */
export function decoded(answer: StreamedAnswer): StreamedAnswer {
  const isCompressed = /^(x-)?gzip$/i.test(headerOf(answer, "content-encoding") ?? "");
  if (!isCompressed || answer.status === 204 || headerOf(answer, "content-length") === "0") return answer;
  const { "content-encoding": _encoding, "content-length": _length, ...headers } = answer.headers;
  // Whoever reads the result gets any failure.
  return { ...answer, headers, body: pipeline(answer.body, createGunzip(), () => undefined) };
}

export function discard({ body }: StreamedAnswer): void {
  body.on("error", () => undefined).destroy();
}

/** For a metadata service, which answers only its own machine: no proxy comes between. */
export function sendDirectly(url: URL, request: HttpRequest, around?: NetworkSurroundings): Promise<HttpAnswer> {
  const client = new HttpClient({ env: { ...around?.env, NO_PROXY: "*" }, onRequest: around?.onRequest });
  return client.send(url, request).finally(() => client.close());
}

import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { STATUS_CODES } from "node:http";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { COMPATIBLE_VERSION, TUFA_VERSION } from "../addresses/release.ts";
import { codeOf, trustAdvice } from "../diagnostics/causes.ts";
import { messageOf } from "../diagnostics/diagnostic.ts";
import { authorizationIn } from "../net/authorization.ts";
import type { Connections } from "../net/connections.ts";
import { isOutageStatus } from "../net/outage.ts";
import { describeUrl } from "../net/redact.ts";
import type { Environment } from "../support/environment.ts";
import { MAX_PACKAGE_BYTES } from "./archive.ts";
import type { CliConfig } from "./cli-config/cli-config.ts";
import type { InstallEvent } from "./events.ts";
import { tryParseJson } from "./untrusted-json.ts";

const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;
const MAX_REDIRECTS = 10;
const MAX_BACKOFF_MS = 30_000;
const STALLED_DOWNLOAD_MS = 60_000;
/** Network failures that may not happen a second time. */
const TRANSIENT = /^(?:ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|E\w+UNREACH|UND_ERR_(?:SOCKET|\w+_TIMEOUT|RES_CONTENT_LENGTH))/;

export interface Request {
  readonly url: URL;
  /** The Authorization header. It is sent to the URL's own origin only, wherever redirects lead. */
  readonly authorization?: string;
  readonly accept?: string;
}

export interface Download extends Request {
  /** What progress events call it. */
  readonly name: string;
  readonly retries?: number;
}

export interface Document {
  /** After redirects. */
  readonly url: URL;
  readonly body: Buffer;
  header(name: string): string | undefined;
}

type Response = Dispatcher.ResponseData & { readonly url: URL };

export class StatusError extends Error {
  constructor(
    url: URL,
    readonly status: number,
    readonly retryAfterMs = 0,
  ) {
    super(`${describeUrl(url)} answered ${status} ${STATUS_CODES[status] ?? ""}`);
  }
}

/** For `catch`: turns a 404 into undefined. */
export function unlessNotFound(cause: unknown): undefined {
  if (cause instanceof StatusError && cause.status === 404) return undefined;
  throw cause;
}

export function jsonOf(document: Document): unknown {
  const json = tryParseJson(document.body.toString());
  if (json === undefined) throw new Error(`${describeUrl(document.url)} answered with something other than JSON`);
  return json;
}

/** An address that a server gave, which may be relative to its answer. */
export function resolveUrl(reference: string | undefined, base: URL): URL {
  if (reference && URL.canParse(reference, base.href)) return new URL(reference, base);
  throw new Error(`the answer from ${describeUrl(base)} lacks a valid URL`);
}

/** GET requests with redirects, retries and size limits. Any status but 2xx is thrown as a StatusError. */
export class HttpClient {
  private connections?: Promise<Connections>;

  constructor(
    private readonly env: Environment,
    private readonly cli: CliConfig,
    private readonly signal: AbortSignal,
    private readonly emit: (event: InstallEvent) => void,
  ) {}

  get(request: Request): Promise<Document> {
    return this.withRetries(request.url, this.cli.registryRetries, async () => {
      const response = await this.follow(request, this.cli.registryTimeoutMs);
      const chunks: Buffer[] = [];
      for await (const chunk of limitedBody(response, MAX_DOCUMENT_BYTES)) chunks.push(chunk);
      return { url: response.url, body: Buffer.concat(chunks), header: (name) => headerOf(response, name) };
    });
  }

  /** Writes the body to a file, and returns its SHA-256 in hexadecimal. */
  async download(request: Download, file: string): Promise<string> {
    try {
      const retries = request.retries ?? this.cli.downloadRetries;
      return await this.withRetries(request.url, retries, () => this.downloadOnce(request, file));
    } finally {
      this.emit({ type: "download_ended", name: request.name });
    }
  }

  async close(): Promise<void> {
    await (await this.connections)?.close();
  }

  private async downloadOnce(request: Download, file: string): Promise<string> {
    const response = await this.follow(request, STALLED_DOWNLOAD_MS);
    const total = Number(headerOf(response, "content-length")) || undefined;
    const hash = createHash("sha256");
    const { emit } = this;
    async function* observed(): AsyncGenerator<Buffer> {
      let received = 0;
      for await (const chunk of limitedBody(response, MAX_PACKAGE_BYTES)) {
        hash.update(chunk);
        received += chunk.length;
        emit({ type: "download_progress", name: request.name, received, total });
        yield chunk;
      }
    }
    await pipeline(observed, createWriteStream(file));
    return hash.digest("hex");
  }

  private async follow(request: Request, timeoutMs: number): Promise<Response> {
    const { origin } = request.url;
    const fromUrl = authorizationIn(request.url);
    let { url } = request;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const authorization = url.origin === origin ? fromUrl || request.authorization : undefined;
      const response = await this.send({ url, authorization, accept: request.accept }, timeoutMs);
      const status = response.statusCode;
      if (status < 300) return response;
      await response.body.dump();
      if (![301, 302, 303, 307, 308].includes(status)) throw new StatusError(url, status, retryAfterMs(response));
      const next = resolveUrl(headerOf(response, "location"), url);
      if (url.protocol === "https:" && next.protocol !== "https:") {
        throw new Error(`${describeUrl(url)} redirects to ${describeUrl(next)}, which is not encrypted`);
      }
      url = next;
    }
    throw new Error(`${describeUrl(request.url)} redirects more than ${MAX_REDIRECTS} times`);
  }

  private async send({ url, authorization, accept }: Request, timeoutMs: number): Promise<Response> {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`${describeUrl(url)} is not an http or https URL`);
    this.connections ??= import("../net/connections.ts").then(({ Connections }) => new Connections(this.env));
    const userAgent = [`Tufa/${TUFA_VERSION}`, this.env.TF_APPEND_USER_AGENT?.trim()].filter(Boolean).join(" ");
    const response = await (await this.connections).to(url).request({
      method: "GET",
      origin: url.origin,
      path: url.pathname + url.search,
      headers: {
        "user-agent": userAgent,
        "x-terraform-version": COMPATIBLE_VERSION,
        ...(authorization && { authorization }),
        ...(accept && { accept }),
      },
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      signal: this.signal,
    });
    return { ...response, url };
  }

  private async withRetries<T>(url: URL, retries: number, work: () => Promise<T>): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await work();
      } catch (cause) {
        this.signal.throwIfAborted();
        if (attempts > retries || !isTransient(cause)) throw explain(cause, url, attempts);
        const asked = cause instanceof StatusError ? cause.retryAfterMs : 0;
        const backoff = 250 * 2 ** attempts * (0.75 + Math.random() / 2);
        await sleep(Math.min(Math.max(asked, backoff), MAX_BACKOFF_MS), undefined, { signal: this.signal });
      }
    }
  }
}

function headerOf(response: Response, name: string): string | undefined {
  return [response.headers[name]].flat()[0];
}

function retryAfterMs(response: Response): number {
  const value = headerOf(response, "retry-after") ?? "";
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0;
}

async function* limitedBody(response: Response, limit: number): AsyncGenerator<Buffer> {
  const declared = Number(headerOf(response, "content-length"));
  let received = 0;
  for await (const chunk of response.body) {
    received += chunk.length;
    if (received > limit || declared > limit) {
      throw new Error(`${describeUrl(response.url)} sends more than the limit of ${limit / 2 ** 20} MiB`);
    }
    yield chunk;
  }
}

function isTransient(cause: unknown): boolean {
  if (cause instanceof StatusError) return isOutageStatus(cause.status);
  return TRANSIENT.test(codeOf(cause));
}

function explain(cause: unknown, url: URL, attempts: number): unknown {
  const code = codeOf(cause);
  const tries = attempts > 1 ? ` (tried ${attempts} times)` : "";
  if (code === "") {
    if (cause instanceof Error) cause.message = cause.message.trim() + tries;
    return cause;
  }
  const cutOff = /^(?:ECONNRESET|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH)/.test(code);
  const reason = cutOff ? "the connection was cut off before the answer was complete" : messageOf(cause) || code;
  return new Error(`the request for ${describeUrl(url)} failed: ${reason}${trustAdvice(cause)}${tries}`);
}

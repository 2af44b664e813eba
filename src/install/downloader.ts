import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { STATUS_CODES } from "node:http";
import { pipeline } from "node:stream/promises";
import { COMPATIBLE_VERSION } from "../addresses/release.ts";
import { codeOf, trustAdvice } from "../diagnostics/causes.ts";
import { messageOf } from "../diagnostics/diagnostic.ts";
import { authorizationIn } from "../net/authorization.ts";
import {
  decoded,
  discard,
  HttpClient,
  headerOf,
  type NetworkSurroundings,
  retryAfterMs,
  type StreamedAnswer,
} from "../net/http-client.ts";
import { HttpError } from "../net/outage.ts";
import { describeUrl } from "../net/redact.ts";
import { retrying } from "../net/retry.ts";
import { tryParseJson } from "../support/untrusted-json.ts";
import { MAX_PACKAGE_BYTES } from "./archive.ts";
import type { CliConfig } from "./cli-config/cli-config.ts";
import type { InstallEvent } from "./events.ts";

const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;
const BACKOFF = { firstPauseMs: 500, longestPauseMs: 30_000 };
const STALLED_DOWNLOAD_MS = 60_000;

export interface Request {
  readonly url: URL;
  /** The Authorization header. It is sent to the URL's own origin only, wherever redirects lead. */
  readonly authorization?: string;
  /** Where it came from, for the log. */
  readonly credentialSource?: string;
  readonly accept?: string;
  /** Makes it a POST of these fields. It must be safe to repeat, and follows no redirect. */
  readonly form?: Readonly<Record<string, string>>;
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

/** An answer of 401, with the WWW-Authenticate header that says how to sign in. */
export class Challenge extends HttpError {
  constructor(
    message: string,
    /** After redirects. */
    readonly url: URL,
    readonly challenge: string,
  ) {
    super(message, 401);
  }
}

/** For `catch`: turns a 404 into undefined. */
export function unlessNotFound(cause: unknown): undefined {
  if (cause instanceof HttpError && cause.statusCode === 404) return undefined;
  throw cause;
}

export function jsonOf(document: Document): unknown {
  const json = tryParseJson(document.body.toString());
  if (json === undefined) throw new Error(`${describeUrl(document.url)} answered with something other than JSON`);
  return json;
}

/** Requests with redirects, retries and size limits. Any status but 2xx is thrown as an HttpError. */
export class Downloader {
  private readonly client: HttpClient;

  constructor(
    surroundings: NetworkSurroundings,
    private readonly cli: CliConfig,
    private readonly signal: AbortSignal,
    private readonly emit: (event: InstallEvent) => void,
  ) {
    this.client = new HttpClient(surroundings);
  }

  get(request: Request): Promise<Document> {
    return this.withRetries(request.url, this.cli.registryRetries, async () => {
      const response = decoded(await this.follow(request, this.cli.registryTimeoutMs));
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
    await this.client.close();
  }

  private async downloadOnce(request: Download, file: string): Promise<string> {
    const sent = await this.follow(request, STALLED_DOWNLOAD_MS);
    // Some servers say Content-Encoding of a file that is a gzip archive in its own right, and is checked as one.
    const response = /\.t?gz$/.test(sent.url.pathname) ? sent : decoded(sent);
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

  private async follow(request: Request, silenceMs: number): Promise<StreamedAnswer> {
    const { url, authorization, accept, form, credentialSource: source } = request;
    const headers = {
      authorization: authorizationIn(url) || authorization,
      accept,
      "content-type": form && "application/x-www-form-urlencoded",
      "x-terraform-version": COMPATIBLE_VERSION,
    };
    const credentialSource = url.username ? "the address" : authorization && (source ?? "the environment");
    const { signal } = this;
    const sent = form
      ? { method: "POST", body: String(new URLSearchParams(form)) }
      : { method: "GET", followsRedirects: true };
    const answer = await this.client.stream(url, { ...sent, headers, credentialSource, silenceMs, signal });
    const { status } = answer;
    if (status < 300) return answer;
    discard(answer);
    const message = `${describeUrl(answer.url)} answered ${status} ${STATUS_CODES[status] ?? ""}`;
    if (status === 401) throw new Challenge(message, answer.url, headerOf(answer, "www-authenticate") ?? "");
    throw new HttpError(message, status, retryAfterMs(answer));
  }

  private async withRetries<T>(url: URL, retries: number, work: () => Promise<T>): Promise<T> {
    let attempts = 0;
    try {
      return await retrying({ ...BACKOFF, retries, signal: this.signal }, (attempt) => {
        attempts = attempt;
        return work();
      });
    } catch (cause) {
      this.signal.throwIfAborted();
      throw explain(cause, url, attempts);
    }
  }
}

async function* limitedBody(response: StreamedAnswer, limit: number): AsyncGenerator<Buffer> {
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

function explain(cause: unknown, url: URL, attempts: number): unknown {
  const code = codeOf(cause);
  const tries = attempts > 1 ? ` (tried ${attempts} times)` : "";
  if (code === "") {
    if (cause instanceof Error) cause.message = cause.message.trim() + tries;
    return cause;
  }
  const cutOff = /^(?:ECONNRESET|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH)/.test(code);
  const reason = cutOff ? "the connection was cut off before the answer was complete" : messageOf(cause) || code;
  return new Error(`the request for ${describeUrl(url)} failed: ${reason}${trustAdvice(cause)}${tries}`, { cause });
}

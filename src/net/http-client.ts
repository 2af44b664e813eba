import { createHash } from "node:crypto";
import { type Dispatcher, request } from "undici";
import { Connections } from "./connections.ts";
import { isOutageStatus, Outage } from "./outage.ts";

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
const MAX_QUOTED = 200;

export function withScheme(address: string, scheme: string): string {
  return address.includes("://") ? address : `${scheme}://${address}`;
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

/** Follows no redirect: one can turn a write into a read that succeeds, or carry credentials elsewhere. */
export class HttpClient extends Connections {
  async send(url: URL, { method, headers, body }: HttpRequest): Promise<HttpAnswer> {
    const response = await request(url, {
      // undici sends any method, such as LOCK, although its types list only the common ones.
      method: method as Dispatcher.HttpMethod,
      headers,
      body,
      dispatcher: this.to(url),
      headersTimeout: SILENCE_LIMIT_MS,
      bodyTimeout: SILENCE_LIMIT_MS,
    });
    const { statusCode: status } = response;
    return { status, headers: response.headers, body: Buffer.from(await response.body.arrayBuffer()) };
  }
}

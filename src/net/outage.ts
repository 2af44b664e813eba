import { codeOf } from "../diagnostics/causes.ts";

/** The server could not be reached or could not answer, as opposed to refusing. */
export class Outage extends Error {}

/** The credentials may not do this, where there is no HTTP status to say so. */
export class Denied extends Error {}

/** An answer whose status the caller has no use for. */
export class HttpError extends Error {
  constructor(
    message: string,
    readonly statusCode: number,
    /** How long the server asked to be left alone. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

const NETWORK_CODES =
  /^(ECONN|ETIMEDOUT|EPIPE|EHOST|ENET|ENOTFOUND|EAI_AGAIN|UND_ERR_(SOCKET|\w+_TIMEOUT|RES_CONTENT_LENGTH)|REQUEST_SEND)/;

export function isOutageStatus(status: number): boolean {
  return status === 429 || (status >= 500 && status !== 501);
}

/** The status in an HttpError, or in an error of the AWS or Azure SDK. */
export function statusOf(cause: unknown): number | undefined {
  const carrier: { statusCode?: number; $metadata?: { httpStatusCode?: number } } = Object(cause);
  return carrier.statusCode ?? carrier.$metadata?.httpStatusCode;
}

/** Whether the server refused the credentials, or what they may do. */
export function isDenied(cause: unknown): boolean {
  return cause instanceof Denied || statusOf(cause) === 401 || statusOf(cause) === 403;
}

/** Undefined if the credentials may not do it. */
export function unlessDenied<T>(operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((cause) => (isDenied(cause) ? undefined : Promise.reject(cause)));
}

/** Whether the failure may pass by itself. */
export function isOutage(cause: unknown): boolean {
  if (!(cause instanceof Error)) return false;
  const direct = cause instanceof Outage || NETWORK_CODES.test(codeOf(cause)) || isOutageStatus(statusOf(cause) ?? 0);
  // undici has no code for a proxy that will not open a tunnel.
  const proxyStatus = Number(/^Proxy response \((\d+)\)/.exec(cause.message)?.[1]);
  return direct || isOutageStatus(proxyStatus) || isOutage(cause.cause);
}

/** For `catch`, where one can do without what the server refuses, but an outage is to be waited for. */
export function ignoreRefusal(cause: unknown): undefined {
  if (isOutage(cause)) throw cause;
}

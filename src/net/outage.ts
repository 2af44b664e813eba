import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../diagnostics/causes.ts";

/** The server could not be reached or could not answer, as opposed to refusing. */
export class Outage extends Error {}

const NETWORK_CODES =
  /^(ECONN|ETIMEDOUT|EPIPE|EHOST|ENET|ENOTFOUND|EAI_AGAIN|UND_ERR_(SOCKET|\w+_TIMEOUT)|REQUEST_SEND)/;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export function isOutageStatus(status: number): boolean {
  return status === 429 || (status >= 500 && status !== 501);
}

/** The HTTP status in an error of the AWS or Azure SDK. */
export function statusOf(cause: unknown): number | undefined {
  const carrier: { statusCode?: number; $metadata?: { httpStatusCode?: number } } = Object(cause);
  return carrier.statusCode ?? carrier.$metadata?.httpStatusCode;
}

export function isOutage(cause: unknown): boolean {
  if (!(cause instanceof Error)) return false;
  const direct = cause instanceof Outage || NETWORK_CODES.test(codeOf(cause)) || isOutageStatus(statusOf(cause) ?? 0);
  return direct || isOutage(cause.cause);
}

/** Repeats the action until it succeeds, is refused, or the outage has lasted `patience` milliseconds. */
export async function outlastOutage<T>(patience: number, action: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + patience;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await action();
    } catch (cause) {
      if (!isOutage(cause) || Date.now() + pause > deadline) throw cause;
      await sleep(pause);
    }
  }
}

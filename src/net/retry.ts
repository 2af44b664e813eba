import { setTimeout as sleep } from "node:timers/promises";
import { HttpError, isOutage } from "./outage.ts";

export interface RetryPolicy {
  /** How many attempts may follow the first. Any number, unless given. */
  readonly retries?: number;
  /** No attempt starts later than this after the first, unless the server has asked for the delay. */
  readonly patienceMs?: number;
  /** The pause doubles from the first to the longest. */
  readonly firstPauseMs?: number;
  readonly longestPauseMs?: number;
  readonly signal?: AbortSignal;
}

/** Rate limits commonly count by the minute. */
const RETRY_AFTER_LIMIT_MS = 120_000;

/** Repeats the action until it succeeds, is refused, or the outage outlasts the policy. Attempts count from 1. */
export async function retrying<T>(policy: RetryPolicy, action: (attempt: number) => Promise<T>): Promise<T> {
  const { retries = Infinity, patienceMs = Infinity, firstPauseMs = 100, longestPauseMs = 2000, signal } = policy;
  const start = Date.now();
  for (let attempt = 1; ; attempt++) {
    try {
      return await action(attempt);
    } catch (cause) {
      const asked = cause instanceof HttpError ? cause.retryAfterMs : 0;
      const backoff = Math.min(firstPauseMs * 2 ** (attempt - 1), longestPauseMs) * (1 + Math.random() / 4);
      const pause = Math.max(asked, backoff);
      const deadline = start + (asked > 0 ? RETRY_AFTER_LIMIT_MS : patienceMs);
      if (!isOutage(cause) || attempt > retries || Date.now() + pause > deadline) throw cause;
      await sleep(pause, undefined, { signal });
    }
  }
}

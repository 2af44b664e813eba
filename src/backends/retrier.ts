import { messageOf } from "../diagnostics/diagnostic.ts";
import { isOutage } from "../net/outage.ts";
import { type RetryPolicy, retrying } from "../net/retry.ts";

/** Until a run has changed something, a server that is down fails it within seconds. */
export const READ_POLICY: RetryPolicy = { retries: 5, patienceMs: 30_000 };
export const WRITE_POLICY: RetryPolicy = { patienceMs: 30_000 };
export const RELEASE_POLICY: RetryPolicy = { patienceMs: 10_000 };
const NOTICE_INTERVAL_MS = 10_000;

/** Repeats the calls of one backend through an outage, and says meanwhile what is being waited for. */
export class Retrier {
  /** An outage has outlasted a policy, and no call has succeeded since. Nothing is waited for twice. */
  private hasGivenUp = false;
  private noticedAt = 0;

  constructor(
    private readonly onWait?: (notice: string) => void,
    private readonly triesOnce = false,
  ) {}

  /** `awaited` continues "Still waiting for". */
  async call<T>(awaited: string, policy: RetryPolicy, action: (attempt: number) => Promise<T>): Promise<T> {
    const start = Date.now();
    let lastFailure = "";
    const timer = setInterval(() => this.notice(awaited, start, lastFailure), NOTICE_INTERVAL_MS).unref();
    try {
      const result = await retrying(this.hasGivenUp || this.triesOnce ? { retries: 0 } : policy, (attempt) =>
        action(attempt).catch((cause) => {
          lastFailure = messageOf(cause);
          throw cause;
        }),
      );
      this.hasGivenUp = false;
      return result;
    } catch (cause) {
      this.hasGivenUp ||= isOutage(cause);
      throw cause;
    } finally {
      clearInterval(timer);
    }
  }

  /** Calls that wait side by side share one notice. */
  private notice(awaited: string, start: number, lastFailure: string): void {
    if (Date.now() - this.noticedAt < NOTICE_INTERVAL_MS / 2) return;
    this.noticedAt = Date.now();
    const seconds = Math.round((Date.now() - start) / 1000);
    this.onWait?.(`Still waiting for ${awaited}... [${seconds}s elapsed]${lastFailure && ` (${lastFailure})`}`);
  }
}

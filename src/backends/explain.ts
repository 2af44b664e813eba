import { trustAdvice } from "../diagnostics/causes.ts";
import { fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";

/** Gives a backend's failure a summary. */
export async function explaining<T>(summary: string, location: string, operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    return fail(summary, `${location}: ${describeCause(cause)}`);
  }
}

/** A failed connection to a name with several addresses has no message of its own. */
export function describeCause(cause: unknown): string {
  return cause instanceof AggregateError
    ? cause.errors.map(messageOf).join("; ")
    : messageOf(cause) + trustAdvice(cause);
}

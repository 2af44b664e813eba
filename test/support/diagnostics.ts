import assert from "node:assert/strict";
import { type Diagnostic, TufaError } from "../../src/diagnostics/diagnostic.ts";
import { formatPlace } from "../../src/diagnostics/range.ts";

/** `main.tf:2 Unsupported argument` */
export function brief({ range, summary }: Diagnostic): string {
  return range ? `${formatPlace(range)} ${summary}` : summary;
}

/** What the work fails with. It must fail, and with a TufaError. */
export async function failureOf(work: () => unknown): Promise<readonly Diagnostic[]> {
  try {
    await work();
  } catch (cause) {
    if (cause instanceof TufaError) return cause.diagnostics;
    throw cause;
  }
  assert.fail("expected a failure");
}

export async function errorsOf(work: () => unknown): Promise<string[]> {
  return (await failureOf(work)).filter(({ severity }) => severity === "error").map(brief);
}

import { type Diagnostic, TufaError } from "../../diagnostics/diagnostic.ts";
import { LimitError } from "../../diagnostics/limits.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import { reject } from "./declare.ts";

const REPORTED_ERRORS = 3;

function describe({ summary, detail, range }: Diagnostic): string {
  return `${range ? `${formatPlace(range)}: ` : ""}${summary}: ${detail.replace(/\.$/, "")}`;
}

/** Fails a call for an error in source text that it read. That is shown at the call, and names the inner place. */
export function rejectNested(cause: unknown): never {
  if (cause instanceof LimitError) throw new LimitError(cause.limit);
  if (!(cause instanceof TufaError)) throw cause;
  return reject(cause.diagnostics.slice(0, REPORTED_ERRORS).map(describe).join("; "));
}

import { type Diagnostic, error, messageOf, TufaError } from "./diagnostic.ts";

const BUG = "This is a bug in Tufa. Please report it.";

/** What to tell the user of anything that was thrown. `withStack` is for where there is no log to hold it. */
export function diagnosticsOf(cause: unknown, { withStack = false } = {}): readonly Diagnostic[] {
  if (cause instanceof TufaError) return cause.diagnostics;
  if (cause instanceof Error && "syscall" in cause) return [error("The system refused an operation", cause.message)];
  if (cause instanceof Error && cause.name === "AbortError") return [error("Interrupted", "The work was cut short.")];
  if (withStack && cause instanceof Error) return [error("Internal error", `${BUG}\n\n${cause.stack}`)];
  const advice = "Include the output of the same command under TF_LOG=debug.";
  return [error("Internal error", `${messageOf(cause)}\n\n${BUG} ${advice}`)];
}

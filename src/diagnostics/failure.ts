import { type Diagnostic, error, messageOf, TufaError } from "./diagnostic.ts";

/** What to tell the user of anything that was thrown. */
export function diagnosticsOf(cause: unknown): readonly Diagnostic[] {
  if (cause instanceof TufaError) return cause.diagnostics;
  if (cause instanceof Error && "syscall" in cause) return [error("The system refused an operation", cause.message)];
  if (cause instanceof Error && cause.name === "AbortError") return [error("Interrupted", "The work was cut short.")];
  const advice = "This is a bug in Tufa. Please report it, with the output of the same command under TF_LOG=debug.";
  return [error("Internal error", `${messageOf(cause)}\n\n${advice}`)];
}

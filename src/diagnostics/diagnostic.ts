import type { Range } from "./range.ts";

/** The failures that a caller may want to handle. Later releases may add more. */
export type ErrorCode = "locked" | "stale-plan" | "no-state" | "interrupted";

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly range?: Range;
  readonly code?: ErrorCode;
  /** The resource instance or other object that this is about. */
  readonly address?: string;
  /** The instance whose condition does not hold, if that is the problem: `var.size`, `module.a.check.up`. */
  readonly checkable?: string;
  /** What the failing expression referred to, such as `var.size` and `is 3`. Never holds a secret. */
  readonly values?: readonly { readonly traversal: string; readonly statement: string }[];
  /** The place inside a value that is at fault; whoever knows the source turns it into a range. */
  readonly path?: readonly (string | number)[];
  /** The user needs the detail word for word, secrets included. */
  readonly showsSecrets?: boolean;
}

/** Receives problems that do not stop the work at hand. */
export type Report = (diagnostic: Diagnostic) => void;

export function error(summary: string, detail: string, range?: Range): Diagnostic {
  return { severity: "error", summary, detail, range };
}

export function warning(summary: string, detail: string, range?: Range): Diagnostic {
  return { severity: "warning", summary, detail, range };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some((diagnostic) => diagnostic.severity === "error");
}

/** Every failure that a user can cause or mend. Any other exception is a bug in Tufa. */
export class TufaError extends Error {
  override readonly name = "TufaError";

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    const first = diagnostics.find((diagnostic) => diagnostic.severity === "error");
    super([first?.summary, first?.detail].filter(Boolean).join(": "));
  }

  get code(): ErrorCode | undefined {
    return this.diagnostics.find((diagnostic) => diagnostic.code)?.code;
  }
}

export function fail(summary: string, detail: string, range?: Range): never {
  throw new TufaError([error(summary, detail, range)]);
}

export function failWithCode(code: ErrorCode, summary: string, detail: string): never {
  throw new TufaError([{ ...error(summary, detail), code }]);
}

/** Throws if there is an error among the diagnostics; otherwise passes the warnings on. */
export function throwOrReport(diagnostics: readonly Diagnostic[], report: Report): void {
  if (hasErrors(diagnostics)) throw new TufaError(diagnostics);
  for (const diagnostic of diagnostics) report(diagnostic);
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}

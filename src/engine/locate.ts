import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Locate } from "./source.ts";

/** Points what a provider said at the object, and at the argument that it is about. */
export function located(diagnostics: readonly Diagnostic[], address: string, locate: Locate | undefined): Diagnostic[] {
  return diagnostics.map((diagnostic) => ({
    ...diagnostic,
    address,
    range: diagnostic.range ?? locate?.(diagnostic.path ?? []),
  }));
}

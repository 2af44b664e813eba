// Whoever reviews a saved plan did not see what its command printed, so the plan carries that along.

import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { formatPlace } from "../../diagnostics/range.ts";
import type { PlanDiagnostic } from "../../engine/plan.ts";
import { concealDiagnostic } from "../../secrets/diagnostics.ts";
import type { Secrets } from "../../secrets/secrets.ts";

/** The plan holds its selection, which says more than this warning does. */
export const TARGETING = "Resource targeting is in effect";

/** Without repeats and without secrets. */
export function planDiagnostics(diagnostics: readonly Diagnostic[], secrets: Secrets): PlanDiagnostic[] {
  const kept = diagnostics
    .filter(({ summary }) => summary !== TARGETING)
    .map((diagnostic) => concealDiagnostic({ ...diagnostic, showsSecrets: false }, secrets))
    .map(({ severity, summary, detail, range, address, checkable }) => {
      const place = [address, range && formatPlace(range)].filter(Boolean).join(", ") || undefined;
      return { severity, summary, detail, place, checkable };
    });
  return [...new Map(kept.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic])).values()];
}

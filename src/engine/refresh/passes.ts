import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Value } from "../../values/value.ts";
import type { Observation, Reading } from "../objects/read.ts";
import type { Runtime } from "../runtime.ts";

/** Which objects a plan refreshes. `minimal` is those that would change, and what they depend on. */
export type RefreshMode = "all" | "minimal" | "none";

/** What the passes of one plan hand on to each other. Objects go by `formatObjectId`. */
export class Passes {
  isRepeated = false;
  /** Objects of which no hurried read is believed. */
  readonly distrusted = new Set<string>();
  /** With a minimal refresh: the objects to refresh, and what has been read so far, so that nothing is read twice. */
  readonly needed = new Set<string>();
  readonly observations = new Map<string, Observation>();
  readonly readings = new Map<string, { readonly config: Value; readonly reading: Reading }>();

  constructor(readonly mode: RefreshMode) {}

  refreshes(name: string): boolean {
    return this.mode === "all" || this.needed.has(name);
  }
}

/** Makes passes until one is not to be repeated. The failed checks of the others are not reported. */
export async function planInPasses<Result>(
  runtime: Runtime,
  mode: RefreshMode,
  pass: (runtime: Runtime, passes: Passes) => Promise<Result>,
): Promise<Result> {
  const passes = new Passes(mode);
  for (;;) {
    const warnings: Diagnostic[] = [];
    passes.isRepeated = false;
    try {
      const result = await pass({ ...runtime, report: (warning) => warnings.push(warning) }, passes);
      if (!passes.isRepeated) return result;
    } finally {
      for (const warning of warnings)
        if (!passes.isRepeated || warning.checkable === undefined) runtime.report(warning);
    }
  }
}

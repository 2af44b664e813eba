import { diagnosticsIn } from "./causes.ts";
import { type Diagnostic, type Report, throwOrReport } from "./diagnostic.ts";

/** Runs one step of many. If it fails, its diagnostics are reported and the others can go on. */
export function attempt<T>(report: Report, step: () => T): T | undefined {
  try {
    return step();
  } catch (cause) {
    reportFailure(cause, report);
    return undefined;
  }
}

export function reportFailure(cause: unknown, report: Report): void {
  for (const diagnostic of diagnosticsIn(cause)) report(diagnostic);
}

/** The results of those items for which the step succeeds. */
export function attemptEach<T, R>(items: Iterable<T>, report: Report, step: (item: T) => R | undefined): R[] {
  const results: R[] = [];
  for (const item of items) {
    const result = attempt(report, () => step(item));
    if (result !== undefined) results.push(result);
  }
  return results;
}

/** Runs work that reports its problems, then throws all of them if any is an error. Warnings go to `report`. */
export function collecting<T>(report: Report, work: (report: Report) => T): T {
  const problems: Diagnostic[] = [];
  const result = work((problem) => problems.push(problem));
  throwOrReport(problems, report);
  return result;
}

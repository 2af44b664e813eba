import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import type { ExpectedFailure } from "../files/declarations.ts";

const CHECK_ADDRESS = /(^|\.)check\.[^.]+$/;

/** A check only warns elsewhere, but it fails a test. */
export function isFailedCheck({ severity, checkable = "" }: Diagnostic): boolean {
  return severity === "warning" && CHECK_ADDRESS.test(checkable);
}

/** Naming a resource covers each of its instances. */
export function isExpectedBy({ address }: ExpectedFailure, { checkable }: Diagnostic): boolean {
  return checkable === address || checkable?.startsWith(`${address}[`) === true;
}

/** Takes out the failures that were expected, and adds an error for each one that did not come. */
export function holdToExpectations(expected: readonly ExpectedFailure[], found: readonly Diagnostic[]): Diagnostic[] {
  const all = found.map((each): Diagnostic => (isFailedCheck(each) ? { ...each, severity: "error" } : each));
  const fulfils = (failure: ExpectedFailure, diagnostic: Diagnostic): boolean =>
    diagnostic.severity === "error" && isExpectedBy(failure, diagnostic);
  const missing = expected.filter((failure) => !all.some((diagnostic) => fulfils(failure, diagnostic)));
  return [
    ...all.filter((diagnostic) => !expected.some((failure) => fulfils(failure, diagnostic))),
    ...missing.map(({ address, range }) =>
      error("Missing expected failure", `No condition of ${address} failed in this run.`, range),
    ),
  ];
}

import type { ModuleNode } from "../config/module-node.ts";
import { type Diagnostic, hasErrors } from "../diagnostics/diagnostic.ts";
import type { Plan } from "../engine/plan.ts";
import type { ObjectId, State } from "../state/state.ts";
import type { Value } from "../values/value.ts";

/** An assertion that does not hold is a `fail`. Anything else that goes wrong is an `error`, and ends the file. */
export type TestStatus = "pass" | "fail" | "error" | "skip";

export interface TestRunResult {
  readonly name: string;
  readonly status: TestStatus;
  readonly diagnostics: readonly Diagnostic[];
  /** Absent for a run that was skipped. */
  readonly timing?: { readonly began: Date; readonly milliseconds: number };
  /** Only if it was asked for, and the run got as far as its assertions. */
  readonly product?: TestProduct;
}

export interface TestProduct {
  readonly config: ModuleNode;
  readonly variables: ReadonlyMap<string, Value>;
  readonly plan: Plan;
  /** After an apply. */
  readonly state?: State;
}

export interface TestFileResult {
  readonly name: string;
  readonly runs: readonly TestRunResult[];
}

/** How the destruction of one state went. */
export interface Cleanup {
  readonly file: string;
  /** The run that last applied to it. */
  readonly run: string;
  readonly diagnostics: readonly Diagnostic[];
  /** What still exists. */
  readonly remaining: readonly ObjectId[];
  /** What was being created when the tests were cut off, and so is in no state. */
  readonly unconfirmed: readonly ObjectId[];
  /** The state file that holds what remains. */
  readonly savedAs?: string;
}

export interface CleanedFile extends TestFileResult {
  readonly cleanups: readonly Cleanup[];
}

/** A clean-up that fails is an error of the suite, however its runs went. */
export function suiteStatus(files: readonly CleanedFile[]): TestStatus {
  const cleanups = files.flatMap((file) => file.cleanups);
  const hasFailed = cleanups.some(({ remaining, diagnostics }) => remaining.length > 0 || hasErrors(diagnostics));
  return hasFailed ? "error" : overallStatus(files.flatMap((file) => file.runs));
}

/** Skipped runs do not count against a file or a suite. */
export function overallStatus(runs: readonly Pick<TestRunResult, "status">[]): TestStatus {
  const bad: TestStatus[] = ["error", "fail"];
  return bad.find((status) => runs.some((run) => run.status === status)) ?? "pass";
}

export function countStatus(runs: readonly TestRunResult[], status: TestStatus): number {
  return runs.filter((run) => run.status === status).length;
}

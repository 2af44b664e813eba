import { type Diagnostic, TufaError } from "../diagnostics/diagnostic.ts";
import type { UserCode } from "./load.ts";
import { watchUnseenWork } from "./unseen.ts";

interface Reactions {
  /** The user's code has failed where nothing could catch it. The run is to stop gracefully, and to fail. */
  onProgramFailure(diagnostics: readonly Diagnostic[]): void;
  /** Tufa itself has, and cannot go on. */
  onCrash(cause: unknown): void;
}

export interface ProcessGuard {
  /** Is given the user's code as it loads. */
  watch(code: UserCode): void;
  /** Whether the user's code has failed so, or has tried to exit. */
  hasFailed(): boolean;
  /** The real `process.exit`. */
  exit(status: number): never;
}

const NO_EXIT = "process.exit cannot be used in code that Tufa runs. To stop, throw an error.";

/** Keeps the user's code from ending a process that belongs to Tufa with the state locked and unsaved. */
export function guardProcess({ onProgramFailure, onCrash }: Reactions): ProcessGuard {
  const programs: UserCode[] = [];
  let hasFailed = false;
  const exit = process.exit.bind(process);

  process.exit = () => {
    hasFailed = true;
    // For code that catches the error. Otherwise the error gets there first, and says where it was thrown.
    setImmediate(onProgramFailure, []);
    throw new Error(NO_EXIT);
  };
  process.on("uncaughtException", (cause) => {
    const program = programs.find((code) => code.locate(cause));
    if (!program) return onCrash(cause);
    hasFailed = true;
    onProgramFailure(cause instanceof TufaError ? cause.diagnostics : [program.explain("Program failed", cause)]);
  });
  // Reached only if the run waits for something that can no longer happen.
  process.on("beforeExit", () => {
    // Another listener is waiting for the user's own code, and will say which.
    if (process.listenerCount("beforeExit") === 1) onCrash(new Error("The run stalled before it had finished."));
  });
  const unseen = watchUnseenWork((site) => programs.map((code) => code.locate(site)).find(Boolean));
  function watch(code: UserCode): void {
    programs.push(code);
    code.unawaited.unseen = unseen;
  }
  return { watch, hasFailed: () => hasFailed, exit };
}

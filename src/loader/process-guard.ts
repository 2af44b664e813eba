import { type Diagnostic, error, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { watchAddOns } from "./add-ons.ts";
import { ExitListeners } from "./exit-listeners.ts";
import { LateDeclarations } from "./late-declarations.ts";
import type { UserCode } from "./load.ts";
import { OWN_FOLDER } from "./own-place.ts";
import { stackOf } from "./places.ts";
import type { UnawaitedWork } from "./unawaited.ts";

interface Reactions {
  /** The user's code has failed where nothing could catch it. The run is to stop gracefully, and to fail. */
  onProgramFailure(diagnostics: readonly Diagnostic[]): void;
  /** Tufa itself has, and cannot go on. */
  onCrash(cause: unknown): void;
}

export interface ProcessGuard {
  /** Is given the user's code as it loads. */
  onUserCode(code: UserCode): void;
  /** To be looked at last of all, with no wait between that and `exit`. */
  readonly lateDeclarations: LateDeclarations;
  /** Comes when the run is over. From then on, only a declaration can fail it. */
  callExitListeners(status: number): Promise<void>;
  /** Whether the user's code has failed so, or has tried to exit. */
  hasFailed(): boolean;
  /** The real `process.exit`. */
  exit(status: number): never;
}

const UNCAUGHT = "Uncaught error in a program or a TypeScript provider";
const NO_EXIT = "process.exit cannot be used in code that Tufa runs. To stop, throw an error.";

/** Keeps the user's code from ending a process that belongs to Tufa with the state locked and unsaved. */
export function guardProcess({ onProgramFailure, onCrash }: Reactions): ProcessGuard {
  const programs: UserCode[] = [];
  let hasFailed = false;
  let isOver = false;
  const exit = process.exit.bind(process);

  process.exit = () => {
    if (isOver) throw new Error(NO_EXIT);
    hasFailed = true;
    // For code that catches the error. Otherwise the error gets there first, and says where it was thrown.
    setImmediate(onProgramFailure, []);
    throw new Error(NO_EXIT);
  };
  process.on("uncaughtException", (cause) => {
    const program = programs.find((code) => code.locate(cause));
    // What Node or a package throws often has no line of the user's in its stack.
    const isOwn = programs.length === 0 || (stackOf(cause).includes(OWN_FOLDER) && messageOf(cause) !== NO_EXIT);
    if (!program && isOwn) return onCrash(cause);
    if (isOver) return;
    hasFailed = true;
    const diagnostic = program?.explain("Program failed", cause) ?? error(UNCAUGHT, messageOf(cause));
    onProgramFailure(cause instanceof TufaError ? cause.diagnostics : [diagnostic]);
  });
  // Reached only if the run waits for something that can no longer happen.
  process.on("beforeExit", () => {
    // Another listener is waiting for the user's own code, and will say which.
    if (process.listenerCount("beforeExit") === 1) onCrash(new Error("The run stalled before it had finished."));
  });
  const exitListeners = new ExitListeners();
  const hasAddOn = watchAddOns();

  function findUnseen(code: UserCode): UnawaitedWork | undefined {
    for (const site of exitListeners.sites()) {
      const range = code.locate(site);
      // One that a package has added by itself may call any program.
      if (range || !programs.some((other) => other.locate(site))) return { range, unseen: "exit listener" };
    }
    return hasAddOn() ? { range: undefined, unseen: "add-on" } : undefined;
  }

  return {
    onUserCode(code) {
      programs.push(code);
      code.unawaited.findUnseen = () => findUnseen(code);
    },
    lateDeclarations: new LateDeclarations(),
    async callExitListeners(status) {
      isOver = true;
      if (programs.length > 0) await exitListeners.call(programs, status);
    },
    hasFailed: () => hasFailed,
    exit,
  };
}

import { TufaError } from "../diagnostics/diagnostic.ts";
import type { UserCode } from "../loader/load.ts";
import { ignoresHangups } from "../support/hangup.ts";
import { diagnosticsOf } from "./failure.ts";
import { run } from "./run.ts";
import { Terminal } from "./terminal.ts";

// The AWS SDK would otherwise print advice for developers in the middle of every run on Node 20.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const terminal = new Terminal(process.env);
const interruption = new AbortController();
const programs: UserCode[] = [];
let hasProgramFailed = false;
const endProcess: (status: number) => never = process.exit.bind(process);

async function exit(status: number): Promise<never> {
  terminal.showDiagnostics();
  endProcess((await terminal.drain()) && !hasProgramFailed ? status : 1);
}

/** Every failure is status 1: pipelines read 2 as "has changes". */
function exitWith(cause: unknown): Promise<never> {
  if (cause instanceof Error && !(cause instanceof TufaError)) terminal.log("error", cause.stack ?? cause.message);
  for (const diagnostic of diagnosticsOf(cause)) terminal.report(diagnostic);
  return exit(1);
}

/** What a program throws from a timer, or in a promise that nobody awaits, stops the command gracefully. */
function onUncaught(cause: unknown): void {
  const program = programs.find((code) => code.locate(cause));
  if (!program) return void exitWith(cause);
  const diagnostics = cause instanceof TufaError ? cause.diagnostics : [program.explain("Program failed", cause)];
  for (const diagnostic of diagnostics) terminal.report(diagnostic);
  hasProgramFailed = true;
  interruption.abort();
}

/** Programs and providers in TypeScript share this process, and would end it with the state locked and unsaved. */
function refuseExit(): never {
  hasProgramFailed = true;
  // For code that catches the error. Otherwise the error gets there first, and says where it was thrown.
  setImmediate(() => interruption.abort());
  throw new Error("process.exit cannot be used in code that Tufa runs. To stop, throw an error.");
}

function interrupt(): void {
  if (interruption.signal.aborted) {
    terminal.showDiagnostics();
    terminal.writeError("\nStopping at once. The next command names the operations that were under way.\n");
    endProcess(1);
  }
  terminal.writeError("\nInterrupt received. Finishing what is under way; interrupt again to stop at once.\n");
  interruption.abort();
}

process.exit = refuseExit;
process.on("SIGINT", interrupt);
process.on("SIGTERM", interrupt);
const survivesHangup = ignoresHangups();
// A terminal that closes sends this more than once, and nobody is asking for haste.
process.on("SIGHUP", () => survivesHangup || interruption.signal.aborted || interrupt());
process.on("uncaughtException", onUncaught);
// Reached only if the command waits for something that can no longer happen.
process.on("beforeExit", () => {
  // Another listener is waiting for the user's own code, and will say which.
  if (process.listenerCount("beforeExit") === 1) exitWith(new Error("The command stalled before it had finished."));
});

run(process.argv.slice(2), terminal, interruption.signal, (code) => programs.push(code)).then(exit, exitWith);

import { TufaError } from "../diagnostics/diagnostic.ts";
import { diagnosticsOf } from "../diagnostics/failure.ts";
import { guardProcess } from "../loader/process-guard.ts";
import { ignoresHangups } from "../support/hangup.ts";
import { COMMANDS } from "./command-table.ts";
import { run } from "./run.ts";
import { Terminal } from "./terminal.ts";
import { untuneCompiler } from "./tuning.ts";

// The AWS SDK would otherwise print advice for developers in the middle of every run on Node 20.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const terminal = new Terminal(process.env);
const interruption = new AbortController();
const guard = guardProcess({
  onProgramFailure(diagnostics) {
    for (const diagnostic of diagnostics) terminal.report(diagnostic);
    interruption.abort();
  },
  onCrash: exitWith,
});

async function exit(status: number, beforeExit?: () => void): Promise<never> {
  await guard.callExitListeners(status);
  terminal.secrets.embargo.release();
  terminal.showDiagnostics();
  const isWritten = await terminal.drain();
  beforeExit?.();
  const late = guard.lateDeclarations.first;
  if (late && status !== 1) return exitWith(late);
  return guard.exit(isWritten && !guard.hasFailed() ? status : 1);
}

/** Every failure is status 1: pipelines read 2 as "has changes". */
function exitWith(cause: unknown): Promise<never> {
  if (cause instanceof Error && !(cause instanceof TufaError)) terminal.log("error", cause.stack ?? cause.message);
  for (const diagnostic of diagnosticsOf(cause)) terminal.report(diagnostic);
  return exit(1);
}

function interrupt(): void {
  if (interruption.signal.aborted) {
    terminal.secrets.embargo.release();
    terminal.showDiagnostics();
    terminal.writeError("\nStopping at once. The next command names the operations that were under way.\n");
    guard.exit(1);
  }
  terminal.writeError("\nInterrupt received. Finishing what is under way; interrupt again to stop at once.\n");
  interruption.abort();
}

process.on("SIGINT", interrupt);
process.on("SIGTERM", interrupt);
const survivesHangup = ignoresHangups();
// A terminal that closes sends this more than once, and nobody is asking for haste.
process.on("SIGHUP", () => survivesHangup || interruption.signal.aborted || interrupt());

export function main(rememberCode: (command: string) => void): void {
  const argv = process.argv.slice(2);
  const remember = (): void => {
    untuneCompiler();
    rememberCode(argv.find((word) => COMMANDS.has(word)) ?? "-help");
  };
  // A command that fails has not run the code that it usually does.
  const finish = (status: number): Promise<never> => exit(status, status === 1 ? undefined : remember);
  run(argv, terminal, interruption.signal, guard).then(finish, exitWith);
}

import { OPENTOFU } from "../addresses/dialect.ts";
import { TUFA_VERSION } from "../addresses/release.ts";
import { orFail, unlessFailing } from "../diagnostics/causes.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { shellDirectory } from "../expressions/functions/shell-directory.ts";
import { sharedSignal } from "../support/shared-signal.ts";
import type { Context, Environment, Question } from "../workspace/context.ts";
import { chooseDialect } from "../workspace/dialect.ts";
import { withSession } from "../workspace/session.ts";
import type { Command } from "./command.ts";
import { readCommandLine } from "./command-line.ts";
import { COMMANDS } from "./command-table.ts";
import { type Flags, type FlagValues, parseArguments, parseBoolean } from "./flags.ts";
import { helpText, usage } from "./help.ts";
import { Prompter } from "./prompt.ts";
import { variableInputs, viewFlags } from "./shared-flags.ts";
import type { Terminal } from "./terminal.ts";
import { tuneCompiler } from "./tuning.ts";

/** The status that OpenTofu gives, and shells too, when there is nothing to run. */
const NO_COMMAND = 127;

function checkArgumentCount(name: string, command: Command, args: readonly string[]): void {
  const declared = command.arguments ?? [];
  const missing = declared.filter((argument) => !argument.startsWith("["))[args.length];
  if (missing) fail("Too few arguments", `${missing} is missing. Usage: ${usage(name, command)}`);
  const extra = args[declared.length];
  if (extra === undefined || declared.some((argument) => argument.includes("..."))) return;
  const hint = extra.startsWith("-") ? "Flags go before arguments." : "To work in another folder, use -chdir.";
  // It may be a secret whose -var was forgotten.
  const shown = extra.replace(/=.+/s, "=...");
  fail("Too many arguments", `"${shown}" was not expected. ${hint} Usage: ${usage(name, command)}`);
}

function mayAsk(flags: FlagValues<Flags>, env: Environment): boolean {
  return flags.input !== false && flags.json !== true && parseBoolean(env.TF_INPUT ?? "") !== false;
}

/** Whether this run was about shell completion, and so is over. */
async function serveCompletion(argv: readonly string[], env: Environment, terminal: Terminal): Promise<boolean> {
  const setup = /^--?(un)?install-autocomplete$/.exec(argv[0] ?? "");
  if (!setup && !env.COMP_LINE) return false;
  const { completions, setCompletion } = await import("./completion.ts");
  const lines = env.COMP_LINE
    ? await completions(env.COMP_LINE.slice(0, Number(env.COMP_POINT) || undefined))
    : setCompletion(!setup?.[1]).map((file) => `Changed ${file}. It takes effect in a new shell.`);
  for (const line of lines) terminal.print(line);
  return true;
}

/** Runs what the command line asks for, and returns the exit status. Failures are thrown. */
export async function run(
  argv: readonly string[],
  terminal: Terminal,
  signal: AbortSignal,
  { onUserCode, lateDeclarations }: Pick<Context, "onUserCode" | "lateDeclarations">,
): Promise<number> {
  const { env } = process;
  if (await serveCompletion(argv, env, terminal)) return 0;
  const { chdir, name, words, help } = await readCommandLine(argv, env);
  const originalDir = shellDirectory(process.cwd(), env.PWD);
  if (chdir !== undefined) orFail("Invalid -chdir flag", `Cannot work in "${chdir}"`, () => process.chdir(chdir));

  const command = (await COMMANDS.get(name)?.())?.default;
  if (help || !command) {
    terminal.print(await helpText(name, command));
    if (help) return 0;
    return name === "" ? NO_COMMAND : 1;
  }

  const declared = { ...command.flags, ...viewFlags };
  const parsed = parseArguments(
    declared,
    words,
    new Set(Object.keys(command.takesFlagsAnywhere ? declared : viewFlags)),
  );
  const flags: FlagValues<Flags> = parsed.flags;
  const isForPrograms = flags.json === true || flags.raw === true;
  terminal.configure(parsed.flags, command.writesData === true || isForPrograms);
  terminal.secrets.areAskedFor = flags["show-sensitive"] === true;
  if (isForPrograms || terminal.secrets.areAskedFor) terminal.writeVerbatim();
  checkArgumentCount(name, command, parsed.args);

  const prompter = new Prompter(terminal, signal);
  const context: Omit<Context, "session"> = {
    dir: process.cwd(),
    originalDir,
    env,
    signal: sharedSignal(signal),
    onUserCode,
    lateDeclarations,
    report: (diagnostic) => terminal.report(diagnostic),
    onLockWait: (holder) =>
      terminal.announce(
        "state_lock_acquire",
        `Acquiring state lock. Waiting for ${holder || "another run"} to release it...`,
      ),
    onStateWait: (notice) => terminal.announce("log", notice),
    onRequest: (line) => terminal.log("debug", line),
    ask: mayAsk(flags, env) ? (question) => prompter.ask(question) : undefined,
  };
  // If it cannot be told, the command says why, and that may have to go into a stream.
  terminal.dialect = () => unlessFailing(() => chooseDialect(context).dialect) ?? OPENTOFU;
  const confirm = async ({ title, description }: Question): Promise<boolean> => {
    terminal.showDiagnostics();
    return (await prompter.ask({ title: `\n${title}`, description })) === "yes";
  };
  terminal.log("info", `Tufa ${TUFA_VERSION} on Node.js ${process.version} runs "${name}" in ${context.dir}`);
  terminal.log("debug", `Flags given: ${parsed.given.map((flag) => flag.name).join(", ") || "none"}`);
  tuneCompiler();
  const invocation = { ...parsed, variables: variableInputs(parsed.given), terminal, confirm };
  return withSession(terminal.secrets, async (session) => {
    return (await command.run({ ...invocation, context: { ...context, session } })) ?? 0;
  });
}

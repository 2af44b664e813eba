import type { Context, Question } from "../workspace/context.ts";
import type { VariableInput } from "../workspace/variables.ts";
import type { Flags, ParsedArguments } from "./flags.ts";
import type { viewFlags } from "./shared-flags.ts";
import type { Terminal } from "./terminal.ts";

export interface CommandInvocation<F extends Flags> extends Omit<ParsedArguments<F & typeof viewFlags>, "given"> {
  /** The `-var` and `-var-file` flags in the order given: a later one wins. */
  readonly variables: readonly VariableInput[];
  readonly context: Context;
  readonly terminal: Terminal;
  /** Whether the user answers "yes". Unlike `context.ask`, this asks under -input=false too. */
  confirm(question: Question): Promise<boolean>;
}

/** All that there is to a command. Parsing, help and shell completion are derived from it. */
export interface Command<F extends Flags = Flags> {
  /** One line, for the list of commands. */
  readonly summary: string;
  readonly description?: string;
  /** As help shows them, which also sets how many are allowed: `NAME`, `[OPTIONAL]`, `SEVERAL...`, `[ANY...]`. */
  readonly arguments?: readonly string[];
  readonly flags: F;
  /** Its flags may follow its arguments, as those of the Pulumi command that it stands for do. */
  readonly takesFlagsAnywhere?: boolean;
  /** Standard output is for programs to read, so warnings go to standard error. `-json` and `-raw` imply this. */
  readonly writesData?: boolean;
  /** Fails by throwing a TufaError. It may return an exit status; the default is 0. */
  run(invocation: CommandInvocation<F>): Promise<number | undefined> | Promise<void>;
}

export function defineCommand<F extends Flags>(command: Command<F>): Command<F> {
  return command;
}

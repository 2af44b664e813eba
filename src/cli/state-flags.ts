import { buffer } from "node:stream/consumers";
import type { Context } from "../workspace/context.ts";
import type { GivenFile } from "../workspace/given-file.ts";
import type { StateAccess } from "../workspace/state/state-queries.ts";
import { givenStateFile } from "../workspace/state/state-transfer.ts";
import type { VariableInput } from "../workspace/variables.ts";
import { type FlagValues, flag } from "./flags.ts";
import {
  lockFlags,
  lockOption,
  remoteVersionFlag,
  stateFlag,
  type statePathFlags,
  statePathOptions,
  variableFlags,
} from "./shared-flags.ts";

/** For commands that only read state. Variables serve the backend and encryption blocks. */
export const stateReadFlags = { ...stateFlag, ...variableFlags };

/** For the `state` subcommands that change it. */
export const stateEditFlags = {
  ...stateReadFlags,
  backup: flag.string("FILE", "Keep the previous local state in this file instead of one named by the time."),
  ...lockFlags,
  ...remoteVersionFlag,
};

interface Given<Values> {
  readonly flags: Partial<FlagValues<typeof statePathFlags>> & Values;
  readonly variables: readonly VariableInput[];
}

export function readAccess({ flags, variables }: Given<unknown>): StateAccess {
  return { ...statePathOptions(flags), variables };
}

export function writeAccess(invocation: Given<FlagValues<typeof lockFlags>>, operation: string): StateAccess {
  return { ...readAccess(invocation), lock: lockOption(invocation.flags, operation) };
}

/** A file named on the command line, where "-" is standard input. */
export async function stateArgument(context: Context, file: string): Promise<GivenFile> {
  return file === "-" ? { name: "standard input", data: await buffer(process.stdin) } : givenStateFile(context, file);
}

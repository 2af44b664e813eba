import type { VariableInput } from "../workspace/variables.ts";
import { type FlagValues, flag, type GivenFlag } from "./flags.ts";

/** Every command takes these, anywhere on its line. */
export const viewFlags = {
  "no-color": flag.boolean("Write no colour codes."),
  "compact-warnings": flag.boolean("Show only the summary and place of each warning."),
  "consolidate-warnings": flag.boolean("Fold warnings that share a summary into one.", true),
  "consolidate-errors": flag.boolean("Fold errors that share a summary into one."),
  concise: flag.boolean("Leave out progress lines."),
  deprecation: flag.choice(
    ["module:all", "module:local", "module:none"],
    "Whose deprecated variables, outputs and attributes to warn of: module:all, module:local or module:none.",
  ),
};

/** A command that declares this flag gets no `context.ask` when it is off. */
export const inputFlag = {
  input: flag.boolean("Ask for values that are missing.", true),
};

export const jsonFlag = { json: flag.boolean("Write JSON, for programs to read.") };

export const jsonIntoFlag = {
  "json-into": flag.string("FILE", "Write what -json would to this file, and the usual text as usual."),
};

export const jsonFlags = { ...jsonFlag, ...jsonIntoFlag };

export const showSensitiveFlag = { "show-sensitive": flag.boolean("Show sensitive values.") };

export const testDirectoryFlag = {
  "test-directory": flag.string("DIR", 'Where test files are, besides the root folder. Default: "tests".'),
};

export const variableFlags = {
  var: flag.list("NAME=VALUE", "Set a variable of the root module. May be repeated."),
  "var-file": flag.list("FILE", "Read variables from a file. May be repeated."),
};

export const lockFlags = {
  lock: flag.boolean("Lock the state. Turning this off is unsafe where others may use it too.", true),
  "lock-timeout": flag.duration("How long to keep trying for the state lock."),
};

export const stateFlag = {
  state: flag.string("FILE", "Read state from this file. For the local backend only."),
};

export const statePathFlags = {
  ...stateFlag,
  "state-out": flag.string("FILE", "Write state to this file instead of where it was read."),
  backup: flag.string("FILE", 'Keep the previous state in this file; "-" keeps none.'),
};

export const platformFlag = {
  platform: flag.list("OS_ARCH", "A platform to fetch packages for, instead of this one. May be repeated."),
};

export const remoteVersionFlag = {
  "ignore-remote-version": flag.boolean("Has no effect: a hosted workspace's version is never checked."),
};

/** The `lock` option of `openState`. The timeout is in milliseconds. */
export function lockOption(
  flags: FlagValues<typeof lockFlags>,
  operation: string,
): { operation: string; timeout: number } | false {
  return flags.lock && { operation, timeout: flags["lock-timeout"] };
}

/** The path options of `openState`, relative to the root module's folder. */
export function statePathOptions(flags: Partial<FlagValues<typeof statePathFlags>>): {
  statePath?: string;
  stateOutPath?: string;
  backupPath?: string;
} {
  return {
    statePath: flags.state || undefined,
    stateOutPath: flags["state-out"] || undefined,
    backupPath: flags.backup || undefined,
  };
}

export function variableInputs(given: readonly GivenFlag[]): VariableInput[] {
  return given.flatMap(({ name, text }): VariableInput[] => {
    if (name === "var") return [{ kind: "assignment", text }];
    return name === "var-file" ? [{ kind: "file", path: text }] : [];
  });
}

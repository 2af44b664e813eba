import type { Command } from "./command.ts";
import { COMMANDS, namesUnder } from "./command-table.ts";
import type { Flags } from "./flags.ts";
import { viewFlags } from "./shared-flags.ts";

type Row = readonly [label: string, text: string];

const GLOBAL_FLAGS: readonly Row[] = [
  ["-chdir=DIR", "Work in another folder. Goes before the command."],
  ["-help", "Show this, or the help of a command."],
  ["-install-autocomplete", "Set up completion for bash, zsh and fish; -uninstall-autocomplete undoes it."],
  ["-version", 'The same as "tufa version".'],
];

function section(title: string, rows: readonly Row[]): string {
  if (rows.length === 0) return "";
  const width = Math.max(...rows.map(([label]) => label.length));
  return [`${title}:`, ...rows.map(([label, text]) => `  ${label.padEnd(width)}  ${text}`)].join("\n");
}

function flagRows(flags: Flags): Row[] {
  return Object.entries(flags).map(([name, { help, placeholder, initial }]) => {
    if (placeholder === undefined) return initial === true ? [`-${name}=true`, help] : [`-${name}`, help];
    const hasDefault = initial && !Array.isArray(initial);
    return [`-${name}=${placeholder}`, hasDefault ? `${help} Default: ${initial}.` : help];
  });
}

function commandRows(group: string): Promise<Row[]> {
  const describe = async (word: string): Promise<Row> => {
    const name = `${group} ${word}`.trim();
    const loaded = await COMMANDS.get(name)?.();
    return [word, loaded?.default.summary ?? `Has the subcommands ${namesUnder(name).join(", ")}.`];
  };
  return Promise.all(namesUnder(group).map(describe));
}

export function usage(name: string, command: Command): string {
  return ["tufa", name, "[flags]", ...(command.arguments ?? [])].join(" ");
}

/** Help for a command, for a group of commands, or, when the name is empty, for Tufa itself. */
export async function helpText(name: string, command: Command | undefined): Promise<string> {
  const commands = section("Commands", await commandRows(name));
  const parts = command
    ? [
        `Usage: ${usage(name, command)}`,
        command.summary,
        command.description,
        commands,
        section("Flags", flagRows(command.flags)),
        section("Flags of every command", flagRows(viewFlags)),
      ]
    : [`Usage: ${`tufa ${name}`.trim()} COMMAND [flags] [arguments]`, commands, section("Global flags", GLOBAL_FLAGS)];
  return parts.filter(Boolean).join("\n\n");
}

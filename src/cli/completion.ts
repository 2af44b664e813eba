import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import { resolveName } from "./command-line.ts";
import { COMMANDS, namesUnder } from "./command-table.ts";
import { viewFlags } from "./shared-flags.ts";

/** Each shell runs `tufa` with the line so far in COMP_LINE, and offers the lines that it prints. */
const HOOKS = [
  { marker: ".bashrc", file: ".bashrc", hook: "complete -o default -C tufa tufa" },
  {
    marker: ".zshrc",
    file: ".zshrc",
    // A fresh zsh, as on macOS, has not loaded the completion system that bashcompinit builds on.
    hook:
      "(( $+functions[compdef] )) || { autoload -U compinit && compinit }; " +
      "autoload -U +X bashcompinit && bashcompinit && complete -o default -C tufa tufa",
  },
  {
    marker: ".config/fish",
    file: ".config/fish/completions/tufa.fish",
    hook: "complete -c tufa -a '(env COMP_LINE=(commandline -cp) tufa)'",
  },
];

/** The words that could finish the last one of a command line. */
export async function completions(line: string): Promise<string[]> {
  const words = line.trimStart().split(/\s+/).slice(1);
  const partial = words.pop() ?? "";
  const { name, rest } = resolveName(words.filter((word) => !word.startsWith("-")));
  const matching = (candidates: string[]): string[] => candidates.filter((candidate) => candidate.startsWith(partial));
  if (!partial.startsWith("-")) return rest.length === 0 ? matching(namesUnder(name)) : [];
  const command = (await COMMANDS.get(name)?.())?.default;
  const flags = command ? Object.keys({ ...command.flags, ...viewFlags }) : ["chdir", "version"];
  return matching([...flags, "help"].map((flag) => `-${flag}`).sort());
}

/** Adds the hook to, or takes it from, the start-up file of each shell in use. Returns the files that it changed. */
export function setCompletion(wanted: boolean): string[] {
  const inHome = (name: string): string => path.join(os.homedir(), name);
  const shells = HOOKS.filter(({ marker }) => existsSync(inHome(marker)));
  if (shells.length === 0) fail("No shell found", "Completion needs one of ~/.bashrc, ~/.zshrc and ~/.config/fish.");
  return shells.flatMap(({ file: name, hook }) => {
    const file = inHome(name);
    // Latin-1 gives every byte back as it was.
    const lines = existsSync(file) ? readFileSync(file, "latin1").split("\n") : [""];
    if (lines.includes(hook) === wanted) return [];
    mkdirSync(path.dirname(file), { recursive: true });
    if (wanted) appendFileSync(file, `${lines.at(-1) === "" ? "" : "\n"}${hook}\n`);
    else writeFileSync(file, lines.filter((line) => line !== hook).join("\n"), "latin1");
    return [file];
  });
}

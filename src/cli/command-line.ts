import { orFail } from "../diagnostics/causes.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Environment } from "../workspace/context.ts";
import { ALIASES, COMMANDS, namesUnder, REFUSED } from "./command-table.ts";

export interface CommandLine {
  readonly chdir?: string;
  /** A command, a group of commands, or empty. */
  readonly name: string;
  /** Everything for the command's own parser, with the environment's additions first. */
  readonly words: readonly string[];
  readonly help: boolean;
}

const HELP = /^(-h|--?help)$/;
const VERSION = /^(-v|--?version)$/;
const CHDIR = /^--?chdir(=|$)/;

function unknownCommand(group: string, word: string): never {
  const name = `${group} ${word}`.trim();
  const remedy = REFUSED.get(name);
  if (remedy) fail("Unsupported command", `Tufa has no "${name}" command. ${remedy}`);
  const parent = `tufa ${group}`.trim();
  const hint = didYouMean(word, namesUnder(group)) || ` Run "${parent} -help" to see its commands.`;
  return fail("Unknown command", `"${parent}" has no command named "${word}".${hint}`);
}

/** The longest run of leading words that names a command or a group. */
export function resolveName(words: readonly string[]): { name: string; rest: readonly string[] } {
  let name = "";
  let used = 0;
  for (const word of words) {
    const typed = `${name} ${word}`.trim();
    const longer = ALIASES.get(typed) ?? typed;
    if (word === "" || !(COMMANDS.has(longer) || namesUnder(longer).length > 0)) break;
    name = longer;
    used++;
  }
  return { name, rest: words.slice(used) };
}

async function wordsFrom(env: Environment, variable: string): Promise<string[]> {
  const text = env[variable];
  if (!text) return [];
  const { split } = await import("shlex");
  return orFail(`Invalid ${variable}`, "Its value cannot be split into arguments", () => split(text));
}

function directoryOf(word: string): string {
  return word.replace(CHDIR, "") || fail("Invalid -chdir flag", "Give the folder after an equals sign: -chdir=infra.");
}

export async function readCommandLine(argv: readonly string[], env: Environment): Promise<CommandLine> {
  const firstWord = argv.findIndex((word) => !word.startsWith("-"));
  const leading = firstWord < 0 ? argv : argv.slice(0, firstWord);
  const chdir = leading.filter((word) => CHDIR.test(word)).map(directoryOf)[0];
  const help = argv.some((word) => HELP.test(word));
  if (argv.some((word) => VERSION.test(word))) {
    return { chdir, name: "version", words: argv.filter((word) => /^--?json$/.test(word)), help };
  }

  const { name, rest } = resolveName(argv.slice(leading.length));
  const [next] = rest;
  if (next !== undefined && !next.startsWith("-") && !COMMANDS.has(name)) unknownCommand(name, next);
  const words = [
    ...(await wordsFrom(env, `TF_CLI_ARGS_${name.replace(/[- ]/g, "_")}`)),
    ...(await wordsFrom(env, "TF_CLI_ARGS")),
    ...leading.filter((word) => !CHDIR.test(word)),
    ...rest,
  ];
  return { chdir, name, words, help };
}

import { fail } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../support/suggest.ts";
import { parseDuration } from "../values/duration.ts";

/** One flag: how it is read, and what help says of it. */
export interface Flag<T> {
  readonly help: string;
  /** Stands for the value in help. A flag without one is a switch, which never takes the next word. */
  readonly placeholder?: string;
  readonly initial: T;
  /** What a valid value looks like, for the message about an invalid one. */
  readonly expects?: string;
  /** The flag's value after one more use of it, or undefined if the text is invalid. */
  read(text: string, previous: T): T | undefined;
}

export type Flags = Readonly<Record<string, Flag<unknown>>>;
export type FlagValues<F extends Flags> = { readonly [Name in keyof F]: F[Name]["initial"] };

/** One use of a flag, as typed. */
export interface GivenFlag {
  readonly name: string;
  readonly text: string;
}

export interface ParsedArguments<F extends Flags> {
  readonly flags: FlagValues<F>;
  /** In command-line order, which matters between `-var` and `-var-file`. */
  readonly given: readonly GivenFlag[];
  readonly args: readonly string[];
}

/** Reads the spellings that Go accepts. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(text) ? false : undefined;
}

export const flag = {
  boolean(help: string, initial = false): Flag<boolean> {
    return { help, initial, expects: "true or false", read: parseBoolean };
  },
  string(placeholder: string, help: string): Flag<string | undefined> {
    return { help, placeholder, initial: undefined, read: (text) => text };
  },
  /** May be repeated. */
  list(placeholder: string, help: string): Flag<readonly string[]> {
    return { help, placeholder, initial: [], read: (text, previous) => [...previous, text] };
  },
  integer(help: string, initial: number): Flag<number> {
    const read = (text: string): number | undefined => (/^[-+]?\d{1,15}$/.test(text) ? Number(text) : undefined);
    return { help, placeholder: "N", initial, expects: "a whole number", read };
  },
  /** In milliseconds. */
  duration(help: string): Flag<number> {
    return { help, placeholder: "DURATION", initial: 0, expects: "a duration such as 30s or 5m", read: parseDuration };
  },
  /** The first choice is the default. */
  choice<const Choice extends string>(choices: readonly [Choice, ...Choice[]], help: string): Flag<Choice> {
    const read = (text: string): Choice | undefined => choices.find((choice) => choice === text);
    return { help, placeholder: "KIND", initial: choices[0], expects: `one of ${choices.join(", ")}`, read };
  },
};

function splitFlag(word: string): { name: string; text?: string } {
  const body = word.replace(/^--?/, "");
  const equals = body.indexOf("=");
  return equals < 0 ? { name: body } : { name: body.slice(0, equals), text: body.slice(equals + 1) };
}

/** Flags of Terraform's commands that would otherwise be taken for typing errors, each with what to do instead. */
const TERRAFORM_FLAGS: ReadonlyMap<string, string> = new Map([
  ["cloud-run", "Tests run on this machine."],
  ["plan", "The console evaluates against the state. For planned values, use `tufa show -json PLAN`."],
  ["query", "`tufa query` checks the query files before it runs them."],
  ["enable-plugin-cache", "Use -fs-mirror to read packages from a folder."],
  ["create-default-workspace", "It belongs to the state_store experiment."],
  ["enable-pluggable-state-storage-experiment", "Use a backend block."],
]);

/** The same for Pulumi's. */
const PULUMI_FLAGS: ReadonlyMap<string, string> = new Map([
  ["continue-on-error", "Correct what failed, and apply again."],
  ["policy-pack", "Give the output of `tufa show -json PLAN` to a policy tool."],
  ["policy-pack-config", "It belongs to policy packs."],
]);

function unknownFlag(name: string, declared: Flags): never {
  for (const [tool, flags] of Object.entries({ Terraform: TERRAFORM_FLAGS, Pulumi: PULUMI_FLAGS })) {
    const instead = flags.get(name);
    if (instead) fail("Unsupported flag", `Tufa does not have ${tool}'s flag -${name}. ${instead}`);
  }
  const known = Object.keys(declared).map((candidate) => `-${candidate}`);
  const remedy = name === "chdir" ? " It goes before the name of the command." : didYouMean(`-${name}`, known);
  return fail("Unknown flag", `This command has no flag -${name}.${remedy || " Run it with -help to see its flags."}`);
}

/**
 * Parses as Go's flag package does: one or two dashes, the value after `=` or a space, and no flags after the first
 * argument. The flags named in `anywhere` are the exception, and may also follow arguments.
 */
export function parseArguments<F extends Flags>(
  declared: F,
  words: readonly string[],
  anywhere: ReadonlySet<string> = new Set(),
): ParsedArguments<F> {
  const values = Object.fromEntries(Object.entries(declared).map(([name, { initial }]) => [name, initial]));
  const given: GivenFlag[] = [];
  const args: string[] = [];
  const rest = words.values();
  for (const word of rest) {
    const { name, text: attached } = splitFlag(word);
    if (word === "--" && args.length === 0) {
      args.push(...rest);
    } else if (!word.startsWith("-") || word === "-" || (args.length > 0 && !anywhere.has(name))) {
      args.push(word);
    } else {
      const definition = (Object.hasOwn(declared, name) && declared[name]) || unknownFlag(name, declared);
      const text: string =
        attached ??
        (definition.placeholder === undefined ? "true" : rest.next().value) ??
        fail("Missing flag value", `The flag -${name} needs a value: -${name}=${definition.placeholder}.`);
      values[name] =
        definition.read(text, values[name]) ??
        fail("Invalid flag value", `The flag -${name} takes ${definition.expects}, not ${JSON.stringify(text)}.`);
      given.push({ name, text });
    }
  }
  return { flags: values as FlagValues<F>, given, args };
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { boolType, listType, mapType, stringType } from "../values/type.ts";
import { Arguments } from "./arguments.ts";
import type { Provisioner, ProvisionRequest } from "./provisioner.ts";
import { argumentsSchema } from "./schemas.ts";

const FAILED = "local-exec provisioner error";
const KEPT_OUTPUT = 8192;

function commandLine(args: Arguments): { program: string; words: string[]; verbatim: boolean } {
  const command = args.string("command") || fail("Invalid local-exec command", "The command must not be empty.");
  const [program, ...options] = args.strings("interpreter").filter((word) => word !== undefined);
  if (program !== undefined) return { program, words: [...options, command], verbatim: false };
  if (process.platform === "win32") return { program: "cmd", words: ["/C", command], verbatim: true };
  return { program: "/bin/sh", words: ["-c", command], verbatim: false };
}

async function run({ config, dir, env, signal, output }: ProvisionRequest): Promise<void> {
  const args = new Arguments(config);
  const { program, words, verbatim } = commandLine(args);
  const quoted = [program, ...words].map((word) => JSON.stringify(word)).join(" ");
  const quiet = args.boolean("quiet");
  output(quiet ? "local-exec: Executing: Suppressed by quiet=true" : `Executing: [${quoted}]`);

  const hasSecrets = config.deepMarks !== 0;
  const subject = hasSecrets || quiet ? "The command" : `The command '${words.at(-1)}'`;
  const cwd = path.resolve(dir, args.string("working_dir") ?? "");
  let tail = "";
  let outcome: unknown[];
  try {
    // Given an aborted signal, spawn would start the command and then end it.
    signal.throwIfAborted();
    const child = spawn(program, words, {
      cwd,
      env: { ...env, ...args.stringMap("environment") },
      stdio: ["ignore", "pipe", "pipe"],
      windowsVerbatimArguments: verbatim,
      signal,
    });
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }).on("line", (line) => {
        tail = `${tail}${line}\n`.slice(-KEPT_OUTPUT);
        output(line);
      });
    }
    // What the command started may outlive an interrupt, and would hold the pipes open.
    outcome = await once(child, "close").finally(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    });
  } catch (cause) {
    if (signal.aborted) fail(FAILED, `${subject} was interrupted.`);
    fail(FAILED, `${subject} could not start${hasSecrets ? "" : ` in ${cwd}: ${messageOf(cause)}`}.`);
  }

  const [status, killedBy] = outcome;
  if (status === 0) return;
  const ending = killedBy ? `was ended by ${killedBy}` : `failed with exit status ${status}`;
  fail(FAILED, `${subject} ${ending}.${hasSecrets || tail === "" ? "" : ` Output:\n${tail.trimEnd()}`}`);
}

export default {
  schema: argumentsSchema(
    {
      command: stringType,
      interpreter: listType(stringType),
      working_dir: stringType,
      environment: mapType(stringType),
      quiet: boolType,
    },
    "command",
  ),
  validate: () => [],
  run,
} satisfies Provisioner;

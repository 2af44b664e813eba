import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { Socket } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { PassThrough, type Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { withVariables } from "../support/environment.ts";
import { ignoresHangups } from "../support/hangup.ts";
import { within } from "../support/within.ts";
import { boolType, listType, mapType, stringType } from "../values/type.ts";
import { Arguments } from "./arguments.ts";
import type { Provisioner, ProvisionRequest } from "./provisioner.ts";
import { argumentsSchema } from "./schemas.ts";

const FAILED = "local-exec provisioner error";
const KEPT_OUTPUT = 8192;
const LAST_OUTPUT_MS = 250;
const NOHUP = "/usr/bin/nohup";

function commandLine(args: Arguments): { program: string; words: string[]; verbatim: boolean } {
  const command = args.string("command") || fail("Invalid local-exec command", "The command must not be empty.");
  const [program, ...options] = args.strings("interpreter").filter((word) => word !== undefined);
  if (program !== undefined) return { program, words: [...options, command], verbatim: false };
  if (process.platform === "win32") return { program: "cmd", words: ["/C", command], verbatim: true };
  return { program: "/bin/sh", words: ["-c", command], verbatim: false };
}

/** A hangup reaches the whole process group, and Node lets no child inherit that a signal is ignored. */
function hangupGuard(): string[] {
  return ignoresHangups() && existsSync(NOHUP) ? [NOHUP] : [];
}

/** Passes on a command's lines until it has ended, and gives its exit status and signal. */
async function follow(
  child: ChildProcessByStdio<null, Readable, Readable>,
  onLine: (line: string) => void,
): Promise<unknown[]> {
  const closed = new Promise((resolve) => child.once("close", resolve));
  const stops = [child.stdout, child.stderr].map((pipe) => readLines(pipe, onLine));
  try {
    const outcome = await once(child, "exit");
    // A child that the command left in the background holds the pipes open for as long as it runs.
    await within(LAST_OUTPUT_MS, closed);
    // However late the timer fired, this lets what is already in the pipes be read.
    await setImmediate();
    return outcome;
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
}

/** Returns the function that ends the reading. The pipe stays open, since a writer would otherwise die of it. */
function readLines(pipe: Readable, onLine: (line: string) => void): () => Promise<unknown> {
  const input = pipe.pipe(new PassThrough());
  const lines = createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY }).on("line", onLine);
  const ended = once(lines, "close");
  return () => {
    pipe.unpipe(input).resume();
    if (pipe instanceof Socket) pipe.unref();
    input.end();
    return ended;
  };
}

/** Whole lines only, since the rest of a secret that was cut in two would not be recognised. */
function lastLines(text: string): string {
  return text.length <= KEPT_OUTPUT ? text : text.slice(text.indexOf("\n", text.length - KEPT_OUTPUT) + 1);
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
    const [file = program, ...rest] = [...hangupGuard(), program, ...words];
    const child = spawn(file, rest, {
      cwd,
      env: withVariables(env, args.stringMap("environment")),
      stdio: ["ignore", "pipe", "pipe"],
      windowsVerbatimArguments: verbatim,
      signal,
    });
    outcome = await follow(child, (line) => {
      tail = lastLines(`${tail}${line}\n`);
      output(line);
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

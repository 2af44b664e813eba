import { execFile } from "node:child_process";
import type { Environment } from "./environment.ts";

interface RunOptions {
  readonly dir?: string;
  readonly env: Environment;
  readonly input?: string;
  /** In milliseconds. */
  readonly timeout?: number;
  /** Takes the program for a whole command line, which the system's shell runs. */
  readonly shell?: boolean;
}

/** Runs a program and gives its output. A failure quotes neither that nor the arguments. */
export function runProgram([program = "", ...args]: readonly string[], options: RunOptions): Promise<string> {
  const { dir: cwd, env, input, timeout, shell } = options;
  const [name] = shell ? program.split(" ") : [program];
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { cwd, env, timeout, shell, maxBuffer: Infinity },
      (failure, stdout, stderr) => {
        if (!failure) return resolve(stdout);
        const said = stderr.trim() && `: ${stderr.trim()}`;
        if (failure.killed && timeout) return reject(new Error(`${name} ran for over ${timeout / 1000} s${said}`));
        const ending = typeof failure.code === "string" ? "could not be started" : "failed";
        reject(new Error(`${name} ${ending} (${failure.code ?? failure.signal})${said}`));
      },
    );
    // A program may end without reading its input.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

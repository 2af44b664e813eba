import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { quote } from "shlex";
import { type Result, Running } from "./process.ts";
import { MissingProgram, tofuProgram } from "./programs.ts";
import { providerMirror } from "./providers.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
export const STACK_TRACE = /^\s+at .+:\d+:\d+\)?$/m;
/** What bash and sh say of a system program that a test's script takes for granted. */
const NOT_INSTALLED = /: (?:line )?\d+: (bzip2|curl|git|jq|openssl|xz|zip): (?:command )?not found$/m;

export type Files = Readonly<Record<string, string | Uint8Array>>;

export interface StartOptions {
  /** In milliseconds. */
  readonly timeLimit?: number;
  readonly env?: NodeJS.ProcessEnv;
  /** Relative to the sandbox's folder. */
  readonly cwd?: string;
  /** Run on a pseudo-terminal. Both outputs then arrive as `stdout`. */
  readonly terminal?: boolean;
}

export interface RunOptions extends StartOptions {
  readonly input?: string;
  /** The exit status to insist on: 0 unless given. */
  readonly status?: number | "any";
}

/**
 * An empty folder and an environment that inherits only PATH: no home folder, no credentials, no registry and no
 * metadata service. On its PATH, `tufa` is the built command.
 */
export class Sandbox {
  readonly root = realpathSync(mkdtempSync(path.join(os.tmpdir(), "tufa-")));
  readonly dir = path.join(this.root, "work");
  readonly env: NodeJS.ProcessEnv;
  private readonly cleanUps: (() => Promise<unknown>)[] = [];
  private readonly started: Running[] = [];

  static async open(): Promise<Sandbox> {
    return new Sandbox(await providerMirror());
  }

  private constructor({ mirror, cliConfig }: { mirror: string; cliConfig: string }) {
    for (const name of ["work", "home", "bin"]) mkdirSync(path.join(this.root, name));
    this.env = {
      PATH: [path.join(this.root, "bin"), process.env.PATH].join(path.delimiter),
      HOME: path.join(this.root, "home"),
      LC_ALL: "C.UTF-8",
      TZ: "UTC",
      TF_CLI_CONFIG_FILE: cliConfig,
      PROVIDER_MIRROR: mirror,
      CHECKPOINT_DISABLE: "1",
      AWS_EC2_METADATA_DISABLED: "true",
    };
    this.addCommand("tufa", [process.execPath, CLI]);
  }

  /** Puts a command on the sandbox's PATH, and returns its file. */
  addCommand(name: string, words: readonly string[]): string {
    const file = path.join(this.root, "bin", name);
    writeFileSync(file, `#!/bin/sh\nexec ${words.map(quote).join(" ")} "$@"\n`, { mode: 0o755 });
    return file;
  }

  path(name: string): string {
    return path.resolve(this.dir, name);
  }

  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(path.dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  exists(name: string): boolean {
    return existsSync(this.path(name));
  }

  /** Starts a program with its standard input open. It is killed when the sandbox closes. */
  start(program: string, args: readonly string[], options: StartOptions = {}): Running {
    const settings = { cwd: this.path(options.cwd ?? "."), env: { ...this.env, ...options.env } };
    const running = options.terminal
      ? new Running("script", ["-qec", `exec ${[program, ...args].map(quote).join(" ")}`, "/dev/null"], settings)
      : new Running(program, args, settings, options.timeLimit);
    this.started.push(running);
    return running;
  }

  /** Runs a program to its end, and fails the test on an unexpected exit status. */
  async run(program: string, args: readonly string[], options: RunOptions = {}): Promise<Result> {
    const running = this.start(program, args, options);
    running.child.stdin.end(options.input);
    const result = await running.result;
    const absent = NOT_INSTALLED.exec(result.stderr)?.[1];
    if (absent) throw new MissingProgram(absent);
    const { status = 0 } = options;
    const transcript = `${program} ${args.join(" ")} ended with ${result.status}:\n${result.stdout}${result.stderr}`;
    if (status !== "any") assert.equal(result.status, status, transcript);
    return result;
  }

  /** A stack trace or an internal error fails the test too. */
  async tufa(args: readonly string[], options?: RunOptions): Promise<Result> {
    const result = await this.run("tufa", args, options);
    assert.doesNotMatch(result.stderr, STACK_TRACE);
    assert.doesNotMatch(result.stderr, /Error: Internal error/);
    return result;
  }

  async tofu(args: readonly string[], options?: RunOptions): Promise<Result> {
    return this.run(await tofuProgram(), args, options);
  }

  shell(script: string, options?: RunOptions): Promise<Result> {
    return this.run("bash", ["--norc", "-o", "pipefail", "-c", script], options);
  }

  /** For what has to be stopped in its own way, while its files are still there. */
  beforeClosing(cleanUp: () => Promise<unknown>): void {
    this.cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps) await cleanUp();
    await Promise.all(this.started.map((running) => running.stop()));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** A sandbox that holds these files and is removed when the test ends. */
export async function sandbox(test: Pick<TestContext, "after">, files: Files = {}): Promise<Sandbox> {
  const box = await Sandbox.open();
  test.after(() => box.close());
  box.write(files);
  return box;
}

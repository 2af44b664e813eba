import { type ChildProcessByStdio, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { isatty } from "node:tty";
import type { Environment } from "../../support/environment.ts";
import { within } from "../../support/within.ts";

/** The pipe closes without a word only when Tufa has died. A process ID is stale once its process has ended. */
const WATCHDOG_SCRIPT = 'read -r word || { kill -s KILL -- "$1"; [ -z "$2" ] || rm -rf -- "$2"; }';

export interface ChildOptions {
  readonly command: string;
  readonly args?: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** A folder made for this process, to be removed with it. */
  readonly scratch?: string;
  /** It would die of a Ctrl-C, and so is kept away from the terminal. */
  readonly shielded?: boolean;
}

/** A helper program that cannot outlive this process, even when this one is killed. */
export class Child {
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Says how it ended: `exited with status 2`. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcessByStdio<null, Readable, Readable>;
  private readonly drained: Promise<unknown>;
  private readonly scratch: string | undefined;
  /** What to signal: the whole process group where there is one, so that a wrapper script's children go too. */
  private readonly target: number | undefined;
  private running = true;

  constructor({ command, args = [], cwd, env, scratch, shielded = false }: ChildOptions) {
    // Windows ends children with their parent. And a new group would lose the terminal, where credential helpers ask.
    const isWindows = process.platform === "win32";
    const detached = !isWindows && (shielded || (!isatty(0) && !isatty(2)));
    const child = spawn(command, args, { cwd, env, detached, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    this.process = child;
    this.scratch = scratch;
    this.target = detached && child.pid ? -child.pid : child.pid;
    this.stdout = child.stdout;
    this.stderr = child.stderr;
    const dismiss = isWindows || this.target === undefined ? undefined : startWatchdog(this.target, scratch);
    this.drained = new Promise((resolve) => child.once("close", resolve));
    this.ended = new Promise<string>((resolve) => {
      child.on("error", (cause) => resolve(`could not be run (${cause.message})`));
      child.once("exit", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with status ${code}`));
    }).then((ending) => {
      this.running = false;
      dismiss?.();
      return ending;
    });
  }

  /** From here on, it does not by itself keep this process alive. */
  unref(): void {
    this.process.unref();
    for (const pipe of [this.stdout, this.stderr]) if (pipe instanceof Socket) pipe.unref();
  }

  /** How it ended, once all its output has arrived; nothing if it is still running after the wait. */
  async ending(waitMs: number): Promise<string | undefined> {
    await within(waitMs, this.drained);
    return this.running ? undefined : this.ended;
  }

  /** Passes on a Ctrl-C, which a shielded process does not get by itself. */
  interrupt(): void {
    if (this.running) this.kill("SIGINT");
  }

  /** Gives it that long to end by itself, and then ends it. */
  async close(graceMs: number): Promise<void> {
    this.process.ref();
    if (graceMs > 0) await within(graceMs, this.ended);
    if (this.running) this.kill("SIGKILL");
    await this.ended;
    this.stdout.destroy();
    this.stderr.destroy();
    await this.drained;
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  private kill(signal: NodeJS.Signals): void {
    try {
      if (this.target !== undefined) process.kill(this.target, signal);
    } catch {
      this.process.kill(signal);
    }
  }
}

/** Returns the function that sends the watchdog home. */
function startWatchdog(target: number, scratch = ""): () => void {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "tufa-watchdog", String(target), scratch], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Where there is no shell, providers still run, and still end on every orderly path.
  watchdog.on("error", () => undefined).stdin.on("error", () => undefined);
  watchdog.unref();
  return () => {
    watchdog.stdin.write("done\n");
    watchdog.stdin.destroy();
  };
}

import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";

export interface Result {
  /** The exit status, or the signal that ended the process. */
  readonly status: number | NodeJS.Signals;
  readonly stdout: string;
  readonly stderr: string;
}

const TIME_LIMIT = 120_000;

/** A program that a test started, in a process group of its own. One that overruns the time limit is killed. */
export class Running {
  readonly child: ChildProcessWithoutNullStreams;
  readonly result: Promise<Result>;
  stdout = "";
  stderr = "";
  private readonly timer: NodeJS.Timeout;
  private closed = false;
  private readonly events = new EventEmitter();

  constructor(
    program: string,
    args: readonly string[],
    options: Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> = {},
    timeLimit = TIME_LIMIT,
  ) {
    this.child = spawn(program, args, { ...options, detached: true });
    // A program may end without reading its input.
    this.child.stdin.on("error", () => undefined);
    for (const name of ["stdout", "stderr"] as const) {
      this.child[name].setEncoding("utf8").on("data", (text: string) => {
        this[name] += text;
        this.events.emit("change");
      });
    }
    this.timer = setTimeout(() => this.stop(), timeLimit);
    this.result = once(this.child, "close")
      .then(([code, signal]) => ({ status: code ?? signal, stdout: this.stdout, stderr: this.stderr }))
      .finally(() => {
        this.liftTimeLimit();
        this.closed = true;
        this.events.emit("change");
      });
  }

  /** For a server, which lasts as long as the tests of its file. */
  liftTimeLimit(): void {
    clearTimeout(this.timer);
  }

  /** Waits until either output matches; rejects if the program ends first. */
  async waitFor(pattern: RegExp): Promise<RegExpExecArray> {
    for (;;) {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
      if (match) return match;
      if (this.closed) throw new Error(`The program ended without writing ${pattern}:\n${this.stdout}${this.stderr}`);
      await once(this.events, "change");
    }
  }

  /** Kills the program and whatever it started in its group. */
  async stop(): Promise<void> {
    try {
      if (!this.closed && this.child.pid) process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // It ended in the meantime.
    }
    await this.result.catch(() => undefined);
  }
}

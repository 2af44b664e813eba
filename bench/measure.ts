import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { CLI } from "../test/support/sandbox.ts";
import type { Workload } from "./workloads.ts";

export interface Setup {
  /** A folder to work in. */
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** Programs by name. */
  readonly peers: ReadonlyMap<string, string>;
  readonly runs: number;
  readonly scale: number;
}

/** Times are medians, in seconds. */
export interface Figures {
  readonly warm: number;
  readonly cold: number;
  readonly peers: ReadonlyMap<string, number>;
  /** Of Tufa's own process. */
  readonly peakMegabytes: number;
}

const TUFA = [process.execPath, CLI];
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))';

/** One tool at work on one workload. */
class Contender {
  readonly #times: number[] = [];

  constructor(
    private readonly command: readonly string[],
    private readonly dir: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly workload: Workload,
    private readonly size: number,
  ) {}

  get median(): number {
    const sorted = this.#times.toSorted((a, b) => a - b);
    const middle = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
    return middle.reduce((sum, time) => sum + time) / middle.length;
  }

  async prepare(): Promise<void> {
    const { dir, workload, size } = this;
    const run = async (args: readonly string[], status = 0): Promise<string> =>
      (await this.#execute(this.command, args, status)).output;
    mkdirSync(dir, { recursive: true });
    workload.write(dir, size);
    await run(["init", "-input=false"]);
    await workload.prepare?.({ dir, run }, size);
  }

  async time(): Promise<void> {
    this.#times.push((await this.work(this.command)).seconds);
  }

  async work(command: readonly string[]): Promise<{ output: string; seconds: number }> {
    this.workload.reset?.(this.dir);
    const result = await this.#execute(command, this.workload.args, 0);
    this.workload.check(result.output, this.size, this.dir);
    return result;
  }

  /** Output goes to a file, so that no reader competes for a core. */
  async #execute(
    [program = "", ...first]: readonly string[],
    args: readonly string[],
    expected: number,
  ): Promise<{ output: string; seconds: number }> {
    const log = `${this.dir}.log`;
    const fd = openSync(log, "w");
    const began = performance.now();
    const child = spawn(program, [...first, ...args, "-no-color"], {
      cwd: this.dir,
      env: this.env,
      stdio: ["ignore", fd, fd],
    });
    const [status] = await once(child, "exit").finally(() => closeSync(fd));
    const seconds = (performance.now() - began) / 1000;
    const output = readFileSync(log, "utf8");
    assert.equal(status, expected, `${args[0]} in ${this.dir} exited with ${status}:\n${output.slice(-600)}`);
    return { output, seconds };
  }
}

/** The tools take turns, so that a change in the machine's load falls on all of them. */
export async function measure(name: string, workload: Workload, setup: Setup): Promise<Figures> {
  const size = Math.ceil((workload.size ?? 0) * setup.scale);
  const cacheDir = path.join(setup.root, "cache");
  const env = { ...setup.env, TUFA_CACHE_DIR: cacheDir };
  const enter = (role: string, command: readonly string[]): Contender =>
    new Contender(command, path.join(setup.root, name, role), env, workload, size);
  const [cold, warm] = [enter("cold", TUFA), enter("warm", TUFA)];
  const peers = [...setup.peers].map(([peer, program]) => [peer, enter(peer, [program])] as const);
  const contenders = [cold, warm, ...peers.map(([, contender]) => contender)];

  for (const contender of contenders) await contender.prepare();
  for (let round = 0; round < setup.runs; round++) {
    // The cold run comes first, and fills it again.
    rmSync(cacheDir, { recursive: true, force: true });
    for (const contender of contenders) await contender.time();
  }
  const { output } = await warm.work([process.execPath, "--import", REPORT_PEAK, CLI]);
  return {
    warm: warm.median,
    cold: cold.median,
    peers: new Map(peers.map(([peer, contender]) => [peer, contender.median])),
    peakMegabytes: (Number(/^peak (\d+)$/m.exec(output)?.[1]) * 1024) / 1e6,
  };
}

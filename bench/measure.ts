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
  /** Of each request to an API, in milliseconds. */
  readonly delay: number;
}

/** Times are medians, in seconds. */
export interface Figures {
  readonly warm: number;
  readonly cold: number;
  readonly peers: ReadonlyMap<string, number>;
  /** Of Tufa's own process. */
  readonly peakMegabytes: number;
}

/** Of Tufa's own process. */
export interface Usage {
  readonly output: string;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

const INIT = ["init", "-input=false"];
export const TUFA = [process.execPath, CLI];
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.log("usage",JSON.stringify(process.resourceUsage())))';

export function median(numbers: readonly number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  return middle.reduce((sum, number) => sum + number) / middle.length;
}

/** Output goes to a file, so that no reader competes for a core. */
export async function execute(
  [program = "", ...args]: readonly string[],
  dir: string,
  env: NodeJS.ProcessEnv,
  expected = 0,
): Promise<{ output: string; seconds: number }> {
  const log = `${dir}.log`;
  const fd = openSync(log, "w");
  const began = performance.now();
  const child = spawn(program, [...args, "-no-color"], { cwd: dir, env, stdio: ["ignore", fd, fd] });
  const [status] = await once(child, "exit").finally(() => closeSync(fd));
  const seconds = (performance.now() - began) / 1000;
  const output = readFileSync(log, "utf8");
  assert.equal(status, expected, `${args.join(" ")} in ${dir} exited with ${status}:\n${output.slice(-600)}`);
  return { output, seconds };
}

export async function usageOf(args: readonly string[], dir: string, env: NodeJS.ProcessEnv): Promise<Usage> {
  const { output } = await execute([process.execPath, "--import", REPORT_USAGE, CLI, ...args], dir, env);
  const usage: NodeJS.ResourceUsage = JSON.parse(/^usage (.*)$/m.exec(output)?.[1] ?? "");
  return {
    output,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMegabytes: (usage.maxRSS * 1024) / 1e6,
  };
}

/** One tool at work on one workload. */
class Contender {
  private readonly times: number[] = [];

  constructor(
    private readonly command: readonly string[],
    private readonly dir: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly workload: Workload,
    private readonly size: number,
  ) {}

  get median(): number {
    return median(this.times);
  }

  async prepare(): Promise<void> {
    const { command, dir, env, workload, size } = this;
    const run = async (args: readonly string[], status = 0): Promise<string> =>
      (await execute([...command, ...args], dir, env, status)).output;
    mkdirSync(dir, { recursive: true });
    workload.write(dir, size);
    await run(INIT);
    await workload.prepare?.({ dir, run }, size);
  }

  async time(): Promise<void> {
    const { command, dir, env, workload } = this;
    workload.reset?.(dir);
    const setUp = workload.startsFresh ? await this.initAfresh() : 0;
    const { output, seconds } = await execute([...command, ...workload.args], dir, env);
    workload.check(output, this.size, dir);
    this.times.push(setUp + seconds);
  }

  usage(): Promise<Usage> {
    this.workload.reset?.(this.dir);
    return usageOf(this.workload.args, this.dir, this.env);
  }

  private async initAfresh(): Promise<number> {
    const { command, dir, env } = this;
    for (const folder of [path.join(dir, ".terraform"), env.TUFA_CACHE_DIR]) {
      if (folder) rmSync(folder, { recursive: true, force: true });
    }
    return (await execute([...command, ...INIT], dir, env)).seconds;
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
  const { peakMegabytes } = await warm.usage();
  return {
    warm: warm.median,
    cold: cold.median,
    peers: new Map(peers.map(([peer, contender]) => [peer, contender.median])),
    peakMegabytes,
  };
}

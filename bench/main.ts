// Times Tufa against OpenTofu and Terraform. docs/performance.md gives the method.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { terraformProgram, tofuProgram } from "../test/support/programs.ts";
import { providerMirror } from "../test/support/providers.ts";
import { GROWTH_WORKLOADS } from "./growth.ts";
import { LATENCY_WORKLOADS, type LatencyFigures, measureLatency } from "./latency.ts";
import { type Figures, measure, type Setup } from "./measure.ts";
import { WORKLOADS } from "./workloads.ts";

const AWS_PROVIDER = "hashicorp/aws/6.46.0";
const PEERS = { OpenTofu: tofuProgram, Terraform: terraformProgram };
const GROUPS = new Map([
  ["latency", Object.keys(LATENCY_WORKLOADS)],
  ["local", Object.keys(WORKLOADS)],
  ["growth", Object.keys(GROWTH_WORKLOADS)],
]);
const USAGE = `Usage: npm run bench -- [--runs N] [--scale K] [--delay MS] [--alone] [--markdown] [WORKLOAD or GROUP...]

  --runs N     Timed runs of each tool and workload; 3 by default.
  --scale K    Multiplies the size of each local and growth workload.
  --delay MS   What each request takes in the latency workloads; 100 by default.
  --alone      Leaves out OpenTofu and Terraform.
  --markdown   Prints the tables of docs/performance.md.

${[...GROUPS].map(([group, names]) => `${group}: ${names.join(", ")}`).join("\n")}`;

function readOptions(): Pick<Setup, "runs" | "scale" | "delay"> & {
  names: string[];
  alone?: boolean;
  markdown?: boolean;
} {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        runs: { type: "string", default: "3" },
        scale: { type: "string", default: "1" },
        delay: { type: "string", default: "100" },
        alone: { type: "boolean" },
        markdown: { type: "boolean" },
      },
    });
    const [runs, scale, delay] = [Number(values.runs), Number(values.scale), Number(values.delay)];
    assert.ok(delay >= 0, "--delay takes a number of milliseconds.");
    assert.ok(runs > 0 && scale > 0, "--runs and --scale take a number above 0.");
    const known = [...GROUPS.values()].flat();
    const names = positionals.length > 0 ? positionals.flatMap((name) => GROUPS.get(name) ?? name) : known;
    for (const name of names) assert.ok(known.includes(name), `There is no workload "${name}".`);
    return { ...values, runs, scale, delay, names };
  } catch (cause) {
    console.error(`${cause instanceof Error ? cause.message : cause}\n\n${USAGE}`);
    return process.exit(2);
  }
}

const seconds = (time: number): string => `${time.toFixed(2)} s`;
const speedUp = (theirs: number, ours: number): string => `${(theirs / ours).toFixed(1)}x`;

function cellsOf({ warm, cold, peers, peakMegabytes }: Figures): string[] {
  const comparisons = [...peers.values()].flatMap((time) => [seconds(time), speedUp(time, warm)]);
  return [seconds(warm), seconds(cold), `${peakMegabytes.toFixed(0)} MB`, ...comparisons];
}

function latencyCellsOf({ tufa, watched, tofu, best }: LatencyFigures): string[] {
  const refused = `${Math.round((100 * tufa.tally.refused) / tufa.tally.requests)}%`;
  const own = [seconds(tufa.seconds), refused, watched === undefined ? "" : seconds(watched)];
  if (!tofu || !best) return own;
  const atBest = [`${seconds(best.seconds)} (${best.parallelism})`, speedUp(best.seconds, tufa.seconds)];
  return [...own, seconds(tofu.seconds), speedUp(tofu.seconds, tufa.seconds), ...atBest];
}

function printRow(name: string, cells: readonly string[], markdown = false): void {
  const padded = [name.padEnd(16), ...cells.map((cell) => cell.padStart(10))];
  console.log(markdown ? `| ${padded.join(" | ")} |` : padded.join(" "));
}

function describeMachine(): string {
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${memory}, ${os.type()}, Node.js ${process.version}`;
}

const { names, runs, scale, delay, alone, markdown } = readOptions();
const peers = new Map<string, string>();
for (const [name, program] of alone ? [] : Object.entries(PEERS)) peers.set(name, await program());
const { cliConfig } = await providerMirror(
  names.some((name) => name.startsWith("aws-") || Object.hasOwn(LATENCY_WORKLOADS, name)) ? [AWS_PROVIDER] : [],
);

// A stray call to AWS stays on this machine, and fails the benchmark.
let awsCalls = 0;
const aws = createServer((_, response) => {
  awsCalls++;
  response.writeHead(400).end();
});
await once(aws.listen(0, "127.0.0.1").unref(), "listening");

const root = mkdtempSync(path.join(os.tmpdir(), "tufa-bench-"));
const inherited = Object.entries(process.env).filter(([name]) => !/^(AWS_|TF_|TUFA_|GO|NODE_OPTIONS)/.test(name));
const env = {
  ...Object.fromEntries(inherited),
  HOME: root,
  TF_CLI_CONFIG_FILE: cliConfig,
  CHECKPOINT_DISABLE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: `http://127.0.0.1:${(aws.address() as AddressInfo).port}`,
};
const setup: Setup = { root, env, peers, runs, scale, delay };

/** Prints a table of the workloads that were asked for, if there are any. */
async function printTable<Workload>(
  workloads: Readonly<Record<string, Workload>>,
  headings: readonly string[],
  rowsOf: (name: string, workload: Workload) => Promise<string[][]>,
): Promise<void> {
  const chosen = Object.entries(workloads).filter(([name]) => names.includes(name));
  if (chosen.length === 0) return;
  console.log();
  printRow("workload", headings, markdown);
  if (markdown) printRow("-".repeat(16), new Array(headings.length).fill("---------:"), markdown);
  for (const [name, workload] of chosen) {
    for (const cells of await rowsOf(name, workload)) printRow(name, cells, markdown);
    assert.equal(awsCalls, 0, `${name} called an AWS API.`);
  }
}

console.log(`${describeMachine()}. Medians of ${runs} runs at scale ${scale}, with ${delay} ms a request.`);
try {
  const besideTofu = alone ? [] : ["OpenTofu", "speed-up", "at its best", "speed-up"];
  await printTable(LATENCY_WORKLOADS, ["Tufa", "refused", "fast part", ...besideTofu], async (name, workload) => [
    latencyCellsOf(await measureLatency(name, workload, setup)),
  ]);
  const besidePeers = [...peers.keys()].flatMap((peer) => [peer, "speed-up"]);
  await printTable(WORKLOADS, ["Tufa, warm", "Tufa, cold", "memory", ...besidePeers], async (name, workload) => [
    cellsOf(await measure(name, workload, setup)),
  ]);
  await printTable(GROWTH_WORKLOADS, ["run", "CPU time", "memory"], async (_, costsOf) =>
    (await costsOf(setup)).map(([what, usage]) => [
      what,
      seconds(usage.cpuSeconds),
      `${usage.peakMegabytes.toFixed(0)} MB`,
    ]),
  );
} finally {
  rmSync(root, { recursive: true, force: true });
}

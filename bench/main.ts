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
import { type Figures, measure, type Setup } from "./measure.ts";
import { WORKLOADS } from "./workloads.ts";

const AWS_PROVIDER = "hashicorp/aws/6.46.0";
const PEERS = { OpenTofu: tofuProgram, Terraform: terraformProgram };
const USAGE = `Usage: npm run bench -- [--runs N] [--scale K] [--alone] [--markdown] [WORKLOAD...]

  --runs N     Timed runs of each tool and workload; 3 by default.
  --scale K    Multiplies the size of each workload.
  --alone      Leaves out OpenTofu and Terraform.
  --markdown   Prints the table of docs/performance.md.

Workloads: ${Object.keys(WORKLOADS).join(", ")}`;

function readOptions(): { names: string[]; runs: number; scale: number; alone?: boolean; markdown?: boolean } {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        runs: { type: "string", default: "3" },
        scale: { type: "string", default: "1" },
        alone: { type: "boolean" },
        markdown: { type: "boolean" },
      },
    });
    const [runs, scale] = [Number(values.runs), Number(values.scale)];
    assert.ok(runs > 0 && scale > 0, "--runs and --scale take a number above 0.");
    for (const name of positionals) assert.ok(Object.hasOwn(WORKLOADS, name), `There is no workload "${name}".`);
    return { ...values, runs, scale, names: positionals.length > 0 ? positionals : Object.keys(WORKLOADS) };
  } catch (cause) {
    console.error(`${cause instanceof Error ? cause.message : cause}\n\n${USAGE}`);
    return process.exit(2);
  }
}

function cellsOf({ warm, cold, peers, peakMegabytes }: Figures): string[] {
  const seconds = (time: number): string => `${time.toFixed(2)} s`;
  const comparisons = [...peers.values()].flatMap((time) => [seconds(time), `${(time / warm).toFixed(1)}x`]);
  return [seconds(warm), seconds(cold), `${peakMegabytes.toFixed(0)} MB`, ...comparisons];
}

function printRow(name: string, cells: readonly string[], markdown = false): void {
  const padded = [name.padEnd(16), ...cells.map((cell) => cell.padStart(10))];
  console.log(markdown ? `| ${padded.join(" | ")} |` : padded.join(" "));
}

function describeMachine(): string {
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${memory}, ${os.type()}, Node.js ${process.version}`;
}

const { names, runs, scale, alone, markdown } = readOptions();
const peers = new Map<string, string>();
for (const [name, program] of alone ? [] : Object.entries(PEERS)) peers.set(name, await program());
const { cliConfig } = await providerMirror(names.some((name) => name.startsWith("aws-")) ? [AWS_PROVIDER] : []);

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
const setup: Setup = { root, env, peers, runs, scale };

const headings = ["Tufa, warm", "Tufa, cold", "memory", ...[...peers.keys()].flatMap((peer) => [peer, "speed-up"])];
console.log(`${describeMachine()}. Medians of ${runs} runs at scale ${scale}.\n`);
printRow("workload", headings, markdown);
if (markdown) printRow("-".repeat(16), new Array(headings.length).fill("---------:"), markdown);
try {
  for (const [name, workload] of Object.entries(WORKLOADS)) {
    if (!names.includes(name)) continue;
    const figures = await measure(name, workload, setup);
    assert.equal(awsCalls, 0, `${name} called an AWS API.`);
    printRow(name, cellsOf(figures), markdown);
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}

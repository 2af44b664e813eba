import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { aliasedQueue, awsProvider, awsStack, REGIONS, RESOURCES_A_STACK } from "./aws.ts";

/** One tool in a folder of its own. */
export interface Site {
  readonly dir: string;
  /** Returns what the command printed, and fails unless it exits with that status. */
  run(args: readonly string[], status?: number): Promise<string>;
}

export interface Workload {
  /** At scale 1. Absent where there is nothing to scale. */
  readonly size?: number;
  readonly args: readonly string[];
  /** Each run begins with no `.terraform` and no cache, as on a CI runner, and `init` is timed with it. */
  readonly startsFresh?: boolean;
  write(dir: string, size: number): void;
  /** Once, after `init`. */
  prepare?(site: Site, size: number): Promise<unknown>;
  /** Before each run. */
  reset?(dir: string): void;
  /** Throws unless the run has done its work. */
  check(output: string, size: number, dir: string): void;
}

interface StoredState {
  resources: { instances: { index_key: number; attributes: { id: string; triggers: { name: string } } }[] }[];
}

const PLAN = ["plan", "-input=false"];
const APPLY = ["apply", "-input=false", "-auto-approve"];

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const keys = (count: number): string[] => upTo(count).map((index) => `k${index}`);
const statePath = (dir: string): string => path.join(dir, "terraform.tfstate");
const readState = (dir: string): StoredState => JSON.parse(readFileSync(statePath(dir), "utf8"));

function copyOf(name: string): Workload["write"] {
  return (dir, size) => {
    cpSync(path.join(import.meta.dirname, "configurations", name), dir, { recursive: true });
    if (size > 0) writeFileSync(path.join(dir, "keys.auto.tfvars.json"), JSON.stringify({ keys: keys(size) }));
  };
}

function writeStacks(dir: string, size: number): void {
  writeFileSync(path.join(dir, "main.tf"), awsProvider(0) + upTo(size).map(awsStack).join(""));
}

function says(output: string, text: string): void {
  assert.ok(output.includes(text), `"${text}" is missing from the output, which ends:\n${output.slice(-600)}`);
}

function adds(output: string, count: number): void {
  says(output, `Plan: ${count} to add, 0 to change, 0 to destroy.`);
}

function refreshes(output: string, count: number): void {
  says(output, "No changes.");
  assert.equal(output.match(/: Refreshing state\.\.\./g)?.length, count);
}

/** To apply every instance would take the peers longer than all their timed runs. */
async function multiplyOneInstance({ dir, run }: Site, size: number): Promise<void> {
  await run([...APPLY, '-var=keys=["k0"]']);
  const state = readState(dir);
  const [resource] = state.resources;
  assert.ok(resource);
  const [first] = resource.instances;
  resource.instances = upTo(size).map((index) => ({
    ...first,
    index_key: index,
    attributes: { id: `${10 ** 15 + index}`, triggers: { name: `item-${index}` } },
  }));
  writeFileSync(statePath(dir), JSON.stringify(state, null, 2));
}

/** Success says nothing of what was checked, so first comes a fault that only the provider can see. */
async function proveProviderIsAsked({ dir, run }: Site): Promise<void> {
  const file = path.join(dir, "fault.tf");
  writeFileSync(file, 'resource "aws_vpc" "fault" {\n  instance_tenancy = "shared"\n}\n');
  says(await run(["validate"], 1), "expected instance_tenancy to be one of");
  rmSync(file);
}

function routeDigest(size: number): string {
  const racks = keys(size).flatMap((key) => upTo(10).map((rack) => ({ name: `${key}-${rack}`, rack })));
  const lines = racks.flatMap(({ name, rack }) =>
    upTo(10).map((port) => `${name}:${9000 + port} 10.0.${rack}.0/24 ${name.toUpperCase()}`),
  );
  return createHash("sha256").update(lines.sort().join("\n")).digest("hex");
}

export const WORKLOADS: Readonly<Record<string, Workload>> = {
  "tiny-plan": {
    args: PLAN,
    write: copyOf("tiny"),
    prepare: ({ run }) => run(APPLY),
    check: (output) => refreshes(output, 3),
  },
  "wide-replan": { size: 1000, args: PLAN, write: copyOf("wide"), prepare: multiplyOneInstance, check: refreshes },
  "wide-apply": {
    size: 1000,
    args: APPLY,
    write: copyOf("wide"),
    reset(dir) {
      for (const file of [statePath(dir), `${statePath(dir)}.backup`]) rmSync(file, { force: true });
    },
    check(output, size, dir) {
      says(output, `Resources: ${size} added, 0 changed, 0 destroyed.`);
      assert.equal(new Set(readState(dir).resources[0]?.instances.map(({ attributes }) => attributes.id)).size, size);
    },
  },
  "many-modules": {
    size: 300,
    args: PLAN,
    write: copyOf("modules"),
    check(output, size) {
      adds(output, size);
      says(output, `listeners = ${2 * size}\n`);
    },
  },
  expressions: {
    size: 100,
    args: PLAN,
    write: copyOf("expressions"),
    check: (output, size) => says(output, routeDigest(size)),
  },
  "chained-for-each": {
    size: 250,
    args: PLAN,
    write: copyOf("chain"),
    check(output, size) {
      adds(output, 3 * size);
      assert.equal(output.match(/"name" += "k\d+"/g)?.length, 3 * size);
    },
  },
  "aws-plan": {
    size: 5,
    args: PLAN,
    write: writeStacks,
    check: (output, size) => adds(output, RESOURCES_A_STACK * size),
  },
  "aws-fresh": {
    size: 5,
    args: PLAN,
    startsFresh: true,
    write: writeStacks,
    check: (output, size) => adds(output, RESOURCES_A_STACK * size),
  },
  "aws-validate": {
    size: 5,
    args: ["validate"],
    write: writeStacks,
    prepare: proveProviderIsAsked,
    check: (output) => says(output, "The configuration is valid"),
  },
  "aws-aliases": {
    size: 6,
    args: PLAN,
    write: (dir, size) => writeFileSync(path.join(dir, "main.tf"), upTo(size).map(aliasedQueue).join("")),
    check(output, size) {
      adds(output, size);
      for (const region of REGIONS.slice(0, size)) says(output, `"${region}"`);
    },
  },
};

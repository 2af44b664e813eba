// Plans that have to wait for an API. docs/performance.md gives the method.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { awsProvider, REGIONS } from "./aws.ts";
import { execute, median, type Setup, TUFA } from "./measure.ts";
import { type Quota, SlowApi, type Tally } from "./slow-api.ts";

/** What OpenTofu is tried at, besides its default of 10. */
const FIXED_PARALLELISMS = [30, 100, 200];
const RIGHT_PLAN = "Plan: 1 to add, 3 to change, 0 to destroy.";

interface LatencyWorkload {
  /** Has parameters named `/last/0` and so on, on which nothing depends. */
  readonly config: string;
  readonly quota?: Quota;
  /** The service and region that something else in the plan might hold back. */
  readonly watched?: string;
}

interface Timed {
  readonly seconds: number;
  readonly tally: Tally;
}

export interface LatencyFigures {
  readonly tufa: Timed;
  /** When Tufa had read all of what is watched, in seconds. */
  readonly watched?: number;
  readonly tofu?: Timed;
  readonly best?: Timed & { readonly parallelism: number };
}

function parameters(name: string, count: number, value = '"first"', more = ""): string {
  return `
resource "aws_ssm_parameter" "${name}" {
  ${more}
  count          = ${count}
  name           = "/${name}/\${count.index}"
  type           = "String"
  insecure_value = ${value}
}
`;
}

function layers(count: number, width: number): string {
  const blocks = Array.from({ length: count }, (_, index) => {
    const value = index > 0 ? `aws_ssm_parameter.layer${index - 1}[count.index].name` : undefined;
    return parameters(index === count - 1 ? "last" : `layer${index}`, width, value);
  });
  return blocks.join("");
}

const LOG_GROUPS = `
resource "aws_cloudwatch_log_group" "logs" {
  count = 200
  name  = "/logs/\${count.index}"
}
`;

export const LATENCY_WORKLOADS: Readonly<Record<string, LatencyWorkload>> = {
  wide: { config: awsProvider(0) + layers(1, 1000) },
  deep: { config: awsProvider(0) + layers(40, 5) },
  throttled: { config: awsProvider(0) + layers(1, 300), quota: { perSecond: 60 } },
  strict: { config: awsProvider(0, undefined, "max_retries = 1") + layers(1, 300), quota: { atOnce: 12 } },
  "mixed-types": { config: awsProvider(0) + LOG_GROUPS + layers(1, 500), watched: `ssm ${REGIONS[0]}` },
  "two-providers": {
    config:
      awsProvider(0) +
      awsProvider(1, "slow") +
      parameters("slow", 200, undefined, "provider = aws.slow") +
      layers(1, 500),
    quota: { perSecond: 60, region: REGIONS[1] },
    watched: `ssm ${REGIONS[0]}`,
  },
};

function middleOf(runs: readonly Timed[]): Timed {
  const middle = median(runs.map(({ seconds }) => seconds));
  const nearest = runs.toSorted((a, b) => Math.abs(a.seconds - middle) - Math.abs(b.seconds - middle))[0];
  assert.ok(nearest);
  return { ...nearest, seconds: middle };
}

export async function measureLatency(name: string, workload: LatencyWorkload, setup: Setup): Promise<LatencyFigures> {
  const api = new SlowApi();
  const env = { ...setup.env, TUFA_CACHE_DIR: path.join(setup.root, "cache"), AWS_ENDPOINT_URL: await api.listen() };
  const tofu = setup.peers.get("OpenTofu");
  const [ours, theirs] = [path.join(setup.root, name, "tufa"), path.join(setup.root, name, "tofu")];
  const plan = async (command: readonly string[], dir: string, ...flags: string[]): Promise<Timed> => {
    const tally = api.begin(setup.delay, workload.quota);
    const { output, seconds } = await execute([...command, "plan", "-input=false", ...flags], dir, env);
    assert.ok(output.includes(RIGHT_PLAN), `The plan in ${dir} is wrong:\n${output.slice(-600)}`);
    return { seconds, tally };
  };

  mkdirSync(ours, { recursive: true });
  writeFileSync(path.join(ours, "main.tf"), workload.config);
  await execute([...TUFA, "init", "-input=false"], ours, env);
  await execute([...TUFA, "apply", "-input=false", "-auto-approve"], ours, env);
  for (const file of ["main.tf", "terraform.tfstate"]) cpSync(path.join(ours, file), path.join(theirs, file));
  if (tofu) await execute([tofu, "init", "-input=false"], theirs, env);
  for (const index of [1, 2, 3]) api.parameters.set(`/last/${index}`, "drifted");
  api.parameters.delete("/last/4");

  const [ourRuns, theirRuns]: [Timed[], Timed[]] = [[], []];
  for (let round = 0; round < setup.runs; round++) {
    ourRuns.push(await plan(TUFA, ours));
    if (tofu) theirRuns.push(await plan([tofu], theirs));
  }
  const tufa = middleOf(ourRuns);
  const watched = workload.watched === undefined ? undefined : tufa.tally.finished.get(workload.watched);
  if (!tofu) return { tufa, watched };

  const byDefault = middleOf(theirRuns);
  let best = { ...byDefault, parallelism: 10 };
  for (const parallelism of FIXED_PARALLELISMS) {
    // A setting at which the plan fails is not the best.
    const run = await plan([tofu], theirs, `-parallelism=${parallelism}`).catch(() => undefined);
    if (run && run.seconds < best.seconds) best = { ...run, parallelism };
  }
  return { tufa, watched, tofu: byDefault, best };
}

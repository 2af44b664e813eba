import { fail } from "../../diagnostics/diagnostic.ts";
import type { Host } from "../../engine/source.ts";
import { Child } from "../../providers/plugin/child.ts";
import type { Environment } from "../../support/environment.ts";
import { type PulumiProject, sdkArguments } from "../project/project.ts";
import { withoutProxyForLoopback } from "../provider/process.ts";
import { type Bag, hasSecret, reveal } from "../provider/properties.ts";
import type { Transcript } from "../provider/transcript.ts";
import type { Monitor } from "./monitor.ts";

/** What Pulumi calls the owner of a stack that has no account. */
const ORGANIZATION = "organization";
/** The engine limits parallel work, so the SDK need not. */
const UNLIMITED = String(2 ** 31 - 1);
const CLEAN_EXIT = "exited with status 0";
const LAST_WORDS_MS = 1000;

export interface Execution {
  readonly project: PulumiProject;
  readonly stack: string;
  readonly env: Environment;
  readonly transcript: Transcript;
}

/** Runs the program until it ends or anything fails. Rejects unless the host has a failure or all went well. */
export async function runProgram(execution: Execution, config: Bag, monitor: Monitor, host: Host): Promise<void> {
  const { project, transcript } = execution;
  const { failures, signal } = host;
  const child = new Child({
    command: process.execPath,
    args: argumentsFor(execution, await monitor.listen(), host.purpose !== "apply"),
    cwd: project.workDir,
    env: environmentFor(execution, config),
    shielded: true,
  });
  transcript.relay(child.stdout);
  transcript.relay(child.stderr);

  let stop = (): void => undefined;
  const stopped = new Promise<undefined>((resolve) => {
    stop = () => resolve(undefined);
  });
  failures.onFailure(stop);
  signal.addEventListener("abort", stop);
  const ending = signal.aborted ? undefined : await Promise.race([child.ended, stopped]);
  signal.removeEventListener("abort", stop);
  const { isComplete } = monitor;
  if (ending) await child.ending(LAST_WORDS_MS);
  await child.close(0);

  if (signal.aborted) fail("Interrupted", "Tufa was asked to stop, and left the remaining work undone.");
  if (failures.any || (ending === CLEAN_EXIT && isComplete)) return;
  const early =
    ending === CLEAN_EXIT ? " before it had finished, as when it calls process.exit or awaits what never comes" : "";
  fail("Pulumi program did not finish", `It ${ending}${early}. What it had not yet declared is left as it is.`);
}

function argumentsFor({ project, stack }: Execution, address: string, isPreview: boolean): string[] {
  const flags = {
    monitor: address,
    engine: address,
    organization: ORGANIZATION,
    project: project.name,
    stack,
    "root-directory": project.dir,
    pwd: project.workDir,
    parallel: UNLIMITED,
  };
  return [
    ...project.options.nodeArgs,
    ...sdkArguments("run", project.workDir),
    ...(isPreview ? ["--dry-run"] : []),
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    project.entry,
  ];
}

function environmentFor({ project, env }: Execution, config: Bag): Environment {
  const { typescript, tsconfig } = project.options;
  return {
    ...withoutProxyForLoopback(env),
    PULUMI_CONFIG: JSON.stringify(reveal(config)),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(Object.keys(config).filter((key) => hasSecret(config[key] ?? null))),
    PULUMI_NODEJS_TYPESCRIPT: String(typescript),
    PULUMI_NODEJS_TSCONFIG_PATH: tsconfig,
    PULUMI_NODEJS_DRY_RUN: undefined,
  };
}

import { existsSync } from "node:fs";
import path from "node:path";
import { error, fail, TufaError } from "../../diagnostics/diagnostic.ts";
import { PLANNING } from "../../engine/purpose.ts";
import { interruption } from "../../engine/runtime.ts";
import type { Host } from "../../engine/source.ts";
import { Child } from "../../providers/plugin/child.ts";
import type { Environment } from "../../support/environment.ts";
import { ORGANIZATION, type PulumiProject } from "../project/project.ts";
import { sdkArguments } from "../project/sdk.ts";
import { configEnvironment } from "../project/stack-config.ts";
import type { Bag } from "../properties/properties.ts";
import { LAST_WORDS_MS, withoutProxyForLoopback } from "../provider/loopback.ts";
import type { Transcript } from "../provider/transcript.ts";
import { unlessFailed } from "./context.ts";
import { UNLIMITED } from "./messages.ts";
import type { Monitor } from "./monitor.ts";

const CLEAN_EXIT = "exited with status 0";
/** How long an interrupted program has for its own handler. */
const CLEAN_UP_MS = 5000;

export interface Execution {
  readonly project: PulumiProject;
  readonly stack: string;
  readonly env: Environment;
  readonly transcript: Transcript;
}

/** The program's process, with the monitor that it talks to. */
export class ProgramProcess {
  private child: Child | undefined;

  constructor(
    private readonly execution: Execution,
    private readonly monitor: Monitor,
    private readonly host: Host,
  ) {}

  /** Resolves when the program has declared everything, or the host has a failure and no operation is in flight. */
  async run(config: Bag): Promise<void> {
    const { execution, monitor } = this;
    const { failures, signal, purpose } = this.host;
    const child = new Child({
      command: process.execPath,
      args: argumentsFor(execution, await monitor.listen(), PLANNING.has(purpose)),
      cwd: execution.project.workDir,
      env: environmentFor(execution, config),
      shielded: true,
    });
    this.child = child;
    execution.transcript.relay(child.stdout);
    execution.transcript.relay(child.stderr);

    const interrupt = (): void => failures.add(interruption());
    signal.addEventListener("abort", interrupt);
    if (signal.aborted) interrupt();
    const ending = await unlessFailed(this.host, Promise.race([child.ended, monitor.held])).catch(() => undefined);
    signal.removeEventListener("abort", interrupt);
    if (ending === undefined && !failures.any) return;

    if (ending !== undefined) await this.judge(child, ending);
    // The first error that it logs is often not the last.
    else if (monitor.hasLoggedError) await child.ending(LAST_WORDS_MS);
    // The operations in flight may still need their hooks.
    await monitor.drain();
    await this.close();
  }

  async close(): Promise<void> {
    const isInterrupted = this.host.signal.aborted;
    if (isInterrupted) this.child?.interrupt();
    await this.child?.close(isInterrupted ? CLEAN_UP_MS : 0);
    this.monitor.close();
  }

  private async judge(child: Child, ending: string): Promise<void> {
    const { failures } = this.host;
    const { isComplete } = this.monitor;
    await child.ending(LAST_WORDS_MS);
    if (failures.any || (ending === CLEAN_EXIT && isComplete)) return;
    const early =
      ending === CLEAN_EXIT ? " before it had finished, as when it calls process.exit or awaits what never comes" : "";
    const detail = `It ${ending}${early}. What it had not yet declared is left as it is.`;
    failures.add(new TufaError([error("Pulumi program did not finish", detail)]));
  }
}

function argumentsFor({ project, stack }: Execution, address: string, isPreview: boolean): string[] {
  const main = path.join(project.workDir, project.entry);
  if (!existsSync(main))
    fail("Program not found", `${project.fileName} names ${main} as its main, and there is nothing there.`);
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
    ...configEnvironment(config),
    PULUMI_NODEJS_TYPESCRIPT: String(typescript),
    PULUMI_NODEJS_TSCONFIG_PATH: tsconfig,
    PULUMI_NODEJS_DRY_RUN: undefined,
  };
}

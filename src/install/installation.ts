import { type Dialect, OPENTOFU } from "../addresses/dialect.ts";
import { diagnosticsIn } from "../diagnostics/causes.ts";
import { error, fail, messageOf, type Report, TufaError } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Environment } from "../support/environment.ts";
import type { CliConfig } from "./cli-config/cli-config.ts";
import type { Downloader } from "./downloader.ts";
import type { InstallEvent } from "./events.ts";
import type { Services } from "./services.ts";

/** The surroundings of one run of `init` or of a command like it. */
export interface Installation {
  /** The root module's folder and `.terraform`, both absolute. */
  readonly dir: string;
  readonly dataDir: string;
  readonly dialect: Dialect;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly report: Report;
  readonly emit: (event: InstallEvent) => void;
  readonly cli: CliConfig;
  readonly http: Downloader;
  readonly services: Services;
}

/**
 * The registry to ask for a source that names none. That is OpenTofu's in either dialect, since Terraform's is for
 * Terraform's users, unless the CLI configuration sends only the dialect's to a server of its own.
 */
export function impliedRegistry({ dialect, cli: { hostServices } }: Installation): string {
  const isRedirected = hostServices.has(dialect.registry) && !hostServices.has(OPENTOFU.registry);
  return isRedirected ? dialect.registry : OPENTOFU.registry;
}

export interface InstallTask {
  readonly summary: string;
  /** Completes the sentence "Could not ...". */
  readonly goal: string;
  readonly range?: Range;
}

/** Servers, archives and programs fail with plain errors that say why. This adds what was being attempted. */
export async function attempt<T>({ summary, goal, range }: InstallTask, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    if (cause instanceof Error && cause.name === "AbortError") {
      fail("Installation interrupted", "It was stopped on request. Run the command again to finish it.");
    }
    throw new TufaError([error(summary, `Could not ${goal}: ${messageOf(cause).trim().replace(/\.$/, "")}.`, range)]);
  }
}

/** Lets every task end, so that none is still writing when the failures of all of them are thrown together. */
export async function settleAll<T>(tasks: Iterable<Promise<T>>): Promise<T[]> {
  const outcomes = await Promise.allSettled(tasks);
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  const diagnostics = failures.flatMap(diagnosticsIn);
  if (diagnostics.length > 0)
    throw new TufaError([...new Map(diagnostics.map((each) => [each.detail, each])).values()]);
  return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
}

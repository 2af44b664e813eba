import { availableParallelism } from "node:os";
import type { ModuleConfig } from "../config/declarations.ts";
import { hclModules } from "../config/module-node.ts";
import { firstProgram } from "../config/program.ts";
import { programRequests, providerSources } from "../config/requirements.ts";
import type { Emit } from "../engine/events.ts";
import { createRuntime, type Runtime } from "../engine/runtime.ts";
import { ProviderPool } from "../providers/pool.ts";
import { recallClearTexts, recallState } from "../secrets/stored.ts";
import type { DeprecationLevel, SourceOptions } from "../sources/tree/options.ts";
import { TreeSource } from "../sources/tree/source.ts";
import { cached } from "../support/memoize.ts";
import { type LoadedConfig, type LoadOptions, loadConfig } from "./config.ts";
import type { Context } from "./context.ts";
import { openPackages, type PackageOptions, type Packages } from "./install/packages.ts";
import type { ProjectSource } from "./programs/source-kind.ts";
import { sourceKindOf } from "./programs/source-kinds.ts";
import { type OpenState, type StateOptions, withState } from "./state/stored-state.ts";

export interface ProjectOptions
  extends PackageOptions,
    LoadOptions,
    Pick<SourceOptions, "generateConfig" | "generateCode"> {
  readonly parallelism?: number;
  readonly allowDeferral?: boolean;
  readonly deprecation?: DeprecationLevel;
  readonly onEvent?: Emit;
}

/** A loaded configuration with its providers, ready for the engine. */
export interface Project {
  readonly config: LoadedConfig;
  readonly packages: Packages;
  readonly source: ProjectSource;
  readonly runtime: Runtime;
  /**
   * Starts the providers that the configuration uses, so that they are up by the time they are needed. With `aliases`,
   * each gets a process for every configuration, as far as there are cores to start them on.
   */
  warm(options?: { readonly aliases: boolean }): void;
}

export async function openProject(context: Context, options: ProjectOptions): Promise<Project> {
  const config = await loadConfig(context, options);
  const { root, variables } = config;
  const packages = await openPackages(context, root, options);
  const { versionFor } = packages;
  const pool = context.session.own(new ProviderPool(packages.resolve, options.allowDeferral));
  const { dir, env, signal, report } = context;
  const { secrets } = context.session;

  const { deprecation, generateConfig, generateCode, parallelism, onEvent = () => undefined } = options;
  const askProvider = providerQuestions(context);
  const given = { deprecation, generateConfig, generateCode };
  const sourceOptions = { ...given, root, variables, dir, env, secrets, versionFor, askProvider };
  const kind = await sourceKindOf(root);
  const source = kind ? await kind.source(context, sourceOptions) : new TreeSource(sourceOptions);
  const stop = (): void => void pool.stop();
  signal.addEventListener("abort", stop);
  context.session.own({ close: async () => signal.removeEventListener("abort", stop) });
  return {
    config,
    packages,
    source,
    runtime: createRuntime({ pool, secrets, signal, parallelism, emit: onEvent, report }),
    warm({ aliases } = { aliases: false }) {
      const most = aliases ? availableParallelism() : 1;
      for (const request of programRequests(root)) pool.warm(request);
      for (const { module, path } of hclModules(root)) {
        for (const [source, used] of aliasesInUse(module)) {
          pool.warm({ source, version: versionFor(path, source) }, Math.min(used.size, most));
        }
      }
    },
  };
}

/** By provider source. */
function aliasesInUse(module: ModuleConfig): Map<string, Set<string | undefined>> {
  const aliases = new Map<string, Set<string | undefined>>();
  for (const { providerSource, provider } of module.resources.values()) {
    aliases.set(providerSource, (aliases.get(providerSource) ?? new Set<string | undefined>()).add(provider.alias));
  }
  return aliases;
}

export async function withProject<T>(
  context: Context,
  options: ProjectOptions,
  use: (project: Project) => Promise<T>,
): Promise<T> {
  const project = await openProject(context, options);
  project.warm();
  return use(project);
}

export function withProjectState<T>(
  context: Context,
  { config: { root } }: Project,
  options: StateOptions,
  use: (opened: OpenState) => Promise<T> | T,
): Promise<T> {
  return withState(context, root, { isRun: true, ...options, requiredProviders: providerSources(root) }, (opened) => {
    recallState(context.session.secrets, opened.state);
    if (firstProgram(root)) recallClearTexts(context.session.secrets, opened.state);
    return use(opened);
  });
}

/** Each question is asked once, however many phases need its answer, and one at a time. */
function providerQuestions({ ask }: Context): SourceOptions["askProvider"] {
  if (!ask) return undefined;
  const answers = new Map<string, Promise<string>>();
  let previous: Promise<unknown> = Promise.resolve();
  return (provider, argument, description, secret) => {
    const title = `${provider}.${argument}`;
    const answer = cached(answers, title, () => previous.then(() => ask({ title, description, secret })));
    previous = answer;
    return answer;
  };
}

import { existsSync } from "node:fs";
import path from "node:path";
import type { ModuleNode } from "../../config/module-node.ts";
import { evaluateSource } from "../../config/module-source.ts";
import { programRequests } from "../../config/requirements.ts";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import { recordsInUse } from "../../engine/provider-records.ts";
import type { Installation } from "../../install/installation.ts";
import { copyAsRoot } from "../../install/modules/copy-as-root.ts";
import { installProviders, installRequests, selectProviders } from "../../install/providers/install.ts";
import type { Locks } from "../../install/providers/lock.ts";
import { changedLockFiles, readLocks, writeLocks } from "../../install/providers/lock-file.ts";
import { LOCK_FILE } from "../../install/providers/lock-syntax.ts";
import { configuredOrigins, originsOf } from "../../install/providers/origins.ts";
import { isInstallable, type Requirements } from "../../install/providers/requirements.ts";
import { withSubstitutes } from "../../install/providers/substitutes.ts";
import { reattachedEndpoints } from "../../providers/plugin/reattach.ts";
import { followsLockFile, type ProviderRequest } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import { State } from "../../state/state.ts";
import { addToGroup } from "../../support/groups.ts";
import { loadRoot } from "../config.ts";
import type { Context } from "../context.ts";
import { checkDialectStays } from "../dialect.ts";
import { sourceKindOf } from "../programs/source-kinds.ts";
import { initBackend } from "../state/backend-init.ts";
import { withState } from "../state/stored-state.ts";
import { withInstallation } from "./installation.ts";
import { installedModules, installModules, type LoadedModules, type ModuleOptions } from "./modules.ts";
import { openPackages, overridesWarning } from "./packages.ts";
import { withStateDialect } from "./state-dialect.ts";

export interface InitOptions extends ModuleOptions {
  /** False leaves the backend as an earlier init set it up. */
  readonly backend?: boolean;
  /** Each is `name=value` or the name of a file. */
  readonly backendConfig?: readonly string[];
  readonly reconfigure?: boolean;
  readonly migrateState?: boolean;
  readonly forceCopy?: boolean;
  readonly lock?: boolean;
  /** In milliseconds. */
  readonly lockTimeout?: number;
  /** A module to copy into the folder first, which must be empty. */
  readonly fromModule?: string;
  /** False uses the modules that are already installed. */
  readonly get?: boolean;
  /** Filesystem mirrors that replace every other source of providers. */
  readonly pluginDirs?: readonly string[];
  readonly lockfile?: "readonly";
  /** Where no one version of a provider suits all modules, give each module its own. */
  readonly perModuleVersions?: boolean;
  /** Providers to install besides those that the modules and the state name. */
  readonly requests?: readonly ProviderRequest[];
}

export interface InitResult {
  /** There is no configuration, so nothing was done. */
  readonly empty: boolean;
  /** The names of the lock files, if they changed. */
  readonly writtenLockFiles: readonly string[];
}

/** Makes a folder ready for the other use cases: its backend, its modules and its providers. */
export async function init(outer: Context, options: InitOptions = {}): Promise<InitResult> {
  checkOptions(options);
  const { fromModule, onEvent: emit = () => undefined } = options;
  if (fromModule) await withInstallation(outer, options, (installation) => copyAsRoot(installation, fromModule));
  const root = await loadRoot(outer, options);
  if (fromModule) refuseCallsLeftBehind(outer, root);
  if (root.module.files.length === 0 && !options.requests) return { empty: true, writtenLockFiles: [] };

  if (options.backend !== false && !outer.backendConfig) {
    emit({ type: "install_stage", stage: "backend" });
    await initBackend(outer, root, { ...options, onMessage: (text) => emit({ type: "backend_message", text }) });
  }
  const context = await withStateDialect(outer, root, { useSavedBackend: options.backend === false });
  return withInstallation(context, options, async (installation) => {
    const modules = await (options.get === false
      ? installedModules(context, options)
      : installModules(context, installation, options));
    const { requirements, requests } = await allNeeds(context, modules, options);
    emit({ type: "install_stage", stage: "providers" });
    const writtenLockFiles = await initProviders(context, installation, requirements, { ...options, requests });
    const kind = await sourceKindOf(modules.root);
    const quiet = { ...context, report: () => undefined };
    await kind?.finishInit?.(context, modules.root, (await openPackages(quiet, modules.root)).resolve);
    return { empty: false, writtenLockFiles };
  });
}

function refuseCallsLeftBehind({ dir }: Context, root: ModuleNode): void {
  for (const call of root.module.calls.values()) {
    const { sourceText } = evaluateSource(call, root);
    if (!sourceText.startsWith("../") || existsSync(path.resolve(dir, sourceText))) continue;
    const detail =
      `${sourceText} is outside the copied folder. OpenTofu and Terraform install such a module too, and Tufa does not. ` +
      'Copy it there or change this source, and run "tufa init".';
    fail("Unsupported use of -from-module", detail, call.source.range);
  }
}

function checkOptions({ upgrade, lockfile, reconfigure, migrateState }: InitOptions): void {
  const summary = "Conflicting options";
  if (upgrade && lockfile === "readonly")
    fail(summary, "-upgrade changes the lock file, which -lockfile=readonly forbids.");
  if (reconfigure && migrateState)
    fail(summary, "-reconfigure leaves the state behind and -migrate-state moves it. Choose one.");
}

/** Objects in state need their providers in order to be destroyed, whether or not the configuration has them. */
async function allNeeds(
  context: Context,
  { root, requirements }: LoadedModules,
  options: InitOptions,
): Promise<{ requirements: Requirements; requests: ProviderRequest[] }> {
  const declared = [...programRequests(root), ...(options.requests ?? [])];
  const stateOptions = {
    lock: false,
    useSavedBackend: options.backend === false,
    requiredProviders: [...requirements.keys(), ...declared.map(({ source }) => source)],
  } as const;
  const reading = withState(context, root, stateOptions, (opened) => opened.state);
  // -backend=false is for checks that have neither the state's credentials nor its key.
  const state = (await (options.backend === false ? reading.catch(ignoreFailure) : reading)) ?? new State();
  const recorded = [...recordsInUse(state).values()].map(({ request }) => request);
  const distinct = new Map([...recorded, ...declared].map((request) => [requestIdentity(request), request]));
  const requests = [...distinct.values()].filter(({ source }) => isInstallable(source));
  // The objects of a provider that is requested by version or URL may have come from that request alone.
  const requested = new Set(requests.filter((request) => !followsLockFile(request)).map(({ source }) => source));
  const seen = new Set<string>();
  for (const { provider, address } of state.objects()) {
    if (requested.has(provider.source) && !requirements.has(provider.source)) continue;
    const module = address.module.map((step) => step.name);
    const key = [provider.source, ...module].join(" ");
    if (!seen.has(key)) addToGroup(requirements, provider.source, { module, constraints: [] });
    seen.add(key);
  }
  for (const { source } of requests.filter(followsLockFile)) {
    addToGroup(requirements, source, { module: [], constraints: [] });
  }
  return { requirements, requests };
}

async function initProviders(
  context: Context,
  installation: Installation,
  requirements: Requirements,
  options: InitOptions,
): Promise<string[]> {
  const overrides = installation.cli.providerInstallation?.devOverrides;
  if (overrides?.size) context.report(overridesWarning(overrides));
  const mirrors = (options.pluginDirs ?? []).map(
    (dir) => ({ kind: "filesystem_mirror", path: path.resolve(context.dir, dir) }) as const,
  );
  const configured =
    mirrors.length > 0 ? originsOf(installation, mirrors) : configuredOrigins(installation, context.originalDir);
  const origins = withSubstitutes(installation, configured, requirements);

  // A provider that somebody else runs is neither installed nor locked, though a lock that it already has stays.
  const unmanaged = reattachedEndpoints(context.env, installation.dialect.registry);
  const previous = readLocks(context.dir);
  const kept = [...previous].filter(([source]) => unmanaged.has(source) && requirements.has(source));
  const managed = new Map([...requirements].filter(([source]) => !unmanaged.has(source)));

  checkDialectStays(context, [...managed.keys()]);
  const selected = await selectProviders(installation, managed, { ...options, origins, locks: previous });
  if (options.lockfile === "readonly") checkSameProviders(previous, new Map([...kept, ...selected]));
  const locks = new Map([...kept, ...(await installProviders(installation, selected, origins))]);
  const requests = (options.requests ?? []).filter(
    (request) => !unmanaged.has(request.source) && (!followsLockFile(request) || request.checksums?.length),
  );
  await installRequests(installation, requests, { locks, origins });

  if (options.lockfile !== "readonly") return writeLocks(context.dir, previous, locks, installation.dialect);
  const outdated = changedLockFiles(previous, locks);
  if (outdated.length > 0) {
    const detail = `Run "tufa init" without -lockfile=readonly to add what is new to ${outdated.join(" and ")}.`;
    context.report(warning("Provider lock file not updated", detail));
  }
  return [];
}

function checkSameProviders(previous: Locks, next: Locks): void {
  const changed = [...previous.keys(), ...next.keys()].filter((source) => previous.has(source) !== next.has(source));
  if (changed.length === 0) return;
  fail(
    "Provider dependency changes detected",
    `${LOCK_FILE} would have to gain or lose ${changed.join(", ")}. Run "tufa init" without -lockfile=readonly.`,
  );
}

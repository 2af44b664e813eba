import { BUILTIN_PROVIDER } from "../../addresses/provider.ts";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { programRequests } from "../../config/requirements.ts";
import { type Diagnostic, error, fail, throwOrReport, warning } from "../../diagnostics/diagnostic.ts";
import { loadCliConfig } from "../../install/cli-config/cli-config.ts";
import { isDirectory } from "../../install/files.ts";
import { firstUnmet, type InstalledPackage, inspectPackage } from "../../install/providers/installed.ts";
import { providersRoot, unpackedPath } from "../../install/providers/layout.ts";
import type { Locks } from "../../install/providers/lock.ts";
import { readLocks } from "../../install/providers/lock-file.ts";
import { moduleVersion } from "../../install/providers/module-versions.ts";
import { type RequestedPackage, requestedPackage } from "../../install/providers/requests.ts";
import { configRequirements, isInstallable, type Requirement } from "../../install/providers/requirements.ts";
import { describeRequirements, unmetRequirements } from "../../install/providers/select.ts";
import { builtinPackage } from "../../providers/builtin/package.ts";
import type { Endpoint } from "../../providers/plugin/endpoint.ts";
import { pluginPackage, reattachedPackage } from "../../providers/plugin/package.ts";
import { reattachedEndpoints } from "../../providers/plugin/reattach.ts";
import {
  followsLockFile,
  type ProviderPackage,
  type ProviderRequest,
  type ResolvePackage,
} from "../../providers/provider.ts";
import { cached } from "../../support/memoize.ts";
import { type Context, dataDir } from "../context.ts";
import { folderDialect } from "../dialect.ts";
import { providerKind } from "../programs/source-kinds.ts";
import { checkBackend, remoteStateReader } from "../state/remote-state.ts";

/** The provider programs that a working directory can run. */
export interface Packages {
  readonly resolve: ResolvePackage;
  /** The module's own version of a provider, if `init` gave it one. Undefined means the locked version. */
  versionFor(modulePath: readonly string[], source: string): string | undefined;
}

export interface PackageOptions {
  /** Any locked version will do, whatever the constraints say now: nothing is going to be planned. */
  readonly anyVersion?: boolean;
}

/** Given a configuration, this also checks that the lock file meets its requirements. */
export async function openPackages(
  context: Context,
  root: ModuleNode | undefined,
  { anyVersion = false }: PackageOptions = {},
): Promise<Packages> {
  const packages = new InstalledPackages(context, root);
  if (root) packages.checkLocks(root, anyVersion);
  return packages;
}

export function overridesWarning(overrides: ReadonlyMap<string, string>): Diagnostic {
  const list = [...overrides].map(([source, dir]) => `\n  - ${displayProviderSource(source)} in ${dir}`).join("");
  return warning(
    "Provider development overrides are in effect",
    `The CLI configuration replaces these providers with local builds:${list}\n\n` +
      'They need no "tufa init". State that they write may not suit any published release.',
  );
}

class InstalledPackages implements Packages {
  private readonly locks: Locks;
  private readonly endpoints: ReadonlyMap<string, Endpoint>;
  private readonly overrides: ReadonlyMap<string, string>;
  /** By folder, or by source for those that have none. */
  private readonly opened = new Map<string, ProviderPackage>();

  constructor(
    private readonly context: Context,
    private readonly root: ModuleNode | undefined,
  ) {
    const { env, originalDir, report } = context;
    this.locks = readLocks(context.dir);
    const dialect = root?.module.dialect ?? folderDialect(context);
    this.endpoints = reattachedEndpoints(env, dialect.registry);
    this.overrides = loadCliConfig(env, originalDir, report, dialect).providerInstallation?.devOverrides ?? new Map();
    if (this.overrides.size > 0) report(overridesWarning(this.overrides));
  }

  readonly resolve: ResolvePackage = async (request) => {
    const { source } = request;
    const { context } = this;
    if (source === BUILTIN_PROVIDER) {
      return this.once(source, () =>
        builtinPackage({ readRemoteState: remoteStateReader(context, this.root), checkBackend }),
      );
    }
    const kind = await providerKind(source);
    if (kind) return kind.openProvider(context, this.root, request);
    if (request.parameterization) {
      const detail = `${displayProviderSource(source)} is a plugin, and the plugin protocol has no parameterization.`;
      fail("Invalid provider request", detail);
    }
    const endpoint = this.endpoints.get(source);
    if (endpoint) return this.once(source, () => reattachedPackage({ source, endpoint }));

    const override = this.overrides.get(source);
    if (override !== undefined && !isDirectory(override)) {
      fail(
        "Provider not found",
        `dev_overrides puts ${displayProviderSource(source)} in ${override}, which is not a folder.`,
      );
    }
    const directory = override ?? (await this.verifiedDirectory(this.settled(request)));
    const { dir: cwd, env, signal } = context;
    const cacheable = override === undefined;
    const options = { source, directory, cwd, env, signal, cacheable, secrets: context.session.secrets };
    return this.once(`${source} ${directory}`, () => pluginPackage(options));
  };

  readonly versionFor = (modulePath: readonly string[], source: string): string | undefined => {
    const lock = this.locks.get(source);
    const version = lock?.perModule && moduleVersion(lock.perModule.modules, modulePath);
    return version === lock?.version ? undefined : version;
  };

  checkLocks(root: ModuleNode, anyVersion: boolean): void {
    const problems = [...configRequirements(root)]
      .filter(([source]) => isInstallable(source) && !this.endpoints.has(source) && !this.overrides.has(source))
      .filter(([source]) => !(anyVersion && this.locks.has(source)))
      .flatMap(([source, requirements]) => this.lockProblem(source, requirements) ?? []);
    throwOrReport(problems, this.context.report);
  }

  private lockProblem(source: string, requirements: readonly Requirement[]): Diagnostic | undefined {
    const lock = this.locks.get(source);
    const unmet = lock ? unmetRequirements(lock, requirements) : requirements;
    if (unmet.length === 0) return undefined;
    const name = displayProviderSource(source);
    const detail = lock
      ? `The locked version of ${name} does not meet these constraints:${describeRequirements(unmet)}\n\n` +
        'Run "tufa init -upgrade" to select another.'
      : `The configuration needs ${name}, and no version of it is selected. Run "tufa init".`;
    return error("Inconsistent dependency lock file", detail, unmet[0]?.range);
  }

  /** Objects that another tool made name no version, and the lock file has none if only programs ask for the provider. */
  private settled(request: ProviderRequest): ProviderRequest {
    if (!this.root || !followsLockFile(request) || this.locks.has(request.source)) return request;
    return programRequests(this.root).find(({ source }) => source === request.source) ?? request;
  }

  private async verifiedDirectory(request: ProviderRequest): Promise<string> {
    const summary = "Required plugins are not installed";
    const name = displayProviderSource(request.source);
    const wanted =
      requestedPackage(request, this.locks) ?? fail(summary, `No version of ${name} is selected. Run "tufa init".`);
    const builds = wanted.substitute ? [wanted, wanted.substitute] : [wanted];
    const problems = [];
    for (const build of builds) {
      const directory = unpackedPath(providersRoot(dataDir(this.context), build.downloadUrl), build);
      const found = await inspectPackage(directory, this.context.env);
      const problem = found && checksumProblem(found, build, followsLockFile(request));
      if (found && !problem) return directory;
      if (problem) problems.push(problem);
    }
    const release = `${name} v${wanted.version}`;
    if (problems.length === 0) fail(summary, `${release} is not installed in this working directory. Run "tufa init".`);
    return fail(
      "Provider package does not match its checksums",
      `The installed ${release} ${problems[0]}. Run "tufa init" to install it again.`,
    );
  }

  private once(key: string, open: () => ProviderPackage): ProviderPackage {
    return cached(this.opened, key, () => this.context.session.own(open()));
  }
}

/** Where no checksum is on record, the receipt shows that this is the package that `init` verified. */
function checksumProblem(
  found: InstalledPackage,
  { expectations }: RequestedPackage,
  isLocked: boolean,
): string | undefined {
  const due = expectations.filter(({ unlessSigned }) => !(unlessSigned && found.hasReceipt));
  const unmet = firstUnmet(found.hashes, due);
  if (unmet) return `matches no checksum from ${unmet.from}`;
  const isPinned = isLocked || expectations.some(({ hashes }) => hashes.length > 0);
  return isPinned || found.hasReceipt ? undefined : 'is not as "tufa init" left it';
}

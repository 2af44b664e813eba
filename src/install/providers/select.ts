import { displayProviderSource } from "../../addresses/provider-source.ts";
import { formatModuleNames } from "../../addresses/resource.ts";
import { compareVersions, formatVersion, parseVersion, type Version } from "../../addresses/version.ts";
import {
  type Constraints,
  formatConstraints,
  newestSatisfying,
  satisfies,
} from "../../addresses/version-constraints.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderLock } from "./lock.ts";
import { moduleVersion } from "./module-versions.ts";
import { combinedConstraints, type Requirement } from "./requirements.ts";

const LISTED_VERSIONS = 3;

export interface VersionQuery {
  readonly source: string;
  readonly requirements: readonly Requirement[];
  /** Absent when there is none, or when upgrading. */
  readonly lock?: ProviderLock;
  /** Modules may get different versions, if no one version suits them all. */
  readonly perModule: boolean;
  /** Called only when the lock does not settle the matter. */
  available(): Promise<readonly Version[]>;
}

/** The requirements that the locked versions do not meet. */
export function unmetRequirements(lock: ProviderLock, requirements: readonly Requirement[]): Requirement[] {
  const combined = combinedConstraints(requirements);
  if (!lock.perModule && !satisfies(parseVersion(lock.version), combined)) return excluding(requirements, lock.version);
  return requirements.filter(({ module, constraints }) => {
    const version = (lock.perModule && moduleVersion(lock.perModule.modules, module)) ?? lock.version;
    return !allows(constraints, version);
  });
}

function excluding(requirements: readonly Requirement[], version: string): Requirement[] {
  return requirements.filter(
    ({ constraints }) => constraints.length > 0 && !satisfies(parseVersion(version), constraints),
  );
}

/** Unlike `satisfies`, this accepts a prerelease that another module has asked for. */
function allows(constraints: Constraints, version: string): boolean {
  const parsed = parseVersion(version);
  return satisfies(parsed, [...constraints, { operator: "=", version: parsed, precision: 3 }]);
}

/** Chooses the versions of one provider. The result has no checksums yet. */
export async function selectVersions(query: VersionQuery): Promise<ProviderLock> {
  const { requirements, lock } = query;
  if (lock && unmetRequirements(lock, requirements).length === 0) return assign(query, lock.version, []);

  const available = await query.available().catch((cause: unknown) => {
    if (lock && !query.perModule) outdatedLock(query, lock.version);
    throw cause;
  });
  const common = newestSatisfying(available, combinedConstraints(requirements));
  if (common && lock && !lock.perModule) outdatedLock(query, lock.version);
  if (common && !lock) return assign(query, formatVersion(common), available);

  const constrained = requirements.filter(({ constraints }) => constraints.length > 0);
  const eachIsSatisfiable = constrained.every(({ constraints }) => newestSatisfying(available, constraints));
  const base = eachIsSatisfiable ? rootVersion(constrained, available) : undefined;
  if (!base || !query.perModule) noMatch(query, available, base !== undefined);
  return assign(query, lock?.version ?? formatVersion(base), available);
}

/** The root module's choice, or else the newest among those of the modules nearest to it, so none goes unused. */
function rootVersion(constrained: readonly Requirement[], available: readonly Version[]): Version | undefined {
  const depth = constrained.reduce((least, { module }) => Math.min(least, module.length), Number.POSITIVE_INFINITY);
  const nearest = constrained.filter(({ module }) => module.length === depth);
  if (depth === 0) return newestSatisfying(available, combinedConstraints(nearest));
  return nearest
    .flatMap(({ constraints }) => newestSatisfying(available, constraints) ?? [])
    .sort(compareVersions)
    .at(-1);
}

/** Each module keeps its recorded version, or else shares its caller's, or else gets the newest that it accepts. */
function assign(query: VersionQuery, base: string, available: readonly Version[]): ProviderLock {
  const recorded = query.lock?.perModule?.modules;
  const modules = new Map<string, string>();
  for (const { module, constraints } of query.requirements.toSorted((a, b) => a.module.length - b.module.length)) {
    const address = formatModuleNames(module);
    const kept = module.length === 0 ? base : (modules.get(address) ?? recorded?.get(address));
    if (kept !== undefined && !allows(constraints, kept)) outdatedLock(query, kept);
    if (module.length === 0) continue;
    const shared = kept ?? moduleVersion(modules, module) ?? (recorded && moduleVersion(recorded, module)) ?? base;
    const newest = allows(constraints, shared) ? undefined : newestSatisfying(available, constraints);
    modules.set(address, newest ? formatVersion(newest) : shared);
  }
  const onBase = query.requirements.filter(({ module }) => (moduleVersion(modules, module) ?? base) === base);
  const differ = onBase.length < query.requirements.length;
  return {
    version: base,
    constraints: formatConstraints(combinedConstraints(onBase)),
    hashes: [],
    perModule: differ ? { modules, hashes: new Map() } : undefined,
  };
}

export function describeRequirements(requirements: readonly Requirement[]): string {
  return requirements
    .filter(({ constraints }) => constraints.length > 0)
    .map(
      ({ module, constraints }) =>
        `\n  - ${formatModuleNames(module) || "root module"}: ${formatConstraints(constraints)}`,
    )
    .join("");
}

function outdatedLock({ source, requirements }: VersionQuery, version: string): never {
  const unmet = excluding(requirements, version);
  return fail(
    "Failed to resolve provider packages",
    `${displayProviderSource(source)} is locked at ${version}, which these constraints exclude:` +
      `${describeRequirements(unmet)}\n\nRun "tufa init -upgrade" to select another version.`,
    unmet[0]?.range,
  );
}

/** A mirror that lags behind its registry is the usual reason why a release that exists is not found. */
function describeAvailable(available: readonly Version[]): string {
  const newest = available.toSorted(compareVersions).slice(-LISTED_VERSIONS).map(formatVersion);
  return newest.length > 0 ? `\n\nThe newest on offer: ${newest.join(", ")}.` : "";
}

function noMatch({ source, requirements }: VersionQuery, available: readonly Version[], couldDiffer: boolean): never {
  const listed = describeRequirements(requirements);
  const offer = couldDiffer
    ? '\n\nEach module could be satisfied alone. To give each its own version, run "tufa init -per-module-versions". ' +
      "OpenTofu and Terraform cannot run such a configuration."
    : describeAvailable(available);
  return fail(
    "Failed to resolve provider packages",
    listed
      ? `No available release of ${displayProviderSource(source)} meets all of these constraints:${listed}${offer}`
      : `${displayProviderSource(source)} has no release. A prerelease is used only if a constraint names it exactly.`,
    requirements.find(({ constraints }) => constraints.length > 0)?.range,
  );
}

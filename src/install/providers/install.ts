import { BUILTIN_PROVIDER } from "../../addresses/provider.ts";
import { displayProviderSource, isBuiltinProvider, splitProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion } from "../../addresses/version.ts";
import { formatConstraints } from "../../addresses/version-constraints.ts";
import { fail, warning } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { sortedMap } from "../../values/order.ts";
import { attempt, type Installation, settleAll } from "../installation.ts";
import { currentPlatform } from "./layout.ts";
import type { Locks, ProviderLock } from "./lock.ts";
import { addChecksums, inheritedLock, lockedChecksums, lockedVersions, withChecksums } from "./lock.ts";
import { availableVersions, downloadOrigin, type Origins } from "./origins.ts";
import { lockedPackage, type RequestedPackage, requestedPackage } from "./requests.ts";
import { combinedConstraints, isInstallable, type Requirement, type Requirements } from "./requirements.ts";
import { selectVersions } from "./select.ts";
import { ensureInstalled } from "./store.ts";

export interface SelectOptions {
  readonly origins: Origins;
  readonly locks: Locks;
  readonly upgrade?: boolean;
  readonly perModuleVersions?: boolean;
}

/** The versions to use, each with the checksums that were already locked for it. */
export async function selectProviders(
  installation: Installation,
  requirements: Requirements,
  options: SelectOptions,
): Promise<Locks> {
  const selections = [...sortedMap(requirements)].map(async ([source, list]) => {
    if (isBuiltinProvider(source)) checkBuiltin(installation, source, list);
    return isInstallable(source) ? [[source, await selectProvider(installation, source, list, options)] as const] : [];
  });
  return new Map((await settleAll(selections)).flat());
}

function checkBuiltin({ emit }: Installation, source: string, requirements: readonly Requirement[]): void {
  const summary = "Invalid dependency on built-in provider";
  const range = requirements[0]?.range;
  if (source !== BUILTIN_PROVIDER) fail(summary, `The only built-in provider is ${BUILTIN_PROVIDER}.`, range);
  if (combinedConstraints(requirements).length > 0) fail(summary, `${source} has no versions to constrain.`, range);
  emit({ type: "provider_built_in", source });
}

async function selectProvider(
  { emit, report }: Installation,
  source: string,
  requirements: readonly Requirement[],
  { origins, locks, upgrade, perModuleVersions }: SelectOptions,
): Promise<ProviderLock> {
  const name = displayProviderSource(source);
  if (splitProviderSource(source).namespace === "-") {
    const remedy = 'Give it a namespace with "tufa state replace-provider".';
    fail("Invalid legacy provider address", `${source} is an address from before Terraform 0.13. ${remedy}`);
  }
  const inherited = upgrade ? undefined : inheritedLock(locks, source);
  if (inherited) {
    const detail = `Terraform locked ${name} at ${inherited.version}. That version is kept; its checksums are replaced, since the two registries serve different builds.`;
    report(warning("Dependency lock file entries automatically updated", detail));
  }
  const previous = locks.get(source);
  const lock = upgrade ? undefined : (previous ?? inherited);
  const constraints = formatConstraints(combinedConstraints(requirements));
  emit(lock ? { type: "provider_locked", source } : { type: "provider_finding", source, constraints });
  const task = {
    summary: "Failed to query available provider packages",
    goal: `list the versions of ${name}`,
    range: requirements[0]?.range,
  };
  const selected = await selectVersions({
    source,
    requirements,
    lock,
    perModule: perModuleVersions === true || previous?.perModule !== undefined,
    available: () => attempt(task, () => availableVersions(origins(source), source)),
  });
  // A registry is not asked about a locked version. Folders are, so that -plugin-dir really is the only source.
  if (lock && origins(source).every((origin) => origin.isLocal)) {
    await attempt({ ...task, goal: `find ${name}` }, async () => {
      const offered = (await availableVersions(origins(source), source)).map(formatVersion);
      const gone = lockedVersions(selected).find((version) => !offered.includes(version));
      if (gone) throw new Error(`the locked version ${gone} is no longer available. Run "tufa init -upgrade"`);
    });
  }
  return withChecksums(selected, (version) => lockedChecksums(previous, version));
}

/** Installs every selected version at once, and returns the selections with their checksums complete. */
export async function installProviders(installation: Installation, selected: Locks, origins: Origins): Promise<Locks> {
  const localOnly = new Set<string>();
  const installs = [...selected].map(async ([source, lock]) => {
    const completed = await withChecksums(lock, async (version) => {
      const known = lockedChecksums(lock, version);
      const wanted = { ...lockedPackage({ source, version }, known), origins: origins(source) };
      const { localOnly: isLocalOnly, lockHashes, isSubstitute } = await ensureInstalled(installation, wanted);
      if (isLocalOnly) localOnly.add(displayProviderSource(source));
      return addChecksums(known, lockHashes, isSubstitute);
    });
    return [source, completed] as const;
  });
  const locks = new Map(await settleAll(installs));
  if (localOnly.size > 0) {
    const detail =
      `The checksums of ${[...localOnly].sort().join(", ")} were worked out here, so they hold for ${currentPlatform()} only. ` +
      'To add those of another platform, run "tufa providers lock -platform=OS_ARCH".';
    installation.report(warning("Incomplete lock file information for providers", detail));
  }
  return locks;
}

/** Installs what programs and state ask for by version, URL or checksum. None of it enters the lock file. */
export async function installRequests(
  installation: Installation,
  requests: readonly ProviderRequest[],
  { locks, origins }: Pick<SelectOptions, "locks" | "origins">,
): Promise<void> {
  const packages = new Map<string, RequestedPackage>();
  for (const request of requests) {
    const found = isInstallable(request.source) && requestedPackage(request, locks);
    if (!found) continue;
    const key = JSON.stringify([found.source, found.version, found.downloadUrl?.replace(/\/$/, "")]);
    packages.set(key, combined(found, packages.get(key)));
  }
  await settleAll(
    [...packages.values()].map((each) => {
      const from = each.downloadUrl ? [downloadOrigin(new URL(each.downloadUrl))] : origins(each.source);
      return ensureInstalled(installation, { ...each, origins: from, unlocked: true });
    }),
  );
}

/** One package that must meet what two requests expect. */
function combined(wanted: RequestedPackage, other: RequestedPackage | undefined): RequestedPackage {
  const expectations = [...(other?.expectations ?? []), ...wanted.expectations];
  return { ...wanted, expectations, substitute: wanted.substitute && combined(wanted.substitute, other?.substitute) };
}

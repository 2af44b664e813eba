import { OPENTOFU, twinSource } from "../../addresses/dialect.ts";
import { settleAll } from "../installation.ts";
import type { ModuleVersions } from "./module-versions.ts";

export interface ProviderLock {
  readonly version: string;
  /** In normal form; empty when there are none. Only a record of why the version was chosen. */
  readonly constraints: string;
  readonly hashes: readonly string[];
  /** Present when modules use different versions of the provider. */
  readonly perModule?: ModuleVersions;
  /** By version: what OpenTofu's build of a provider that Terraform locked has besides the checksums above. */
  readonly substitutes?: ReadonlyMap<string, readonly string[]>;
}

/** By provider source. */
export type Locks = ReadonlyMap<string, ProviderLock>;

/** The checksums that a version's package must match one of; none if the version is not locked. */
function lockedHashes(lock: ProviderLock | undefined, version: string): readonly string[] {
  const hashes = lock?.version === version ? lock.hashes : (lock?.perModule?.hashes.get(version) ?? []);
  return hashes.filter((hash) => /^(?:h1|zh):/.test(hash));
}

export function lockedVersions(lock: ProviderLock): string[] {
  return [...new Set([lock.version, ...(lock.perModule?.modules.values() ?? [])])];
}

/** The checksums of one version's packages. */
export interface Checksums {
  readonly own: readonly string[];
  /** Those of OpenTofu's build, where that stands in for Terraform's. */
  readonly substitute: readonly string[];
}

export function lockedChecksums(lock: ProviderLock | undefined, version: string): Checksums {
  return { own: lockedHashes(lock, version), substitute: lock?.substitutes?.get(version) ?? [] };
}

/** A substitute's checksums never enter the lock file, where they would make Terraform refuse its own build. */
export function addChecksums(
  { own, substitute }: Checksums,
  added: readonly string[],
  isSubstitute: boolean,
): Checksums {
  if (!isSubstitute) return { own: [...own, ...added], substitute };
  return { own, substitute: [...substitute, ...added.filter((hash) => !own.includes(hash))] };
}

/** The lock with each of its versions given the checksums that `checksumsOf` returns. */
export async function withChecksums(
  lock: ProviderLock,
  checksumsOf: (version: string) => Checksums | Promise<Checksums>,
): Promise<ProviderLock> {
  const all = await settleAll(
    lockedVersions(lock).map(async (version) => ({ version, ...(await checksumsOf(version)) })),
  );
  const hashes = new Map(all.slice(1).map(({ version, own }) => [version, own]));
  const substituted = all.filter(({ substitute }) => substitute.length > 0);
  return {
    ...lock,
    hashes: all[0]?.own ?? [],
    perModule: lock.perModule && { ...lock.perModule, hashes },
    substitutes: new Map(substituted.map(({ version, substitute }) => [version, substitute])),
  };
}

/**
 * Terraform locks `hashicorp/x` under its own registry. OpenTofu's registry has the same releases, built anew, so the
 * version carries over and the checksums do not.
 */
export function inheritedLock(locks: Locks, source: string): ProviderLock | undefined {
  if (locks.has(source) || !source.startsWith(`${OPENTOFU.registry}/hashicorp/`)) return undefined;
  const lock = locks.get(twinSource(source) ?? "");
  return lock && { version: lock.version, constraints: lock.constraints, hashes: [] };
}

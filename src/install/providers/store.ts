import { realpath } from "node:fs/promises";
import path from "node:path";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import { packageChecksum } from "../../providers/plugin/checksum.ts";
import { isDirectory, linkDirectory, moveIntoPlace, withStaging } from "../files.ts";
import { attempt, type Installation } from "../installation.ts";
import { withCacheLock } from "./cache-lock.ts";
import { type FetchedPackage, fetchPackage } from "./fetch.ts";
import { firstUnmet, inspectPackage, writeReceipt } from "./installed.ts";
import { currentPlatform, providersRoot, unpackedPath } from "./layout.ts";
import type { ProviderOrigin } from "./origin.ts";
import { findOffer } from "./origins.ts";
import type { RequestedPackage } from "./requests.ts";
import { needsSubstitute } from "./substitutes.ts";

export interface Wanted extends RequestedPackage {
  readonly origins: readonly ProviderOrigin[];
  /** It has no place in the lock file, so an earlier install's receipt is enough to keep it. */
  readonly unlocked?: boolean;
}

export interface Installed extends Pick<FetchedPackage, "hashes" | "lockHashes"> {
  /** The checksums cover this platform alone. */
  readonly localOnly: boolean;
}

/** Puts a verified package in `.terraform`, unless it is there already. On failure, what was there stays. */
export function ensureInstalled(
  installation: Installation,
  wanted: Wanted,
): Promise<Installed & { readonly isSubstitute: boolean }> {
  const goal = `install ${displayProviderSource(wanted.source)} v${wanted.version}`;
  return attempt({ summary: "Failed to install provider", goal }, async () => {
    const { substitute, origins, unlocked } = wanted;
    const reused = await reuseInstalled(installation, wanted);
    const isSubstitute = !reused && substitute !== undefined && (await isUnobtainable(installation, wanted));
    if (!isSubstitute) return { ...(reused ?? (await installAnew(installation, wanted))), isSubstitute };
    const other = { ...substitute, unlocked, origins: origins.filter((origin) => origin.isSubstitute) };
    return {
      ...((await reuseInstalled(installation, other)) ?? (await installAnew(installation, other))),
      isSubstitute,
    };
  });
}

async function isUnobtainable(installation: Installation, wanted: Wanted): Promise<boolean> {
  const cache = installation.cli.pluginCacheDir;
  if (cache && (await usableChecksum(installation, wanted, unpackedPath(cache, wanted)))) return false;
  return needsSubstitute(wanted.origins, wanted, currentPlatform());
}

async function reuseInstalled(installation: Installation, wanted: Wanted): Promise<Installed | undefined> {
  const { source, version } = wanted;
  const target = unpackedPath(providersRoot(installation.dataDir, wanted.downloadUrl), wanted);
  const present = await inspectPackage(target, installation.env).catch(() => undefined);
  const vouchedFor = isPinned(wanted) || (wanted.unlocked && present?.hasReceipt);
  if (!present || !vouchedFor || firstUnmet(present.hashes, wanted.expectations)) return undefined;
  installation.emit({ type: "provider_reused", source, version, from: "directory" });
  return { hashes: present.hashes, lockHashes: present.hashes.slice(0, 1), localOnly: false };
}

async function installAnew(installation: Installation, wanted: Wanted): Promise<Installed> {
  const root = providersRoot(installation.dataDir, wanted.downloadUrl);
  const cache = wanted.downloadUrl === undefined ? installation.cli.pluginCacheDir : undefined;
  const outcome = cache
    ? await installThrough(cache, installation, wanted, root)
    : await install(installation, wanted, root);
  await writeReceipt(unpackedPath(root, wanted), outcome.hashes);
  return outcome;
}

function isPinned({ expectations }: Wanted): boolean {
  return expectations.some(({ hashes }) => hashes.length > 0);
}

async function installThrough(
  cache: string,
  installation: Installation,
  wanted: Wanted,
  root: string,
): Promise<Installed> {
  const cached = unpackedPath(cache, wanted);
  const outcome =
    (await reuseCached(installation, wanted, cached)) ??
    (await withCacheLock(
      cached,
      installation.signal,
      // Whoever held the lock may have installed the package meanwhile.
      async () => (await reuseCached(installation, wanted, cached)) ?? install(installation, wanted, cache),
    ));
  const target = unpackedPath(root, wanted);
  if (await isSameDirectory(cached, target)) return outcome;
  await withStaging(root, async (staging) => {
    await linkDirectory(cached, path.join(staging, "link"));
    await moveIntoPlace(path.join(staging, "link"), target);
  });
  return outcome;
}

/** The checksum of the package in the cache, if that is one to use. */
async function usableChecksum(installation: Installation, wanted: Wanted, cached: string): Promise<string | undefined> {
  if (!isPinned(wanted) && !installation.cli.trustPluginCache) return undefined;
  const checksum = await checksumIfReadable(cached, installation);
  return checksum && !firstUnmet([checksum], wanted.expectations) ? checksum : undefined;
}

async function reuseCached(installation: Installation, wanted: Wanted, cached: string): Promise<Installed | undefined> {
  const checksum = await usableChecksum(installation, wanted, cached);
  if (!checksum) return undefined;
  installation.emit({ type: "provider_reused", source: wanted.source, version: wanted.version, from: "cache" });
  return { hashes: [checksum], lockHashes: [checksum], localOnly: !isPinned(wanted) };
}

async function install(installation: Installation, wanted: Wanted, root: string): Promise<Installed> {
  const { source, version } = wanted;
  const platform = currentPlatform();
  const offer = await findOffer(wanted.origins, wanted, platform);
  installation.emit({ type: "provider_fetching", source, version, platform });
  const target = unpackedPath(root, wanted);
  const { hashes, lockHashes } = await withStaging(root, async (staging) => {
    const fetched = await fetchPackage(installation, { ...wanted, offer }, staging);
    // An identical package stays in place: another process may be running it.
    const identical = (await checksumIfReadable(target, installation)) === fetched.hashes[0];
    if (!identical) await moveIntoPlace(fetched.directory, target);
    return fetched;
  });
  installation.emit({ type: "provider_fetched", source, version, platform, trust: offer.trust });
  return { hashes, lockHashes, localOnly: !offer.releaseHashes && !isPinned(wanted) };
}

async function checksumIfReadable(directory: string, { env }: Installation): Promise<string | undefined> {
  return isDirectory(directory) ? packageChecksum(directory, env).catch(() => undefined) : undefined;
}

async function isSameDirectory(a: string, b: string): Promise<boolean> {
  return isDirectory(b) && (await realpath(a)) === (await realpath(b));
}

import { copyFile, mkdir } from "node:fs/promises";
import path from "node:path";
import { twinSource } from "../../addresses/dialect.ts";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { rename } from "../../support/rename.ts";
import { entriesOf, member, tryParseJson } from "../../support/untrusted-json.ts";
import type { ProviderRelease } from "../events.ts";
import { readOptionalText, replaceFile, withStaging } from "../files.ts";
import { attempt, type Installation, settleAll } from "../installation.ts";
import { type FetchedPackage, fetchPackage } from "./fetch.ts";
import { mirroredPackages } from "./filesystem-mirror.ts";
import { archiveName, currentPlatform } from "./layout.ts";
import { addChecksums, type Locks, lockedChecksums, lockedVersions, withChecksums } from "./lock.ts";
import { findOffer, type Origins } from "./origins.ts";
import { needsSubstitute } from "./substitutes.ts";

/** Work on the packages of several platforms, none of which gets installed. */
export interface PlatformJob {
  readonly selected: Locks;
  readonly origins: Origins;
  readonly platforms: readonly string[];
}

interface PlatformPackage extends FetchedPackage {
  /** Under the address that the build has, which for a substitute is OpenTofu's. */
  readonly release: ProviderRelease;
  readonly isSubstitute: boolean;
  readonly platform: string;
  readonly staging: string;
}

export function checkPlatforms(given: readonly string[] = []): string[] {
  const invalid = given.find((platform) => !/^[a-z0-9]+_[a-z0-9]+$/.test(platform));
  if (invalid !== undefined) {
    fail("Invalid target platform", `${JSON.stringify(invalid)} does not have the form OS_ARCH, as linux_amd64 does.`);
  }
  return given.length === 0 ? [currentPlatform()] : [...new Set(given)];
}

/** The selections, with the checksums of each platform's package added. */
export async function lockPlatforms(installation: Installation, job: PlatformJob, scratch: string): Promise<Locks> {
  const locks = [...job.selected].map(async ([source, lock]) => {
    const completed = await withChecksums(lock, async (version) => {
      let found = lockedChecksums(lock, version);
      await eachPlatform(installation, job, { source, version }, scratch, async ({ lockHashes, isSubstitute }) => {
        found = addChecksums(found, lockHashes, isSubstitute);
      });
      return found;
    });
    return [source, completed] as const;
  });
  return new Map(await settleAll(locks));
}

/** Fills a folder that serves both as a filesystem mirror and, from any static web server, as a network mirror. */
export async function mirrorPlatforms(installation: Installation, job: PlatformJob, root: string): Promise<void> {
  const mirrors = [...job.selected].map(async ([source, lock]) => {
    for (const version of lockedVersions(lock)) {
      await eachPlatform(installation, job, { source, version }, root, (fetched) => addToMirror(root, fetched));
    }
  });
  await settleAll(mirrors);
}

async function addToMirror(
  root: string,
  { release, platform, archive, hashes, staging }: PlatformPackage,
): Promise<void> {
  if (!archive) throw new Error("it is not available as a zip file");
  const folder = path.join(root, release.source);
  const url = archiveName(release, platform);
  await mkdir(folder, { recursive: true });
  await copyFile(archive, path.join(staging, url));
  await rename(path.join(staging, url), path.join(folder, url));
  await addToIndex(path.join(folder, `${release.version}.json`), "archives", [
    [platform, { hashes: hashes.slice(0, 1), url }],
  ]);
  const archives = mirroredPackages(root, release.source).filter(({ location }) => location.kind === "archive");
  const versions = archives.map(({ version }): [string, object] => [formatVersion(version), {}]);
  await addToIndex(path.join(folder, "index.json"), "versions", versions);
}

function addToIndex(file: string, key: string, added: readonly [string, unknown][]): Promise<void> {
  const existing = entriesOf(member(tryParseJson(readOptionalText(file) ?? ""), key));
  return replaceFile(file, `${JSON.stringify({ [key]: Object.fromEntries([...existing, ...added]) }, null, 2)}\n`);
}

/** One after another, since a large provider unpacks to a gigabyte for each. */
async function eachPlatform(
  installation: Installation,
  { origins, platforms }: PlatformJob,
  wanted: ProviderRelease,
  scratch: string,
  use: (fetched: PlatformPackage) => Promise<void>,
): Promise<void> {
  for (const platform of platforms) {
    const goal = `fetch ${displayProviderSource(wanted.source)} v${wanted.version} for ${platform}`;
    await attempt({ summary: "Failed to fetch provider", goal }, async () => {
      const isSubstitute = await needsSubstitute(origins(wanted.source), wanted, platform);
      const release = { ...wanted, source: (isSubstitute && twinSource(wanted.source)) || wanted.source };
      const offer = await findOffer(origins(wanted.source), wanted, platform);
      installation.emit({ type: "provider_fetching", ...release, platform });
      await withStaging(scratch, async (staging) => {
        const fetched = await fetchPackage(installation, { ...release, offer, expectations: [] }, staging);
        await use({ ...fetched, release, isSubstitute, platform, staging });
      });
      installation.emit({ type: "provider_fetched", ...release, platform, trust: offer.trust });
    });
  }
}

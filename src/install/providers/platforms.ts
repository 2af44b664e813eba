import { copyFile, mkdir, rename } from "node:fs/promises";
import path from "node:path";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { entriesOf, member, tryParseJson } from "../../support/untrusted-json.ts";
import type { ProviderRelease } from "../events.ts";
import { readOptionalText, replaceFile, withStaging } from "../files.ts";
import { attempt, type Installation, settleAll } from "../installation.ts";
import { type FetchedPackage, fetchPackage } from "./fetch.ts";
import { mirroredPackages } from "./filesystem-mirror.ts";
import { archiveName, currentPlatform } from "./layout.ts";
import { type Locks, lockedHashes, lockedVersions, withHashes } from "./lock-file.ts";
import { findOffer, type Origins } from "./origins.ts";

/** Work on the packages of several platforms, none of which gets installed. */
export interface PlatformJob {
  readonly selected: Locks;
  readonly origins: Origins;
  readonly platforms: readonly string[];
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
    const hashes = new Map<string, string[]>();
    for (const version of lockedVersions(lock)) {
      const found = [...lockedHashes(lock, version)];
      await eachPlatform(installation, job, { source, version }, scratch, async ({ lockHashes }) => {
        found.push(...lockHashes);
      });
      hashes.set(version, found);
    }
    return [source, withHashes(lock, (version) => hashes.get(version) ?? [])] as const;
  });
  return new Map(await settleAll(locks));
}

/** Fills a folder that serves both as a filesystem mirror and, from any static web server, as a network mirror. */
export async function mirrorPlatforms(installation: Installation, job: PlatformJob, root: string): Promise<void> {
  const mirrors = [...job.selected].map(async ([source, lock]) => {
    const folder = path.join(root, source);
    for (const version of lockedVersions(lock)) {
      await eachPlatform(
        installation,
        job,
        { source, version },
        root,
        async ({ archive, hashes }, platform, staging) => {
          if (!archive) throw new Error("it is not available as a zip file");
          const url = archiveName({ source, version }, platform);
          await mkdir(folder, { recursive: true });
          await copyFile(archive, path.join(staging, url));
          await rename(path.join(staging, url), path.join(folder, url));
          await addToIndex(path.join(folder, `${version}.json`), "archives", [
            [platform, { hashes: hashes.slice(0, 1), url }],
          ]);
        },
      );
    }
    const versions = mirroredPackages(root, source).filter(({ location }) => location.kind === "archive");
    await addToIndex(
      path.join(folder, "index.json"),
      "versions",
      versions.map(({ version }) => [formatVersion(version), {}]),
    );
  });
  await settleAll(mirrors);
}

function addToIndex(file: string, key: string, added: readonly [string, unknown][]): Promise<void> {
  const existing = entriesOf(member(tryParseJson(readOptionalText(file) ?? ""), key));
  return replaceFile(file, `${JSON.stringify({ [key]: Object.fromEntries([...existing, ...added]) }, null, 2)}\n`);
}

/** One after another, since a large provider unpacks to a gigabyte for each. */
async function eachPlatform(
  installation: Installation,
  { origins, platforms }: PlatformJob,
  release: ProviderRelease,
  scratch: string,
  use: (fetched: FetchedPackage, platform: string, staging: string) => Promise<void>,
): Promise<void> {
  for (const platform of platforms) {
    const goal = `fetch ${displayProviderSource(release.source)} v${release.version} for ${platform}`;
    await attempt({ summary: "Failed to fetch provider", goal }, async () => {
      const offer = await findOffer(origins(release.source), release, platform);
      installation.emit({ type: "provider_fetching", ...release, platform });
      await withStaging(scratch, async (staging) => {
        await use(
          await fetchPackage(installation, { ...release, offer, expectations: [] }, staging),
          platform,
          staging,
        );
      });
      installation.emit({ type: "provider_fetched", ...release, platform, trust: offer.trust });
    });
  }
}

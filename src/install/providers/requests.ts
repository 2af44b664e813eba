import { TERRAFORM, twinSource } from "../../addresses/dialect.ts";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import { formatVersion, parseVersion } from "../../addresses/version.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import type { ProviderRelease } from "../events.ts";
import type { Expectation } from "./installed.ts";
import { type Checksums, type Locks, lockedChecksums } from "./lock.ts";
import { isChecksum } from "./origin.ts";

/** Stands for the version of a zip file that a request names by URL alone. */
const UNVERSIONED = "0.0.0";

/** The package that a request stands for. */
export interface RequestedPackage extends ProviderRelease {
  readonly downloadUrl?: string;
  readonly expectations: readonly Expectation[];
  /** OpenTofu's build of it, if it goes by Terraform's address. */
  readonly substitute?: RequestedPackage;
}

/** Checks the request. Undefined means that it leaves the version to the lock file, which has none. */
export function requestedPackage(request: ProviderRequest, locks: Locks): RequestedPackage | undefined {
  const { source, downloadUrl, checksums = [] } = request;
  const invalid = (problem: string): never =>
    fail("Invalid provider request", `The request for ${displayProviderSource(source)} ${problem}.`);
  const malformed = checksums.find((checksum) => !isChecksum(checksum));
  if (malformed !== undefined) {
    invalid(`has the checksum ${JSON.stringify(malformed)}. Write "h1:" or "zh:" and a SHA-256, as a lock file does`);
  }
  const named = request.version === undefined ? undefined : formatVersion(parseVersion(request.version));
  const own = { hashes: checksums, from: "the provider's request" };

  if (downloadUrl !== undefined) {
    if (!URL.canParse(downloadUrl) || !/^(?:https?|file):/.test(downloadUrl)) {
      invalid("needs a download URL that starts with https:, http: or file:");
    }
    if (!named && !new URL(downloadUrl).pathname.endsWith(".zip")) {
      invalid("needs a version, since its download URL is not that of one zip file");
    }
    return { source, version: named ?? UNVERSIONED, downloadUrl, expectations: [own] };
  }
  const lock = locks.get(source);
  const version = named ?? lock?.version;
  if (version === undefined) return undefined;
  return lockedPackage({ source, version }, lockedChecksums(lock, version), [own]);
}

export function lockedPackage(
  release: ProviderRelease,
  { own, substitute }: Checksums,
  others: readonly Expectation[] = [],
): RequestedPackage {
  const from = "the dependency lock file";
  const wanted = { ...release, expectations: [{ hashes: own, from }, ...others] };
  const twin = release.source.startsWith(`${TERRAFORM.registry}/`) && twinSource(release.source);
  if (!twin) return wanted;
  // Once its checksums are on record, a substitute is held to them like any other package.
  const locked = { hashes: [...own, ...substitute], from, unlessSigned: substitute.length === 0 };
  return { ...wanted, substitute: { ...release, source: twin, expectations: [locked, ...others] } };
}

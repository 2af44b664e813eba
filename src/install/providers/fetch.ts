import { chmod, stat } from "node:fs/promises";
import path from "node:path";
import { displayProviderSource } from "../../addresses/provider-source.ts";
import { packageChecksum } from "../../providers/plugin/checksum.ts";
import { executableStem, findExecutable } from "../../providers/plugin/executable.ts";
import { extract } from "../archive.ts";
import type { ProviderRelease } from "../events.ts";
import { fileDigest, linkDirectory } from "../files.ts";
import type { Installation } from "../installation.ts";
import { type Expectation, firstUnmet } from "./installed.ts";
import type { Offer } from "./origin.ts";

/** A verified package in a staging folder. */
export interface FetchedPackage {
  /** The unpacked files, or a link to a mirror's. */
  readonly directory: string;
  readonly archive?: string;
  /** Worked out here: the `h1:`, then the archive's `zh:` if there was an archive. */
  readonly hashes: readonly string[];
  /** What belongs in the lock file. */
  readonly lockHashes: readonly string[];
}

export interface Order extends ProviderRelease {
  readonly offer: Offer;
  readonly expectations: readonly Expectation[];
}

export async function fetchPackage(installation: Installation, order: Order, staging: string): Promise<FetchedPackage> {
  const { location, hashes: offered, releaseHashes = [], isSigned } = order.offer;
  const due = order.expectations.filter(({ unlessSigned }) => !(unlessSigned && isSigned));
  const expectations = [{ hashes: offered, from: "the place it came from" }, ...due];
  const directory = path.join(staging, "package");
  const archive = await obtainArchive(installation, order, staging);
  if (archive) {
    await checkSize(archive.file, order.offer.size);
    // Where only the archive's own checksum can do, a wrong one is never opened.
    verify(
      [archive.hash],
      expectations.filter(({ hashes }) => hashes.every((hash) => hash.startsWith("zh:"))),
    );
    await extract(archive.file, "zip", directory, installation.signal);
  } else if (location.kind === "directory") {
    await linkDirectory(location.path, directory);
  }
  const program = findExecutable(order.source, directory);
  if (!program) throw new Error(`the package has no program named ${executableStem(order.source)}`);
  if (archive) await chmod(program, 0o755);

  const checksum = await packageChecksum(directory, installation.env);
  const hashes = archive ? [checksum, archive.hash] : [checksum];
  verify(hashes, expectations);
  const lockHashes = [checksum, ...hashes.filter((hash) => offered.includes(hash)), ...releaseHashes];
  return { directory, archive: archive?.file, hashes, lockHashes };
}

async function obtainArchive(
  { http }: Installation,
  { source, version, offer: { location } }: Order,
  staging: string,
): Promise<{ file: string; hash: string } | undefined> {
  if (location.kind === "directory") return undefined;
  if (location.kind !== "url") return { file: location.path, hash: `zh:${await fileDigest(location.path, "sha256")}` };
  const file = path.join(staging, "package.zip");
  const name = `${displayProviderSource(source)} v${version}`;
  return { file, hash: `zh:${await http.download({ ...location, name }, file)}` };
}

async function checkSize(file: string, expected: number | undefined): Promise<void> {
  const { size } = await stat(file);
  if (expected !== undefined && size !== expected) {
    throw new Error(`its archive has ${size} bytes, and the registry says ${expected}`);
  }
}

function verify(hashes: readonly string[], expectations: readonly Expectation[]): void {
  const unmet = firstUnmet(hashes, expectations);
  if (!unmet) return;
  if (unmet.unlessSigned) {
    throw new Error(
      `this build matches no checksum from ${unmet.from}, and no signature vouches for it. Run "terraform init" here, or use a mirror of Terraform's packages`,
    );
  }
  const comparable = unmet.hashes.some((expected) => hashes.some((hash) => hash.slice(0, 3) === expected.slice(0, 3)));
  const explanation = comparable
    ? `The package was changed or damaged, or the checksums are for other platforms`
    : "An unpacked package can be checked only against an h1: checksum";
  throw new Error(`its checksum, ${hashes.join(" or ")}, matches none from ${unmet.from}. ${explanation}`);
}

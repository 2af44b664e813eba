import { realpathSync } from "node:fs";
import { cp } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import picomatch from "picomatch";
import { extract } from "../archive.ts";
import { fileDigest, isDirectory, isInside, linkDirectory, namesIn } from "../files.ts";
import type { Installation } from "../installation.ts";
import { type PackageAddress, parsePackageAddress } from "./address.ts";
import { cloneRepository } from "./git.ts";
import { parseRemoteAddress } from "./registry.ts";
import { askForSource, downloadArchive } from "./web.ts";

const MAX_REFERRALS = 10;
const DIGESTS: Readonly<Record<number, string>> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };

/** Creates `target`, which is inside a staging folder: working files go beside it. */
export async function fetchModulePackage(
  installation: Installation,
  text: string,
  target: string,
  referrals = 0,
): Promise<void> {
  const address = parsePackageAddress(text);
  const { getter, url, format } = address;
  if (getter === "git") return cloneRepository(installation, address, target);
  if (!["file", "http", "https", "s3"].includes(getter)) {
    throw new Error(`"${getter}" sources are not supported. Use a registry, git, an HTTP archive, S3 or a local path`);
  }
  if (format) {
    const archive = await obtainArchive(installation, address, `${target}.archive`);
    await verifyChecksum(archive, address.parameters.get("checksum"));
    return extract(archive, format, target, installation.signal);
  }
  if (address.parameters.has("checksum")) throw new Error("only an archive can have a checksum");
  if (getter === "s3") return (await import("./s3.ts")).downloadFolder(installation, address, target);
  if (getter === "file") {
    if (!isDirectory(fileURLToPath(url))) throw new Error(`there is no folder ${fileURLToPath(url)}`);
    return linkDirectory(fileURLToPath(url), target);
  }

  if (referrals === MAX_REFERRALS) throw new Error(`X-Terraform-Get leads on more than ${MAX_REFERRALS} times`);
  const next = parseRemoteAddress(await askForSource(installation, url));
  const whole = next.subdir ? `${target}.whole` : target;
  await fetchModulePackage(installation, next.package, whole, referrals + 1);
  if (next.subdir) await copyPackage(path.join(whole, findSubdirectory(whole, next.subdir)), target);
}

async function obtainArchive(installation: Installation, address: PackageAddress, file: string): Promise<string> {
  if (address.getter === "file") return fileURLToPath(address.url);
  if (address.getter === "s3") await (await import("./s3.ts")).downloadObject(installation, address, file);
  else await downloadArchive(installation, address.url, file);
  return file;
}

async function verifyChecksum(file: string, checksum: string | null): Promise<void> {
  if (checksum === null) return;
  const [, named, expected = ""] = /^(?:(\w+):)?([0-9a-f]+)$/.exec(checksum.toLowerCase()) ?? [];
  const algorithm = DIGESTS[expected.length];
  if (!algorithm || (named ?? algorithm) !== algorithm) {
    throw new Error('"checksum" must be md5, sha1, sha256 or sha512, a colon, and the digest in hexadecimal');
  }
  const actual = await fileDigest(file, algorithm);
  if (actual !== expected) throw new Error(`the archive's ${algorithm} checksum is ${actual}, not ${expected}`);
}

/** Expands wildcards, which must match one folder only. The result is relative to the package. */
export function findSubdirectory(root: string, subdir: string): string {
  const expand = (folder: string, step: string): string[] => {
    const names = /[*?[]/.test(step)
      ? namesIn(path.join(root, folder)).filter((name) => picomatch.isMatch(name, step))
      : [step];
    return names.map((name) => path.posix.join(folder, name)).filter((each) => isDirectory(path.join(root, each)));
  };
  const [found, other] = subdir
    .split("/")
    .reduce<string[]>((folders, step) => folders.flatMap((each) => expand(each, step)), ["."]);
  if (found === undefined) throw new Error(`the package has no subdirectory ${JSON.stringify(subdir)}`);
  if (other !== undefined) throw new Error(`both "${found}" and "${other}" match the subdirectory "${subdir}"`);
  if (!isInside(realpathSync(root), realpathSync(path.join(root, found)))) {
    throw new Error(`the subdirectory ${JSON.stringify(subdir)} is a link that leads out of the package`);
  }
  return found;
}

/** Copies all but a repository's history. */
export function copyPackage(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true, verbatimSymlinks: true, filter: (file) => path.basename(file) !== ".git" });
}

import { realpathSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import picomatch from "picomatch";
import { describeUrl } from "../../net/redact.ts";
import { decodeFile } from "../../support/text.ts";
import { extract, formatByContent } from "../archive.ts";
import type { Request } from "../downloader.ts";
import { isDirectory, isInside, linkDirectory, namesIn } from "../files.ts";
import type { Installation } from "../installation.ts";
import { pullModule } from "../oci/module.ts";
import { type PackageAddress, parsePackageAddress } from "./address.ts";
import { listedChecksum, verifyChecksum } from "./checksum.ts";
import { cloneRepository } from "./git.ts";
import { parseRemoteAddress } from "./registry.ts";
import { askForSource, downloadArchive } from "./web.ts";

const MAX_REFERRALS = 10;
const FILE_GETTERS = ["file", "http", "https", "s3", "gcs"];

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
  if (getter === "oci") return pullModule(installation, address, target);
  if (!FILE_GETTERS.includes(getter)) {
    const others = getter === "hg" ? ", although OpenTofu and Terraform have them" : "";
    throw new Error(
      `"${getter}" sources are not supported${others}. Use a registry, git, OCI, an HTTP archive, S3, Cloud Storage or a local path`,
    );
  }
  if (format) {
    const archive = await obtainFile(installation, address, `${target}.archive`);
    const checksum = await expectedChecksum(installation, address, `${target}.checksums`);
    if (checksum !== null) await verifyChecksum(archive, checksum);
    return extract(archive, format, target, installation.signal);
  }
  if (address.parameters.has("checksum")) throw new Error("only an archive can have a checksum");
  if (getter === "s3") return (await import("./s3.ts")).downloadFolder(installation, address, target);
  if (getter === "gcs") return (await import("./gcs.ts")).downloadFolder(installation, address, target);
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

/** For a package that a registry serves itself. Its URL need not say what kind of archive it is. */
export async function fetchServedPackage(
  { http, signal }: Installation,
  request: Request,
  target: string,
): Promise<void> {
  const file = `${target}.archive`;
  await http.download({ ...request, name: describeUrl(request.url) }, file);
  await extract(file, await formatByContent(file), target, signal);
}

/** `checksum=file:URL` names a list of checksums, which has a line for the archive. */
async function expectedChecksum(
  installation: Installation,
  address: PackageAddress,
  file: string,
): Promise<string | null> {
  const checksum = address.parameters.get("checksum");
  if (!checksum?.startsWith("file:")) return checksum;
  const place = checksum.slice("file:".length);
  const list = parsePackageAddress(path.isAbsolute(place) ? pathToFileURL(place).href : place);
  if (!FILE_GETTERS.includes(list.getter))
    throw new Error(`a checksum file cannot come from a "${list.getter}" source`);
  return listedChecksum(decodeFile(await readFile(await obtainFile(installation, list, file))), address.url);
}

async function obtainFile(installation: Installation, address: PackageAddress, file: string): Promise<string> {
  if (address.getter === "file") return fileURLToPath(address.url);
  if (address.getter === "s3") await (await import("./s3.ts")).downloadObject(installation, address, file);
  else if (address.getter === "gcs") await (await import("./gcs.ts")).downloadObject(installation, address, file);
  else await downloadArchive(installation, address.url, file);
  return file;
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

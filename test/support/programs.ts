// How a test comes by a program. One that cannot be had makes the test runner skip, by name, the tests that need it.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { cachedFolder } from "./cache.ts";

/** scripts/test.ts knows this error by its message, which is all that crosses from a test's process. */
export class MissingProgram extends Error {
  constructor(name: string, cause?: unknown) {
    super(`Missing program: <${name}>`, { cause });
  }
}

export function findOnPath(name: string, ...moreFolders: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...moreFolders];
  return folders.map((folder) => path.resolve(folder, name)).find((file) => existsSync(file));
}

export const hasMicromamba = findOnPath("micromamba") !== undefined;

export async function condaInstall(prefix: string, ...packages: string[]): Promise<void> {
  const args = ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", ...packages];
  await promisify(execFile)("micromamba", args).catch((cause) => {
    throw new MissingProgram(packages.join(" "), cause);
  });
}

/** The folder into which these conda-forge packages, such as `opentofu=1.11.5`, are installed together. */
export function condaPrefix(...packages: string[]): Promise<string> {
  return cachedFolder(packages.join("+").replace(/[^\w.+-]/g, "-"), (prefix) => condaInstall(prefix, ...packages));
}

/**
 * The path of a program: from these pinned conda-forge packages where there is micromamba, or else the system's.
 * Name no package for a program that only Debian has, and add that to the list in .ci/run.
 */
export async function pinnedProgram(name: string, ...packages: string[]): Promise<string> {
  if (hasMicromamba && packages.length > 0) return path.join(await condaPrefix(...packages), "bin", name);
  const installed = findOnPath(name, "/usr/sbin");
  if (!installed) throw new MissingProgram(name);
  return installed;
}

export function terraformProgram(): Promise<string> {
  return pinnedProgram("terraform", "terraform=1.15.5");
}

export function tofuProgram(): Promise<string> {
  return pinnedProgram("tofu", "opentofu=1.11.5");
}

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { cachedFolder } from "./cache.ts";

export function findOnPath(name: string, ...moreFolders: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...moreFolders];
  return folders.map((folder) => path.resolve(folder, name)).find((file) => existsSync(file));
}

export const hasMicromamba = findOnPath("micromamba") !== undefined;

export async function condaInstall(prefix: string, ...packages: string[]): Promise<void> {
  await promisify(execFile)("micromamba", ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", ...packages]);
}

/** The folder into which these conda-forge packages, such as `opentofu=1.11.5`, are installed together. */
export function condaPrefix(...packages: string[]): Promise<string> {
  return cachedFolder(packages.join("+").replace(/[^\w.+-]/g, "-"), (prefix) => condaInstall(prefix, ...packages));
}

/** The path of a program from pinned conda-forge packages or, without micromamba, of the one on the PATH. */
export async function pinnedProgram(name: string, ...packages: string[]): Promise<string> {
  if (hasMicromamba) return path.join(await condaPrefix(...packages), "bin", name);
  const installed = findOnPath(name);
  if (installed) return installed;
  throw new Error(`This test needs ${name} (${packages.join(", ")}). Put it, or micromamba, on the PATH.`);
}

export function terraformProgram(): Promise<string> {
  return pinnedProgram("terraform", "terraform=1.15.5");
}

export function tofuProgram(): Promise<string> {
  return pinnedProgram("tofu", "opentofu=1.11.5");
}

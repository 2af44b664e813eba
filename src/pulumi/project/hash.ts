import { createHash } from "node:crypto";
import { accessSync, constants, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { type PulumiProject, stackFileName } from "./project.ts";

const CODE_FILE = /\.[cm]?[jt]sx?$|^package\.json$/;

/** Covers the project's file, the stack's, and the code, but for what is in `node_modules` and hidden folders. */
export function hashProject(project: PulumiProject, stack: string): string {
  const settings = [project.fileName, stackFileName(project, stack) ?? []].flat();
  const hash = createHash("sha256");
  for (const file of [...settings.map((name) => path.resolve(project.dir, name)), ...codeFiles(project.workDir)]) {
    const content = readFileSync(file);
    hash.update(`${path.relative(project.dir, file)}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

function codeFiles(dir: string): string[] {
  const entries = readdirSync(dir, { withFileTypes: true }).filter(({ name }) => !/^\.|^node_modules$/.test(name));
  const files = entries.flatMap((entry) => {
    if (entry.isDirectory()) return isReadable(path.join(dir, entry.name)) ? codeFiles(path.join(dir, entry.name)) : [];
    return entry.isFile() && CODE_FILE.test(entry.name) ? [path.join(dir, entry.name)] : [];
  });
  return files.sort();
}

/** A project may hold a folder of another user, such as a container's volume. */
function isReadable(dir: string): boolean {
  try {
    accessSync(dir, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

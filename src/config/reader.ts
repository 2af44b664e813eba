import { type Dirent, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import type { Dialect } from "../addresses/dialect.ts";
import { isAbsent } from "../diagnostics/causes.ts";
import { fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { attemptEach, collecting } from "../diagnostics/problems.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { ignoreProblems } from "../hcl/body.ts";
import { checkFileSize, decodeConfigSource } from "../hcl/source.ts";
import { configFileNames, filesInUse, isQueryFile } from "./files.ts";

/** The configuration files of a module's folder, in the order in which they load; undefined if there is no folder. */
export type ReadFolder = (dir: string) => readonly SourceFile[] | undefined;

/** The bytes of a file that users wrote. `name` is relative to `baseDir`, unless it is absolute. */
export function readUserFile(baseDir: string, name: string): Uint8Array {
  const file = path.resolve(baseDir, name);
  try {
    checkFileSize(name, statSync(file).size);
    return readFileSync(file);
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    fail(
      "Failed to read file",
      isAbsent(cause) ? `There is no file ${name}.` : `Cannot read ${name}: ${messageOf(cause)}.`,
    );
  }
}

/** The names of the files in a folder, links included; undefined if there is no such folder. */
export function listFiles(baseDir: string, dir: string): string[] | undefined {
  return listEntries(baseDir, dir)?.flatMap((entry) => (entry.isDirectory() ? [] : [entry.name]));
}

export function listEntries(baseDir: string, dir: string): Dirent[] | undefined {
  try {
    return readdirSync(path.resolve(baseDir, dir), { withFileTypes: true });
  } catch (cause) {
    if (isAbsent(cause)) return undefined;
    fail("Failed to read directory", `Cannot read ${dir}: ${messageOf(cause)}.`);
  }
}

export function diskReader(rootDir: string, dialect: Dialect, withQueries = false): ReadFolder {
  return (dir) => {
    const names = listFiles(rootDir, dir);
    if (!names) return undefined;
    const queries = withQueries && dir === "." ? filesInUse(names.filter(isQueryFile), dialect) : [];
    const paths = [...configFileNames(names, dialect), ...queries].map((name) => path.posix.join(dir, name));
    return collecting(ignoreProblems, (report) =>
      attemptEach(paths, report, (name) => decodeConfigSource(name, readUserFile(rootDir, name))),
    );
  };
}

import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { join, posix, relative, resolve, sep } from "node:path";
import { codeOf } from "../../diagnostics/causes.ts";
import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { unlessThrown } from "../../support/unless-thrown.ts";
import { setValue } from "../../values/set.ts";
import { boolType, setType, stringType } from "../../values/type.ts";
import { stringValue, type Value } from "../../values/value.ts";
import { utf8Of } from "./bytes.ts";
import { DIGESTS } from "./cryptography.ts";
import { declare, type FunctionTable, param, reject, stringFunction } from "./declare.ts";
import { glob } from "./glob.ts";
import { shellDirectory } from "./shell-directory.ts";

export interface Folders {
  /** Relative paths start here. */
  readonly baseDir: string;
  /** What `~` stands for. */
  readonly homeDir: string;
  /** The shell's `PWD`, which may be another name for `baseDir`. */
  readonly pwd?: string;
}

const CHUNK_BYTES = 64 * 1024;

const FAILURES: Readonly<Record<string, string>> = {
  ENOENT:
    "does not exist. Files are read before anything is applied, so take what a resource writes from its attributes",
  EISDIR: "is a directory, not a file",
  ENOTDIR: "leads through something that is not a directory",
  EACCES: "may not be read",
};

function accessing<T>(path: string, access: () => T): T {
  try {
    return access();
  } catch (cause) {
    if (!(cause instanceof Error && "code" in cause)) throw cause;
    return reject(`"${path}" ${FAILURES[String(cause.code)] ?? `cannot be read (${cause.code})`}`, 0);
  }
}

function expandHome(path: string, { homeDir }: Folders): string {
  if (!path.startsWith("~")) return path;
  if (!/^~($|[/\\])/.test(path)) reject("only your own home directory, ~/, can be expanded", 0);
  return resolve(join(homeDir, path.slice(1)));
}

function locate(path: string, folders: Folders): string {
  return resolve(folders.baseDir, expandHome(path, folders));
}

function* chunksOf(path: string, folders: Folders): Generator<Buffer> {
  const located = locate(path, folders);
  const descriptor = accessing(path, () => openSync(located, "r"));
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = accessing(path, () => readSync(descriptor, chunk));
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

function readBytes(path: string, folders: Folders): Buffer {
  const chunks: Buffer[] = [];
  let length = 0;
  for (const chunk of chunksOf(path, folders)) {
    length += chunk.length;
    checkLimit(LIMITS.stringLength, length);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function readText(path: string, folders: Folders): string {
  return utf8Of(readBytes(path, folders), `"${path}" is not UTF-8 text; filebase64 and the file hashes take any bytes`);
}

/** Not with `throwIfNoEntry`, which in later releases of Node also passes over a path that leads through a file. */
function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (cause) {
    if (codeOf(cause) === "ENOENT") return undefined;
    throw cause;
  }
}

function fileExists(path: string): boolean {
  const status = accessing(path, () => statusOf(path));
  if (status && !status.isFile()) reject(`"${path}" exists, but is not a regular file`, 0);
  return status !== undefined;
}

function fileSet(folder: string, pattern: string, { baseDir }: Folders): Value {
  const matches = glob(baseDir, posix.join(withSlashes(folder) || ".", pattern));
  const files = [...matches].filter((path) => unlessThrown(() => statSync(path))?.isFile());
  const names = files.map((path) => stringValue(withSlashes(relative(resolve(baseDir, folder), path)) || "."));
  return setValue(stringType, names);
}

function withSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}

function baseName(path: string): string {
  return path === "" ? "." : posix.basename(withSlashes(path)) || sep;
}

function directoryName(path: string): string {
  const slashed = withSlashes(path);
  const folder = posix.normalize(slashed.slice(0, slashed.lastIndexOf("/") + 1));
  return folder.replace(/(?<=.)\/$/s, "").replaceAll("/", sep);
}

export function fileFunctions(folders: Folders): FunctionTable {
  const path = param.string("path", { outerMarks: true });
  const ofPath = (description: string, compute: (path: string) => string) =>
    stringFunction(description, compute, "path");
  return {
    ...Object.fromEntries(
      DIGESTS.map(({ name, title, compute }) => [
        `file${name}`,
        ofPath(`Returns the ${title} of the bytes of a file.`, (path) => compute(chunksOf(path, folders))),
      ]),
    ),
    abspath: ofPath("Makes a path absolute, starting from the working directory.", (path) => {
      return withSlashes(resolve(shellDirectory(folders.baseDir, folders.pwd), path));
    }),
    basename: ofPath("Returns the last part of a path.", baseName),
    dirname: ofPath("Returns a path without its last part.", directoryName),
    file: declare({
      description: "Reads a UTF-8 text file.",
      parameters: [path],
      returns: stringType,
      call: ([path]) => readText(path, folders),
    }),
    filebase64: declare({
      description: "Reads any file, and encodes its bytes as Base64.",
      parameters: [path],
      returns: stringType,
      call: ([path]) => readBytes(path, folders).toString("base64"),
    }),
    fileexists: declare({
      description: "Tells whether a file exists. Anything else at the path, such as a directory, is an error.",
      parameters: [path],
      returns: boolType,
      call: ([path]) => fileExists(locate(path, folders)),
    }),
    fileset: declare({
      description:
        "Finds the files under a directory that match a pattern with `*`, `**`, `?`, `[a-z]` and `{a,b}`, and returns their relative paths.",
      parameters: [path, param.string("pattern", { outerMarks: true })],
      returns: setType(stringType),
      call: ([path, pattern]) => fileSet(path, pattern, folders),
    }),
    pathexpand: ofPath("Replaces a leading `~` with your home directory.", (path) => expandHome(path, folders)),
  };
}

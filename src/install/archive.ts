import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";

/** The most that one package may hold. The largest known provider has about a third of this size. */
export const MAX_PACKAGE_BYTES = 4 * 2 ** 30;
const MAX_PACKAGE_ENTRIES = 100_000;

const FORMATS = {
  zip: "zip",
  "tar.gz": "gzip",
  tgz: "gzip",
  "tar.bz2": "bzip2",
  "tar.tbz2": "bzip2",
  "tar.xz": "xz",
  txz: "xz",
} as const;

export type ArchiveFormat = (typeof FORMATS)[keyof typeof FORMATS];

const SIGNATURES: Readonly<Record<string, ArchiveFormat>> = {
  "504b": "zip",
  "1f8b": "gzip",
  "425a": "bzip2",
  fd37: "xz",
};

/** The format that a file name's ending stands for. */
export function archiveFormat(name: string): ArchiveFormat | undefined {
  return Object.entries(FORMATS).find(([ending]) => name.endsWith(`.${ending}`))?.[1];
}

/** The format that a file's first bytes stand for. */
export async function formatByContent(file: string): Promise<ArchiveFormat> {
  const start = (await buffer(createReadStream(file, { end: 1 }))).toString("hex");
  const format = SIGNATURES[start];
  if (!format) throw new Error("it is not a zip or a compressed tar archive");
  return format;
}

/** Unpacks into a new folder, which the caller removes if this fails. */
export async function extract(file: string, format: ArchiveFormat, target: string, signal: AbortSignal): Promise<void> {
  await mkdir(target);
  if (format === "zip") await extractZip(file, target, signal);
  else if (format === "gzip") await extractTar(createReadStream(file), target, signal);
  else await extractThrough(format, file, target, signal);
}

/** Returns a check for each entry in turn. It goes by declared sizes, which both readers hold entries to. */
export function entryGuard(): (name: string, size: number) => Error | undefined {
  let bytes = 0;
  let entries = 0;
  return (name, size) => {
    bytes += size;
    entries += 1;
    if (/^(?:[/\\]|[A-Za-z]:)/.test(name) || name.split(/[/\\]/).includes("..")) {
      return new Error(`the entry ${JSON.stringify(name)} would land outside its folder`);
    }
    if (bytes > MAX_PACKAGE_BYTES) {
      return new Error(`the package unpacks to more than the limit of ${MAX_PACKAGE_BYTES / 2 ** 30} GiB`);
    }
    if (entries > MAX_PACKAGE_ENTRIES) {
      return new Error(`the package has more than the limit of ${MAX_PACKAGE_ENTRIES} entries`);
    }
    return undefined;
  };
}

/** Every entry becomes a folder or a regular file, links too, as the `h1:` checksum of a zip assumes. */
async function extractZip(file: string, target: string, signal: AbortSignal): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.openPromise(file, { autoClose: false, decodeStrings: false });
  try {
    const check = entryGuard();
    const entries = [];
    for await (const entry of zip.eachEntry()) {
      // Archivers write UTF-8 names without flagging them as such.
      const name = entry.fileNameRaw.toString();
      const problem = check(name, entry.uncompressedSize);
      if (problem) throw problem;
      entries.push({ entry, name: name.replaceAll("\\", "/") });
    }
    for (const { entry, name } of entries) {
      const destination = path.join(target, name);
      const isFolder = name.endsWith("/");
      await mkdir(isFolder ? destination : path.dirname(destination), { recursive: true });
      if (isFolder) continue;
      const mode = (entry.externalFileAttributes >>> 16) & 0o111 ? 0o755 : 0o644;
      const output = { mode, highWaterMark: 1 << 20 };
      const content = intact(await zip.openReadStreamPromise(entry), name, entry.crc32);
      await pipeline(content, createWriteStream(destination, output), { signal });
    }
  } finally {
    zip.close();
  }
}

/** The zip library leaves checksums to its caller. */
async function* intact(chunks: AsyncIterable<Buffer>, name: string, expected: number): AsyncGenerator<Buffer> {
  let actual = 0;
  for await (const chunk of chunks) {
    actual = crc32(chunk, actual);
    yield chunk;
  }
  if (actual !== expected) throw new Error(`the entry ${JSON.stringify(name)} is damaged`);
}

/** In strict mode the library also refuses links that point outside, and entries that pass through a link. */
async function extractTar(input: Readable, target: string, signal: AbortSignal): Promise<void> {
  const { UnpackSync } = await import("tar");
  const check = entryGuard();
  let failure: unknown;
  let entries = 0;
  const unpack = new UnpackSync({
    cwd: target,
    strict: true,
    preserveOwner: false,
    filter(name, entry) {
      entries += 1;
      entry.mode &&= entry.mode & 0o777;
      failure ??= check(name, entry.size);
      return failure === undefined;
    },
  });
  unpack.on("error", (cause) => {
    failure ??= cause;
  });
  for await (const chunk of input) {
    signal.throwIfAborted();
    unpack.write(chunk);
    if (failure) throw failure;
  }
  unpack.end();
  if (failure) throw failure;
  if (entries === 0) throw new Error("the archive is empty");
}

async function extractThrough(program: string, file: string, target: string, signal: AbortSignal): Promise<void> {
  const child = spawn(program, ["-dc", "--", file], { stdio: ["ignore", "pipe", "ignore"] });
  await once(child, "spawn").catch(() => {
    throw new Error(`unpacking this archive needs the ${program} program, which was not found`);
  });
  // Listening now keeps Node from discarding the output of a program that ends before it is read.
  child.stdout.on("readable", () => undefined);
  const exit = once(child, "exit");
  try {
    await extractTar(child.stdout, target, signal);
    const [status] = await exit;
    if (status !== 0) throw new Error(`${program} found the archive damaged`);
  } finally {
    child.kill();
  }
}

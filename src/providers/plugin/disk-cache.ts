import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { Environment } from "../../support/environment.ts";
import { rename } from "../../support/rename.ts";

/** Entries of another layout live in another folder, so releases never misread each other's. */
const LAYOUT = "v1";
const HEADER_BYTES = 4;

/** One file of the cache. Whatever goes wrong with it, the only consequence is that the work is done again. */
export interface CacheEntry {
  read(): Promise<Buffer | undefined>;
  write(content: Uint8Array): Promise<void>;
}

function cacheDirectory(env: Environment): string {
  if (env.TUFA_CACHE_DIR) return env.TUFA_CACHE_DIR;
  return path.join(env.XDG_CACHE_HOME || path.join(env.HOME || homedir(), ".cache"), "tufa");
}

export function cacheEntry(env: Environment, kind: string, key: string): CacheEntry {
  const file = path.join(cacheDirectory(env), LAYOUT, kind, key);
  return { read: () => readEntry(file), write: (content) => writeEntry(file, content) };
}

async function readEntry(file: string): Promise<Buffer | undefined> {
  const stored = await readFile(file).catch(() => undefined);
  if (!stored || stored.length <= HEADER_BYTES) return undefined;
  const content = stored.subarray(HEADER_BYTES);
  return stored.readUInt32BE(0) === crc32(content) ? content : undefined;
}

/** The rename lets concurrent runs see a whole entry or none. */
async function writeEntry(file: string, content: Uint8Array): Promise<void> {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(crc32(content));
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, [header, content]);
    await rename(draft, file);
  } catch {
    await rm(draft, { force: true }).catch(() => undefined);
  }
}

import { createHash } from "node:crypto";
import { type BigIntStats, readdirSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import path from "node:path";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { Environment } from "../../support/environment.ts";
import { compareStrings } from "../../values/order.ts";
import { cacheEntry } from "./disk-cache.ts";

const CHUNK_BYTES = 4 << 20;

interface PackageFile {
  /** Relative to the package, with forward slashes. */
  readonly name: string;
  readonly stats: BigIntStats;
}

/** The `h1:` checksum of an unpacked package. Its files are read again only when one of them has been touched. */
export async function packageChecksum(directory: string, env: Environment): Promise<string> {
  try {
    const now = Date.now();
    const files = listFiles(directory, "").sort((a, b) => compareStrings(a.name, b.name));
    const entry = cacheEntry(env, "checksums", fingerprint(files));
    const cached = await entry.read();
    if (cached) return cached.toString();
    const checksum = await hashFiles(directory, files);
    if (files.every(({ stats }) => hasSettled(stats, now))) await entry.write(Buffer.from(checksum));
    return checksum;
  } catch (cause) {
    return fail("Cannot read a provider package", `${messageOf(cause)}. Run "tufa init" to install it again.`);
  }
}

function listFiles(directory: string, prefix: string): PackageFile[] {
  return readdirSync(path.join(directory, prefix), { withFileTypes: true }).flatMap((entry) => {
    const name = prefix + entry.name;
    if (entry.isDirectory()) return listFiles(directory, `${name}/`);
    const stats = statSync(path.join(directory, name), { bigint: true });
    if (!stats.isFile()) throw new Error(`${path.join(directory, name)} is not a regular file`);
    return [{ name, stats }];
  });
}

/** The change time is in it because no program can set that one back. */
function fingerprint(files: readonly PackageFile[]): string {
  const hash = createHash("sha256");
  for (const { name, stats } of files) {
    hash.update(`${name}\0${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}\0`);
  }
  return hash.digest("hex");
}

/** A file written within the current tick of the file system's clock could change again and keep its times. */
function hasSettled(stats: BigIntStats, now: number): boolean {
  const tickMs = stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
  return Number(stats.ctimeMs) + tickMs < now;
}

async function hashFiles(directory: string, files: readonly PackageFile[]): Promise<string> {
  const summary = createHash("sha256");
  for (const { name } of files) summary.update(`${await hashFile(path.join(directory, name))}  ${name}\n`);
  return `h1:${summary.digest("base64")}`;
}

/** Two buffers take turns, so that one is read while the other is hashed. */
async function hashFile(file: string): Promise<string> {
  const hash = createHash("sha256");
  const handle = await open(file);
  try {
    let spare = Buffer.allocUnsafe(CHUNK_BYTES);
    let chunk = await handle.read(Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES);
    while (chunk.bytesRead > 0) {
      const next = handle.read(spare, 0, CHUNK_BYTES);
      hash.update(chunk.buffer.subarray(0, chunk.bytesRead));
      spare = chunk.buffer;
      chunk = await next;
    }
  } finally {
    await handle.close();
  }
  return hash.digest("hex");
}

import { accessSync, constants, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;

/**
 * Compiles a script from V8's code cache, which lies beside it and so is trusted no less than the script itself.
 * V8 checks neither that a cache is whole nor that it is of this very script: a checksum of each does that.
 */
export function compileCached(file: string, mayWrite: boolean): Script {
  const bytes = readFileSync(file);
  // The build leaves only ASCII in it. Read so, a large text stays outside the heap.
  const source = bytes.toString("latin1");
  const cacheFile = `${file}.${crc32(bytes).toString(16)}.${process.version}-${process.arch}.cache`;
  const cachedData = readCache(cacheFile);
  if (cachedData || !mayWrite || !hasDefaultFlags() || !isWritable(path.dirname(file))) {
    return new Script(source, { filename: file, cachedData });
  }
  const script = compileWhole(source, file);
  writeCache(cacheFile, script.createCachedData());
  return script;
}

/** V8 otherwise compiles a function when it is first called, too late for the cache. */
function compileWhole(source: string, filename: string): Script {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--no-lazy");
  try {
    return new Script(source, { filename });
  } finally {
    setFlagsFromString("--lazy");
  }
}

/** A cache that V8 makes under other flags, such as a larger heap, would be refused by every ordinary run. */
function hasDefaultFlags(): boolean {
  return process.execArgv.length === 0 && !process.env.NODE_OPTIONS;
}

function isWritable(directory: string): boolean {
  try {
    accessSync(directory, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function readCache(file: string): Buffer | undefined {
  try {
    const stored = readFileSync(file);
    const data = stored.subarray(0, -CHECKSUM_BYTES);
    return stored.readUInt32BE(data.length) === crc32(data) ? data : undefined;
  } catch {
    return undefined;
  }
}

/** The rename lets concurrent runs see a whole cache or none. */
function writeCache(file: string, data: Buffer): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(data));
  const draft = `${file}.${process.pid}.cache`;
  try {
    writeFileSync(draft, Buffer.concat([data, checksum]));
    renameSync(draft, file);
  } catch {
    rmSync(draft, { force: true });
  }
}

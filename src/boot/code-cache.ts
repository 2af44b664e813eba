// V8's code cache, which lies beside the script and so is trusted no less than the script itself. Loading it takes time
// in proportion to its size, so it holds only the functions that commands have called.
import { accessSync, constants, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;
/** Ends the list of commands, which comes before V8's data. */
const SEPARATOR = "\n";
/** V8 copies data that does not start at a multiple of this. */
const ALIGNMENT = 8;

interface Cache {
  /** The commands whose functions it has. */
  readonly commands: readonly string[];
  readonly data: Buffer;
}

export interface CachedScript {
  readonly script: Script;
  /** Adds the functions that have run, unless this command has done so before. V8's flags must be as they began. */
  remember(command: string): void;
}

/** V8 checks neither that a cache is whole nor that it is of this very script: a checksum of each does that. */
export function compileCached(file: string): CachedScript {
  const bytes = readFileSync(file);
  const cacheFile = `${file}.${crc32(bytes).toString(16)}.${process.version}-${process.arch}.cache`;
  const cache = readCache(cacheFile);
  // The build leaves only ASCII in it. Read so, a large text stays outside the heap.
  const script = new Script(bytes.toString("latin1"), { filename: file, cachedData: cache?.data });
  const commands = cache && !script.cachedDataRejected ? cache.commands : [];
  const remember = (command: string): void => {
    if (commands.includes(command) || !hasDefaultFlags() || !isWritable(path.dirname(file))) return;
    writeCache(cacheFile, { commands: [...commands, command], data: script.createCachedData() });
  };
  return { script, remember };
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

function readCache(file: string): Cache | undefined {
  try {
    const stored = readFileSync(file);
    const content = stored.subarray(0, -CHECKSUM_BYTES);
    if (stored.readUInt32BE(content.length) !== crc32(content)) return undefined;
    const end = content.indexOf(SEPARATOR);
    return { commands: content.toString("utf8", 0, end).trimEnd().split(","), data: content.subarray(end + 1) };
  } catch {
    return undefined;
  }
}

/** The rename lets concurrent runs see a whole cache or none. */
function writeCache(file: string, { commands, data }: Cache): void {
  const list = commands.join(",");
  const header = list.padEnd((Math.floor(list.length / ALIGNMENT) + 1) * ALIGNMENT - 1) + SEPARATOR;
  const content = Buffer.concat([Buffer.from(header), data]);
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(content));
  const draft = `${file}.${process.pid}.cache`;
  try {
    writeFileSync(draft, Buffer.concat([content, checksum]));
    renameSync(draft, file);
  } catch {
    rmSync(draft, { force: true });
  }
}

// A change of one byte in `user_data` replaces a server, so this makes each choice that RFC 1951 and 1952 leave open
// as OpenTofu's output shows it to be made. Other compressors choose otherwise.
import { library } from "../libraries.ts";
import { BitWriter, writeBlock, writeStored } from "./blocks.ts";
import { blocksOf } from "./matches.ts";

/** Deflate, with no flags, no time and an unknown system. */
const HEADER = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255];

export function gzip(input: Buffer): Buffer {
  const out = new BitWriter();
  for (const block of blocksOf(input)) writeBlock(out, block);
  // The data is followed by two empty blocks, of which the second is marked as the last.
  writeStored(out, Buffer.alloc(0), false);
  writeStored(out, Buffer.alloc(0), true);
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(library("node:zlib").crc32(input), 0);
  trailer.writeUInt32LE(input.length, 4);
  return Buffer.concat([Buffer.from(HEADER), Buffer.from(out.bytes), trailer]);
}

// Writes a file that cannot be replaced by a rename. All that it takes to outlast a crash is in the file itself, since its
// folder may not be kept. docs/formats.md describes what a crash leaves.
import type { FileHandle } from "node:fs/promises";
import { tryParseJson } from "../../support/untrusted-json.ts";

/** Starts with a byte that JSON never has, so other tools refuse a torn file rather than take it for a state. */
const COPY_MARK = Buffer.from("\x1etufa-copy\n");
const COPY_END = 0x04;

/** Puts a copy of the data behind the content, overwrites the content, and then cuts the copy off. */
export async function writeInPlace(handle: FileHandle, data: Uint8Array): Promise<void> {
  const { size } = await handle.stat();
  // The copy must lie past all that is overwritten. A gap before it is marked too, to show where the content ends.
  const gap = Buffer.alloc(Math.max(0, data.length - size), " ");
  COPY_MARK.copy(gap);
  try {
    await writeAt(handle, Buffer.concat([gap, COPY_MARK, data, Buffer.of(COPY_END)]), size);
    await handle.datasync();
  } catch (cause) {
    await handle.truncate(size).catch(() => undefined);
    throw cause;
  }
  await writeAt(handle, data, 0);
  await handle.datasync();
  await handle.truncate(data.length);
  await handle.datasync();
}

/** What a file holds, even if a write in place was cut short: the copy if that is whole, or else what came before. */
export function untorn(content: Buffer): Buffer {
  const start = content.lastIndexOf(COPY_MARK.subarray(0, 1));
  if (start < 0) return content;
  const mark = content.subarray(start, start + COPY_MARK.length);
  if (!mark.equals(COPY_MARK.subarray(0, mark.length))) return content;
  const copy = content.subarray(start + mark.length, -1);
  // A power cut can leave the end of a write without its middle.
  const isWhole = content.at(-1) === COPY_END && tryParseJson(copy.toString()) !== undefined;
  return isWhole ? copy : untorn(content.subarray(0, start));
}

export async function writeAt(handle: FileHandle, data: Uint8Array, position: number): Promise<void> {
  for (let written = 0; written < data.length; ) {
    written += (await handle.write(data, written, data.length - written, position + written)).bytesWritten;
  }
}

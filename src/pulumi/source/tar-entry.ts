// The bytes of a tar file as Pulumi writes it to hash an archive: POSIX ustar, with a pax header where a name needs one.
import path from "node:path";

const BLOCK = 512;
const NAME_BYTES = 100;
const PREFIX_BYTES = 155;
const OFFSETS = { mode: 100, checksum: 148, type: 156, magic: 257, devices: 329, prefix: 345 };
const NOT_ASCII = /[^\0-\x7f]/g;

export const TAR_END = Buffer.alloc(2 * BLOCK);

/** A file of mode 600, without an owner or a date. */
export function tarEntry(name: string, content: Uint8Array): Uint8Array[] {
  const split = ustarName(name);
  if (split) return [header("file", content.length, ...split), ...padded(content)];
  const record = paxRecord(`path=${name}`);
  const recordName = path.posix.join(path.posix.dirname(name), "PaxHeaders.0", path.posix.basename(name));
  return [
    header("pax", record.length, shortened(recordName).replace(/\/+$/, "")),
    ...padded(record),
    header("file", content.length, shortened(name)),
    ...padded(content),
  ];
}

/** A long name is cut at the last slash that leaves a prefix short enough. */
function ustarName(name: string): [name: string, prefix?: string] | undefined {
  if (name.match(NOT_ASCII)) return undefined;
  if (name.length <= NAME_BYTES) return [name];
  const slash = name.lastIndexOf("/", PREFIX_BYTES);
  const rest = name.slice(slash + 1);
  return slash > 0 && rest.length <= NAME_BYTES ? [rest, name.slice(0, slash)] : undefined;
}

/** What stands in for a name that only the pax header has. It must not look like a folder's. */
function shortened(name: string): string {
  const ascii = name.replace(NOT_ASCII, "");
  return ascii.length > NAME_BYTES ? ascii.slice(0, NAME_BYTES).replace(/\/$/, "") : ascii;
}

/** It begins with its length, which counts its own digits. */
function paxRecord(text: string): Buffer {
  const size = Buffer.byteLength(` ${text}\n`);
  const digits = String(size + String(size).length).length;
  return Buffer.from(`${size + digits} ${text}\n`);
}

function header(kind: "file" | "pax", size: number, name: string, prefix = ""): Buffer {
  const isFile = kind === "file";
  const [noOwner, noDate] = [octal(0, 7).repeat(2), octal(0, 11)];
  const block = Buffer.alloc(BLOCK);
  block.write(name);
  block.write(octal(isFile ? 0o600 : 0, 7) + noOwner + octal(size, 11) + noDate, OFFSETS.mode);
  block.write(" ".repeat(8), OFFSETS.checksum);
  block.write(isFile ? "0" : "x", OFFSETS.type);
  block.write("ustar\x0000", OFFSETS.magic);
  if (isFile) block.write(octal(0, 7).repeat(2), OFFSETS.devices);
  block.write(prefix, OFFSETS.prefix);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.write(octal(checksum, 6), OFFSETS.checksum);
  return block;
}

function padded(content: Uint8Array): Uint8Array[] {
  return [content, Buffer.alloc(-content.length & (BLOCK - 1))];
}

function octal(value: number, digits: number): string {
  return `${value.toString(8).padStart(digits, "0")}\0`;
}

import { library } from "../libraries.ts";
import { canonicalCodes, codeLengths } from "./huffman.ts";
import { type Block, findBlocks, type Token } from "./matches.ts";

const HEADER = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const END_OF_BLOCK = 256;
const LITERAL_SYMBOLS = 286;
const DISTANCE_SYMBOLS = 30;
const LARGEST_STORED_BLOCK = 65535;
const LENGTH_SYMBOL_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/**
 * Compresses to the very bytes of Go's gzip writer at its default level, flushed once before closing.
 * zlib's output is as valid but differs, and changed user data replaces a server.
 */
export function gzip(input: Buffer): Buffer {
  const output = new BitWriter();
  for (const block of findBlocks(input)) writeBlock(output, block);
  output.stored(new Uint8Array(), false);
  output.stored(new Uint8Array(), true);
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(library("node:zlib").crc32(input), 0);
  trailer.writeUInt32LE(input.length, 4);
  return Buffer.concat([Buffer.from(HEADER), Buffer.from(output.bytes), trailer]);
}

class BitWriter {
  readonly bytes: number[] = [];
  private pending = 0;
  private pendingCount = 0;

  write(bits: number, count: number): void {
    this.pending |= bits << this.pendingCount;
    for (this.pendingCount += count; this.pendingCount >= 8; this.pendingCount -= 8) {
      this.bytes.push(this.pending & 0xff);
      this.pending >>>= 8;
    }
  }

  stored(bytes: Uint8Array, isLast: boolean): void {
    this.write(isLast ? 1 : 0, 3);
    this.write(0, (8 - this.pendingCount) % 8);
    this.write(bytes.length, 16);
    this.write(~bytes.length & 0xffff, 16);
    for (const byte of bytes) this.bytes.push(byte);
  }
}

type Alphabet = "literal" | "distance" | "length";

/** A symbol of one of a block's alphabets, and the plain bits that follow it. */
interface Item {
  readonly alphabet: Alphabet;
  readonly symbol: number;
  readonly extra: number;
  readonly extraCount: number;
}

type Lengths = Readonly<Record<Alphabet, readonly number[]>>;

function item(alphabet: Alphabet, symbol: number, extra = 0, extraCount = 0): Item {
  return { alphabet, symbol, extra, extraCount };
}

/** Lengths and distances are both coded as their leading bits, and the rest as extra bits. */
function scaled(alphabet: Alphabet, first: number, amount: number, leadingBits: number): Item {
  const extraCount = Math.max(0, 32 - Math.clz32(amount) - leadingBits);
  const symbol = first + (extraCount << (leadingBits - 1)) + (amount >> extraCount);
  return item(alphabet, symbol, amount & ((1 << extraCount) - 1), extraCount);
}

function tokenItems(token: Token): Item[] {
  if (typeof token === "number") return [item("literal", token)];
  const length = token.length === 258 ? item("literal", 285) : scaled("literal", 257, token.length - 3, 3);
  return [length, scaled("distance", 0, token.distance - 1, 2)];
}

function fittedLengths(items: readonly Item[], alphabet: Alphabet, size: number, limit: number): number[] {
  const frequencies = new Array<number>(size).fill(0);
  for (const { alphabet: own, symbol } of items) {
    if (own === alphabet) frequencies[symbol] = (frequencies[symbol] ?? 0) + 1;
  }
  return codeLengths(frequencies, limit);
}

function withoutTrailingZeros(lengths: readonly number[], minimum: number): number[] {
  return lengths.slice(0, Math.max(minimum, lengths.findLastIndex(Boolean) + 1));
}

/** The run-length form in which a block's header lists its code lengths. */
function lengthItems(lengths: readonly number[]): Item[] {
  const items: Item[] = [];
  let index = 0;
  while (index < lengths.length) {
    const length = lengths[index] ?? 0;
    let run = 1;
    while (lengths[index + run] === length && run < (length === 0 ? 138 : 6)) run++;
    const isRepeat = run >= 3 && (length === 0 || lengths[index - 1] === length);
    if (!isRepeat) items.push(item("length", length));
    else if (length !== 0) items.push(item("length", 16, run - 3, 2));
    else items.push(run < 11 ? item("length", 17, run - 3, 3) : item("length", 18, run - 11, 7));
    index += isRepeat ? run : 1;
  }
  return items;
}

function fixedLengths(): Lengths {
  const runs = [Array(144).fill(8), Array(112).fill(9), Array(24).fill(7), Array(8).fill(8)];
  return { literal: runs.flat(), distance: Array(DISTANCE_SYMBOLS).fill(5), length: [] };
}

function bitCount(items: readonly Item[], lengths: Lengths): number {
  return items.reduce(
    (sum, { alphabet, symbol, extraCount }) => sum + (lengths[alphabet][symbol] ?? 0) + extraCount,
    0,
  );
}

function writeItems(output: BitWriter, items: readonly Item[], lengths: Lengths): void {
  const codes = {
    literal: canonicalCodes(lengths.literal),
    distance: canonicalCodes(lengths.distance),
    length: canonicalCodes(lengths.length),
  };
  for (const { alphabet, symbol, extra, extraCount } of items) {
    output.write(codes[alphabet][symbol] ?? 0, lengths[alphabet][symbol] ?? 0);
    output.write(extra, extraCount);
  }
}

/** Writes the block stored, with the fixed codes or with codes of its own, whichever is smallest. */
function writeBlock(output: BitWriter, { tokens, bytes }: Block): void {
  const items = [...tokens.flatMap(tokenItems), item("literal", END_OF_BLOCK)];
  // A block without matches is still given, and charged for, one distance code.
  const counted = items.some(({ alphabet }) => alphabet === "distance") ? items : [...items, item("distance", 0)];
  const literal = withoutTrailingZeros(fittedLengths(counted, "literal", LITERAL_SYMBOLS, 15), 257);
  const distance = withoutTrailingZeros(fittedLengths(counted, "distance", DISTANCE_SYMBOLS, 15), 1);
  const header = lengthItems([...literal, ...distance]);
  const own = { literal, distance, length: fittedLengths(header, "length", LENGTH_SYMBOL_ORDER.length, 7) };
  const reordered = LENGTH_SYMBOL_ORDER.map((symbol) => own.length[symbol] ?? 0);
  const listed = withoutTrailingZeros(reordered, 4);

  const fixed = fixedLengths();
  const fixedSize = 3 + bitCount(counted, fixed);
  const ownSize = 17 + 3 * listed.length + bitCount(header, own) + bitCount(counted, own);
  if (bytes && bytes.length <= LARGEST_STORED_BLOCK && 8 * (bytes.length + 5) < Math.min(fixedSize, ownSize)) {
    output.stored(bytes, false);
  } else if (fixedSize <= ownSize) {
    output.write(0b010, 3);
    writeItems(output, items, fixed);
  } else {
    output.write(0b100, 3);
    output.write(literal.length - 257, 5);
    output.write(distance.length - 1, 5);
    output.write(listed.length - 4, 4);
    for (const length of listed) output.write(length, 3);
    writeItems(output, [...header, ...items], own);
  }
}

import { canonicalCodes, optimalLengths } from "./huffman.ts";
import type { DeflateBlock, DeflateSymbol } from "./matches.ts";

/** A symbol of an alphabet, and the `width` plain bits that follow its code. */
type Emit = (symbol: number, extra: number, width: number) => void;

const [STORED, FIXED, DYNAMIC] = [0, 1, 2];
const END_OF_BLOCK = 256;
/** The two alphabets of a block are numbered as one: literals and lengths, and from here on distances. */
const DISTANCES = 288;
const SYMBOLS = DISTANCES + 30;
const HEADER_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

export class BitWriter {
  readonly bytes: number[] = [];
  private pending = 0;
  private width = 0;

  write(value: number, width: number): void {
    this.pending |= value << this.width;
    for (this.width += width; this.width >= 8; this.width -= 8, this.pending >>>= 8) {
      this.bytes.push(this.pending & 0xff);
    }
  }

  align(): void {
    this.write(0, -this.width & 7);
  }
}

/** In the tables of RFC 1951, 3.2.5, the extra bits grow by one every `2 ** step` symbols. */
function emitRanged(emit: Emit, firstSymbol: number, step: number, value: number): void {
  const width = Math.max(0, 31 - Math.clz32(value) - step);
  emit(firstSymbol + (width << step) + (value >> width), value & ((1 << width) - 1), width);
}

function emitTokens(tokens: readonly DeflateSymbol[], emit: Emit): void {
  for (const token of tokens) {
    if (typeof token === "number") emit(token, 0, 0);
    else {
      if (token.length === 258) emit(285, 0, 0);
      else emitRanged(emit, END_OF_BLOCK + 1, 2, token.length - 3);
      emitRanged(emit, DISTANCES, 1, token.distance - 1);
    }
  }
  emit(END_OF_BLOCK, 0, 0);
}

/** Run-length codes the lengths (RFC 1951, 3.2.7), always with the longest run that a symbol can stand for. */
function emitLengths(lengths: readonly number[], emit: Emit): void {
  for (let index = 0, run = 0; index < lengths.length; index += run) {
    const length = lengths[index] ?? 0;
    const longest = length === 0 ? 138 : 6;
    run = 1;
    while (run < longest && lengths[index + run] === length) run++;
    if (length === 0 && run >= 11) emit(18, run - 11, 7);
    else if (length === 0 && run >= 3) emit(17, run - 3, 3);
    else if (length === lengths[index - 1] && run >= 3) emit(16, run - 3, 2);
    else {
      emit(length, 0, 0);
      run = 1;
    }
  }
}

/** Counts what is emitted, to tell its size in a code. */
class Tally {
  readonly counts = new Array<number>(SYMBOLS).fill(0);
  private extraBits = 0;

  readonly emit: Emit = (symbol, _extra, width) => {
    this.counts[symbol] = (this.counts[symbol] ?? 0) + 1;
    this.extraBits += width;
  };

  bits(lengths: readonly number[]): number {
    return this.counts.reduce((sum, count, symbol) => sum + count * (lengths[symbol] ?? 0), this.extraBits);
  }
}

function encoder(out: BitWriter, ...alphabets: number[][]): Emit {
  const lengths = alphabets.flat();
  const codes = alphabets.flatMap(canonicalCodes);
  return (symbol, extra, width) => {
    out.write(codes[symbol] ?? 0, lengths[symbol] ?? 0);
    out.write(extra, width);
  };
}

function fixedLength(symbol: number): number {
  if (symbol >= DISTANCES) return 5;
  if (symbol >= END_OF_BLOCK) return symbol < 280 ? 7 : 8;
  return symbol < 144 ? 8 : 9;
}

const withoutLastZeros = (lengths: number[]) => lengths.slice(0, lengths.findLastIndex(Boolean) + 1);

/** The part of a dynamic block that declares its codes. */
function dynamicHeader(literalLengths: number[], distanceLengths: number[]) {
  const literals = withoutLastZeros(literalLengths);
  const distances = withoutLastZeros(distanceLengths);
  const tally = new Tally();
  emitLengths([...literals, ...distances], tally.emit);
  const lengths = optimalLengths(tally.counts, 7);
  const listed = withoutLastZeros(HEADER_ORDER.map((symbol) => lengths[symbol] ?? 0));
  return {
    bits: 5 + 5 + 4 + 3 * listed.length + tally.bits(lengths),
    write(out: BitWriter) {
      out.write(literals.length - 257, 5);
      out.write(distances.length - 1, 5);
      out.write(listed.length - 4, 4);
      for (const length of listed) out.write(length, 3);
      emitLengths([...literals, ...distances], encoder(out, lengths));
    },
  };
}

export function writeStored(out: BitWriter, bytes: Buffer, isLast: boolean): void {
  out.write((STORED << 1) | Number(isLast), 3);
  out.align();
  out.write(bytes.length, 16);
  out.write(bytes.length ^ 0xffff, 16);
  for (const byte of bytes) out.write(byte, 8);
}

/** Writes the smallest form of the block. Of equals, fixed comes before dynamic, and dynamic before stored. */
export function writeBlock(out: BitWriter, { tokens, bytes }: DeflateBlock): void {
  const tally = new Tally();
  emitTokens(tokens, tally.emit);
  // A block with no match is declared and measured as if it used the first distance once.
  if (!tally.counts.slice(DISTANCES).some(Boolean)) tally.emit(DISTANCES, 0, 0);
  const literals = optimalLengths(tally.counts.slice(0, DISTANCES), 15);
  const distances = optimalLengths(tally.counts.slice(DISTANCES), 15);
  const header = dynamicHeader(literals, distances);
  const fixed = tally.counts.map((_, symbol) => fixedLength(symbol));
  const fixedBits = 3 + tally.bits(fixed);
  const dynamicBits = 3 + header.bits + tally.bits([...literals, ...distances]);

  // A block too long to store has so many matches that a code always wins.
  if (8 * (5 + bytes.length) < Math.min(fixedBits, dynamicBits)) {
    writeStored(out, bytes, false);
  } else if (fixedBits <= dynamicBits) {
    out.write(FIXED << 1, 3);
    emitTokens(tokens, encoder(out, fixed.slice(0, DISTANCES), fixed.slice(DISTANCES)));
  } else {
    out.write(DYNAMIC << 1, 3);
    header.write(out);
    emitTokens(tokens, encoder(out, literals, distances));
  }
}

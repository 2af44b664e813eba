// HPACK (RFC 7541), as far as a gRPC client needs it.
import { decodeHuffman } from "./huffman.ts";

export type Header = readonly [name: string, value: string];

const STATIC_ENTRIES = 61;
/** No header that a gRPC client reads has its name in the static table. */
const STATIC_HEADER: Header = ["", ""];
/** The table holds 4096 bytes, and an entry takes at least 32. To remember one that was evicted does no harm. */
const MAX_DYNAMIC_ENTRIES = 128;

/** As literals that leave the server's table alone, so that one block serves every call of a method. */
export function encodeHeaders(headers: readonly Header[]): Buffer {
  return Buffer.concat(headers.flatMap(([name, value]) => [Uint8Array.of(0), encodeText(name), encodeText(value)]));
}

function encodeText(text: string): Buffer {
  const bytes = Buffer.from(text);
  const length = [Math.min(bytes.length, 127)];
  for (let rest = bytes.length - 127; rest >= 0; rest = rest < 128 ? -1 : rest >> 7) {
    length.push(rest < 128 ? rest : (rest & 127) | 128);
  }
  return Buffer.concat([Uint8Array.from(length), bytes]);
}

/** Reads the header blocks of one connection. It must see all of them, in order. */
export class HeaderDecoder {
  /** Newest first. */
  private readonly table: Header[] = [];
  private block: Buffer = Buffer.alloc(0);
  private position = 0;

  decode(block: Buffer): Header[] {
    this.block = block;
    this.position = 0;
    const headers: Header[] = [];
    while (this.position < block.length) {
      const first = this.peek();
      if (first & 0x80) headers.push(this.entry(this.integer(7)));
      else if (first & 0x40) headers.push(this.remember(this.literal(6)));
      // A new size for the table.
      else if (first & 0x20) this.integer(5);
      else headers.push(this.literal(4));
    }
    return headers;
  }

  private entry(index: number): Header {
    const header = index <= STATIC_ENTRIES ? STATIC_HEADER : this.table[index - STATIC_ENTRIES - 1];
    if (!header) throw new RangeError("a header refers to one that was never sent");
    return header;
  }

  private remember(header: Header): Header {
    if (this.table.unshift(header) > MAX_DYNAMIC_ENTRIES) this.table.pop();
    return header;
  }

  private literal(prefixBits: number): Header {
    const index = this.integer(prefixBits);
    return [index === 0 ? this.text() : this.entry(index)[0], this.text()];
  }

  private text(): string {
    const isCoded = (this.peek() & 0x80) !== 0;
    const length = this.integer(7);
    const bytes = this.block.subarray(this.position, this.position + length);
    if (bytes.length < length) throw new RangeError("a header is cut short");
    this.position += length;
    return isCoded ? decodeHuffman(bytes) : bytes.toString("latin1");
  }

  private integer(prefixBits: number): number {
    const limit = (1 << prefixBits) - 1;
    let value = this.next() & limit;
    if (value < limit) return value;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.next();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  private peek(): number {
    const byte = this.block[this.position];
    if (byte === undefined) throw new RangeError("a header is cut short");
    return byte;
  }

  private next(): number {
    const byte = this.peek();
    this.position++;
    return byte;
  }
}

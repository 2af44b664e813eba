import { ValueError } from "./errors.ts";

// The MessagePack wire format, with no notion of types or values.

const NIL = 0xc0;
const FALSE = 0xc2;
const TRUE = 0xc3;
const FLOAT32 = 0xca;
const FLOAT64 = 0xcb;
const UINT8 = 0xcc;
const INT8 = 0xd0;
const FIXEXT1 = 0xd4;

/** The codes that introduce something with a length: one that holds a short length itself, then ever wider ones. */
interface Family {
  readonly name: string;
  readonly short: number;
  readonly shortCount: number;
  readonly wide: number;
  /** The bytes of length after each code, from `wide` on. */
  readonly widths: readonly number[];
}

const STRING: Family = { name: "a string", short: 0xa0, shortCount: 32, wide: 0xd9, widths: [1, 2, 4] };
const BINARY: Family = { name: "a string", short: 0, shortCount: 0, wide: 0xc4, widths: [1, 2, 4] };
const EXTENSION: Family = { name: "an extension", short: 0, shortCount: 0, wide: 0xc7, widths: [1, 2, 4] };
export const ARRAY: Family = { name: "an array", short: 0x90, shortCount: 16, wide: 0xdc, widths: [2, 4] };
export const MAP: Family = { name: "a map", short: 0x80, shortCount: 16, wide: 0xde, widths: [2, 4] };

export class MsgpackWriter {
  private buffer = Buffer.allocUnsafe(256);
  private length = 0;

  finish(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** Makes room, and gives the offset to write at. It may replace the buffer. */
  private claim(count: number): number {
    const offset = this.length;
    this.length += count;
    if (this.length > this.buffer.length) this.buffer = Buffer.concat([this.buffer], this.length * 2);
    return offset;
  }

  private byte(code: number): void {
    const offset = this.claim(1);
    this.buffer[offset] = code;
  }

  raw(bytes: Uint8Array): void {
    const offset = this.claim(bytes.length);
    this.buffer.set(bytes, offset);
  }

  header(family: Family, count: number): void {
    if (count < family.shortCount) {
      this.byte(family.short + count);
      return;
    }
    const index = family.widths.findIndex((width) => count < 256 ** width);
    const width = family.widths[index] ?? 4;
    this.byte(family.wide + index);
    const offset = this.claim(width);
    this.buffer.writeUIntBE(count, offset, width);
  }

  nil(): void {
    this.byte(NIL);
  }

  bool(value: boolean): void {
    this.byte(value ? TRUE : FALSE);
  }

  /** Must fit 64 signed bits. */
  integer(value: number | bigint): void {
    if (value >= -32 && value < 128) {
      this.byte(Number(value) & 0xff);
      return;
    }
    const reach = value < 0 ? -2 * Number(value) - 1 : Number(value);
    const index = [2 ** 8, 2 ** 16, 2 ** 32, Number.POSITIVE_INFINITY].findIndex((bound) => reach < bound);
    this.byte((value < 0 ? INT8 : UINT8) + index);
    const width = 2 ** index;
    const offset = this.claim(width);
    if (width === 8) this.buffer.writeBigInt64BE(BigInt(value), offset);
    else if (value < 0) this.buffer.writeIntBE(Number(value), offset, width);
    else this.buffer.writeUIntBE(Number(value), offset, width);
  }

  float(value: number): void {
    this.byte(FLOAT64);
    const offset = this.claim(8);
    this.buffer.writeDoubleBE(value, offset);
  }

  string(text: string): void {
    const length = Buffer.byteLength(text);
    this.header(STRING, length);
    const offset = this.claim(length);
    this.buffer.write(text, offset);
  }

  binary(bytes: Uint8Array): void {
    this.header(BINARY, bytes.length);
    this.raw(bytes);
  }

  extension(code: number, body: Uint8Array): void {
    const fixed = [1, 2, 4, 8, 16].indexOf(body.length);
    if (fixed >= 0) this.byte(FIXEXT1 + fixed);
    else this.header(EXTENSION, body.length);
    this.byte(code);
    this.raw(body);
  }
}

/** Every method throws a ValueError when the bytes hold something else, or end too soon. */
export class MsgpackReader {
  private readonly buffer: Buffer;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  private advance(count: number): number {
    const offset = this.at;
    this.at += count;
    if (this.at > this.buffer.length) throw new ValueError("the data ends too soon");
    return offset;
  }

  private peek(): number {
    const code = this.buffer[this.at];
    if (code === undefined) throw new ValueError("the data ends too soon");
    return code;
  }

  private next(): number {
    const code = this.peek();
    this.at++;
    return code;
  }

  private isAt(family: Family): boolean {
    const code = this.peek();
    const isShort = code >= family.short && code < family.short + family.shortCount;
    return isShort || (code >= family.wide && code < family.wide + family.widths.length);
  }

  header(family: Family): number {
    if (!this.isAt(family)) throw new ValueError(`${family.name} is required`);
    const code = this.next();
    const width = family.widths[code - family.wide];
    return width === undefined ? code - family.short : this.buffer.readUIntBE(this.advance(width), width);
  }

  takeNil(): boolean {
    if (this.peek() !== NIL) return false;
    this.at++;
    return true;
  }

  /** Passes over these very bytes, if they come next. */
  takeRaw(bytes: Uint8Array): boolean {
    for (let index = 0; index < bytes.length; index++) {
      if (this.buffer[this.at + index] !== bytes[index]) return false;
    }
    this.at += bytes.length;
    return true;
  }

  takeExtension(): { code: number; body: Uint8Array } | undefined {
    const fixed = this.peek() - FIXEXT1;
    const isFixed = fixed >= 0 && fixed <= 4;
    if (!isFixed && !this.isAt(EXTENSION)) return undefined;
    if (isFixed) this.at++;
    const length = isFixed ? 2 ** fixed : this.header(EXTENSION);
    const code = this.next();
    return { code, body: this.buffer.subarray(this.advance(length), this.at) };
  }

  bool(): boolean {
    const code = this.next();
    if (code !== TRUE && code !== FALSE) throw new ValueError("a bool is required");
    return code === TRUE;
  }

  takeInteger(): number | bigint | undefined {
    const code = this.peek();
    if (code < 0x80 || code >= 0xe0) return this.buffer.readInt8(this.advance(1));
    if (code < UINT8 || code > INT8 + 3) return undefined;
    this.at++;
    const isSigned = code >= INT8;
    const width = 2 ** (code - (isSigned ? INT8 : UINT8));
    const offset = this.advance(width);
    if (width === 8) return isSigned ? this.buffer.readBigInt64BE(offset) : this.buffer.readBigUInt64BE(offset);
    return isSigned ? this.buffer.readIntBE(offset, width) : this.buffer.readUIntBE(offset, width);
  }

  takeFloat(): number | undefined {
    const code = this.peek();
    if (code !== FLOAT32 && code !== FLOAT64) return undefined;
    this.at++;
    return code === FLOAT32 ? this.buffer.readFloatBE(this.advance(4)) : this.buffer.readDoubleBE(this.advance(8));
  }

  /** Also takes binary data, as text. */
  string(): string {
    const length = this.header(this.isAt(BINARY) ? BINARY : STRING);
    return this.buffer.toString("utf8", this.advance(length), this.at);
  }

  /** Passes over one item of any kind. */
  skip(): void {
    for (let pending = 1; pending > 0; pending--) {
      if (this.isAt(ARRAY)) pending += this.header(ARRAY);
      else if (this.isAt(MAP)) pending += 2 * this.header(MAP);
      else if (this.isAt(STRING) || this.isAt(BINARY)) this.string();
      else if ((this.takeInteger() ?? this.takeFloat() ?? this.takeExtension()) === undefined) this.at++;
    }
  }
}

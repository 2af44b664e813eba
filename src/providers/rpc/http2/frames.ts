// The framing layer of HTTP/2 (RFC 9113, sections 4 and 6).
import type { Socket } from "node:net";

export const DATA = 0;
export const HEADERS = 1;
export const RST_STREAM = 3;
export const SETTINGS = 4;
export const PING = 6;
export const GOAWAY = 7;
export const WINDOW_UPDATE = 8;
export const CONTINUATION = 9;

export const END_STREAM = 0x1;
export const ACK = 0x1;
export const END_HEADERS = 0x4;
const PADDED = 0x8;
const PRIORITY = 0x20;

/** What every peer accepts, and all that this one does. */
export const MAX_PAYLOAD = 16_384;
const HEADER_BYTES = 9;
const PRIORITY_BYTES = 5;
const BUFFER_BYTES = 1 << 16;

export interface Http2Frame {
  readonly type: number;
  readonly flags: number;
  readonly streamId: number;
  /** Without padding and priority. */
  readonly payload: Buffer;
}

/** Cuts what arrives on a socket into frames. */
export class FrameReader {
  private rest: Buffer | undefined;

  read(chunk: Buffer, onFrame: (frame: Http2Frame) => void): void {
    const bytes = this.rest ? Buffer.concat([this.rest, chunk]) : chunk;
    const view = viewOf(bytes);
    let start = 0;
    while (start + HEADER_BYTES <= bytes.length) {
      const word = view.getUint32(start);
      if (word >>> 8 > MAX_PAYLOAD) throw new RangeError("the server does not speak HTTP/2");
      const end = start + HEADER_BYTES + (word >>> 8);
      if (end > bytes.length) break;
      const type = word & 0xff;
      const flags = view.getUint8(start + 4);
      const streamId = view.getInt32(start + 5) & 0x7fffffff;
      onFrame({ type, flags, streamId, payload: content(type, flags, bytes.subarray(start + HEADER_BYTES, end)) });
      start = end;
    }
    this.rest = start < bytes.length ? bytes.subarray(start) : undefined;
  }
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function content(type: number, flags: number, payload: Buffer): Buffer {
  if ((type !== DATA && type !== HEADERS) || !(flags & (PADDED | PRIORITY))) return payload;
  const unpadded = flags & PADDED ? payload.subarray(1, payload.length - payload.readUInt8(0)) : payload;
  return type === HEADERS && flags & PRIORITY ? unpadded.subarray(PRIORITY_BYTES) : unpadded;
}

/** Sends all the frames that one event gives rise to in one write, which wakes the server once. */
export class FrameWriter {
  private buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  private view = viewOf(this.buffer);
  private start = 0;
  private end = 0;

  constructor(private readonly socket: Socket) {}

  write(type: number, flags: number, streamId: number, payload: Uint8Array): void {
    if (this.end + HEADER_BYTES + payload.length > BUFFER_BYTES) {
      this.flush();
      this.buffer = Buffer.allocUnsafe(BUFFER_BYTES);
      this.view = viewOf(this.buffer);
      this.start = this.end = 0;
    }
    if (this.start === this.end) process.nextTick(this.flush);
    this.view.setInt32(this.end, (payload.length << 8) | type);
    this.view.setUint8(this.end + 4, flags);
    this.view.setInt32(this.end + 5, streamId);
    this.buffer.set(payload, this.end + HEADER_BYTES);
    this.end += HEADER_BYTES + payload.length;
  }

  private readonly flush = (): void => {
    if (this.start < this.end && this.socket.writable) {
      this.socket.write(this.buffer.subarray(this.start, this.end));
    }
    this.start = this.end;
  };
}

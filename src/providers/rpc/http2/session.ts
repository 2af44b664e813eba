import type { OnReadOpts, Socket } from "node:net";
import { messageOf } from "../../../diagnostics/diagnostic.ts";
import {
  ACK,
  CONTINUATION,
  DATA,
  END_HEADERS,
  END_STREAM,
  FrameReader,
  FrameWriter,
  GOAWAY,
  HEADERS,
  type Http2Frame,
  MAX_PAYLOAD,
  PING,
  RST_STREAM,
  SETTINGS,
  WINDOW_UPDATE,
} from "./frames.ts";
import { type Header, HeaderDecoder } from "./headers.ts";

const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const ENABLE_PUSH = 2;
const MAX_CONCURRENT_STREAMS = 3;
const INITIAL_WINDOW_SIZE = 4;
const CANCEL = 8;
const DEFAULT_WINDOW = 65_535;
/** What arrives is taken at once, so the server never has to wait. */
const RECEIVE_WINDOW = 1 << 30;
/** A Go server measures the line with a new ping as soon as its last has been answered, and each wakes both sides. */
const PING_DELAY_MS = 50;
const READ_BYTES = 1 << 16;
const NOTHING = new Uint8Array();

/** Opens a socket that hands what it reads to `onread`, which spares the work of a readable stream. */
export type Dial = (onread: OnReadOpts) => Socket;

/** Hears the answer to one request. */
export interface Receiver {
  onHeaders(headers: readonly Header[]): void;
  onData(chunk: Buffer): void;
  /** Called once, with the reason if the answer did not reach its end. */
  onClose(failure?: string): void;
}

interface Stream {
  id: number;
  readonly headers: Uint8Array;
  readonly receiver: Receiver;
  /** Absent once the whole request has gone. */
  unsent: Uint8Array | undefined;
  /** Granted by the server on top of its initial window, less what was sent. */
  credit: number;
  /** Since the last window update. */
  received: number;
}

/**
 * The client's side of an HTTP/2 connection, for requests whose whole body is at hand. `node:http2` makes a duplex
 * stream of each request, which costs more than a provider needs to answer most of them.
 */
export class Http2Session {
  readonly socket: Socket;
  private readonly writer: FrameWriter;
  private readonly decoder = new HeaderDecoder();
  private readonly streams = new Map<number, Stream>();
  /** Not yet opened, because the server limits how many may be. */
  private readonly queued: Stream[] = [];
  private nextId = 1;
  /** Unknown until the server's settings arrive. A stream that is opened beyond the limit would be refused. */
  private maxStreams: number | undefined;
  private initialWindow = DEFAULT_WINDOW;
  private sendWindow = DEFAULT_WINDOW;
  private received = 0;
  /** A header block that a CONTINUATION has yet to finish. */
  private unfinished: Http2Frame | undefined;
  /** Why no further request can be made. */
  private ending: string | undefined;

  constructor(dial: Dial) {
    const reader = new FrameReader();
    const onFrame = (frame: Http2Frame): void => this.receive(frame);
    // Node would take a new buffer for each read, but keeps the old one after an uncaught exception.
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const socket = dial({
      buffer,
      callback: (count) => {
        try {
          reader.read(Buffer.from(buffer.subarray(0, count)), onFrame);
        } catch (cause) {
          this.fail(messageOf(cause));
        }
        return true;
      },
    });
    this.socket = socket;
    this.writer = new FrameWriter(socket);
    socket.on("error", (cause) => this.fail(cause.message));
    socket.on("close", () => this.fail("the connection was closed"));
    socket.write(PREFACE);
    const settings = [setting(ENABLE_PUSH, 0), setting(INITIAL_WINDOW_SIZE, RECEIVE_WINDOW)];
    this.writer.write(SETTINGS, 0, 0, Buffer.concat(settings));
    this.writer.write(WINDOW_UPDATE, 0, 0, word(RECEIVE_WINDOW - DEFAULT_WINDOW));
  }

  /** The encoded headers must fit one frame. */
  request(headers: Uint8Array, body: Uint8Array, receiver: Receiver): void {
    if (this.ending !== undefined) receiver.onClose(this.ending);
    else this.queued.push({ id: 0, headers, receiver, unsent: body, credit: 0, received: 0 });
    this.openQueued();
  }

  private openQueued(): void {
    while (this.streams.size < (this.maxStreams ?? 0)) {
      const stream = this.queued.shift();
      if (!stream) return;
      stream.id = this.nextId;
      this.nextId += 2;
      this.streams.set(stream.id, stream);
      this.writer.write(HEADERS, END_HEADERS, stream.id, stream.headers);
      this.sendBody(stream);
    }
  }

  /** As much as the server has room for. */
  private sendBody(stream: Stream): void {
    while (stream.unsent) {
      const { unsent } = stream;
      const size = Math.min(unsent.length, MAX_PAYLOAD, this.sendWindow, this.initialWindow + stream.credit);
      const isLast = size === unsent.length;
      if (size <= 0 && !isLast) return;
      this.writer.write(DATA, isLast ? END_STREAM : 0, stream.id, isLast ? unsent : unsent.subarray(0, size));
      stream.unsent = isLast ? undefined : unsent.subarray(size);
      stream.credit -= size;
      this.sendWindow -= size;
    }
  }

  private sendBodies(): void {
    for (const stream of this.streams.values()) this.sendBody(stream);
  }

  private receive(frame: Http2Frame): void {
    const { type, flags, streamId, payload } = frame;
    const stream = this.streams.get(streamId);
    if (type === DATA) this.receiveData(frame, stream);
    else if (type === HEADERS || type === CONTINUATION) this.receiveHeaders(frame, stream);
    else if (type === WINDOW_UPDATE) this.receiveCredit(frame, stream);
    else if (type === PING && !(flags & ACK)) this.answerPing(payload);
    else if (type === SETTINGS && !(flags & ACK)) this.receiveSettings(payload);
    else if (type === GOAWAY) this.refuseAfter(payload.readInt32BE(0) & 0x7fffffff, "the server is going away");
    else if (type === RST_STREAM && stream) {
      this.close(stream, `the server reset the call (HTTP/2 error ${payload.readUInt32BE(0)})`);
    }
  }

  private answerPing(payload: Buffer): void {
    setTimeout(() => this.writer.write(PING, ACK, 0, payload), PING_DELAY_MS).unref();
  }

  private receiveData({ flags, payload }: Http2Frame, stream: Stream | undefined): void {
    this.received = this.replenish(0, this.received + payload.length);
    if (!stream) return;
    stream.received = this.replenish(stream.id, stream.received + payload.length);
    stream.receiver.onData(payload);
    if (flags & END_STREAM) this.finish(stream);
  }

  /** Returns how much is still to be given back. */
  private replenish(streamId: number, received: number): number {
    if (received < RECEIVE_WINDOW / 4) return received;
    this.writer.write(WINDOW_UPDATE, 0, streamId, word(received));
    return 0;
  }

  private receiveHeaders(frame: Http2Frame, stream: Stream | undefined): void {
    const begun = this.unfinished;
    const whole = begun ? { ...begun, payload: Buffer.concat([begun.payload, frame.payload]) } : frame;
    this.unfinished = frame.flags & END_HEADERS ? undefined : whole;
    if (this.unfinished) return;
    const headers = this.decoder.decode(whole.payload);
    stream?.receiver.onHeaders(headers);
    if (stream && whole.flags & END_STREAM) this.finish(stream);
  }

  private receiveCredit({ streamId, payload }: Http2Frame, stream: Stream | undefined): void {
    const increment = payload.readInt32BE(0) & 0x7fffffff;
    if (streamId === 0) {
      this.sendWindow += increment;
      this.sendBodies();
    } else if (stream) {
      stream.credit += increment;
      this.sendBody(stream);
    }
  }

  private receiveSettings(payload: Buffer): void {
    this.maxStreams ??= Number.POSITIVE_INFINITY;
    for (let at = 0; at < payload.length; at += 6) {
      const id = payload.readUInt16BE(at);
      if (id === MAX_CONCURRENT_STREAMS) this.maxStreams = payload.readUInt32BE(at + 2);
      if (id === INITIAL_WINDOW_SIZE) this.initialWindow = payload.readUInt32BE(at + 2);
    }
    this.writer.write(SETTINGS, ACK, 0, NOTHING);
    this.sendBodies();
    this.openQueued();
  }

  private finish(stream: Stream): void {
    // The server answered without reading the whole request, and would keep the stream open for the rest.
    if (stream.unsent) this.writer.write(RST_STREAM, 0, stream.id, word(CANCEL));
    this.close(stream);
  }

  private close(stream: Stream, failure?: string): void {
    this.streams.delete(stream.id);
    stream.receiver.onClose(failure);
    this.openQueued();
  }

  /** Streams up to that one may still be answered. */
  private refuseAfter(lastId: number, reason: string): void {
    this.ending ??= reason;
    for (const stream of this.queued.splice(0)) stream.receiver.onClose(reason);
    for (const stream of this.streams.values()) if (stream.id > lastId) this.close(stream, reason);
  }

  private fail(reason: string): void {
    this.socket.destroy();
    this.refuseAfter(0, reason);
  }
}

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function setting(id: number, value: number): Buffer {
  return Buffer.concat([Uint8Array.of(0, id), word(value)]);
}

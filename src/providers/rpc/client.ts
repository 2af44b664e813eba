import type { Socket } from "node:net";
import { unescape as decodePercents } from "node:querystring";
import { cached } from "../../support/memoize.ts";
import { encodeHeaders, type Header } from "./http2/headers.ts";
import { type Dial, Http2Session, type Receiver } from "./http2/session.ts";

const PREFIX_BYTES = 5;
const MAX_ANSWER_BYTES = 1 << 30;

export const UNIMPLEMENTED = 12;

/** The server answered, with a status other than OK. */
export class StatusError extends Error {
  constructor(
    readonly code: number,
    readonly text: string,
    /** An encoded `google.rpc.Status`; empty if the server sent none. */
    readonly details: Uint8Array,
  ) {
    super(`${text || "no reason given"} (gRPC status ${code})`);
  }
}

/** The connection ended before the server had answered. */
export class DisconnectedError extends Error {}

/** gRPC over one connection: a small fraction of a general client's CPU a call. */
export class GrpcClient {
  readonly socket: Socket;
  private readonly session: Http2Session;
  private readonly socketClosed: Promise<unknown>;
  private readonly headersByPath = new Map<string, Buffer>();
  private callsInProgress = 0;

  constructor(dial: Dial) {
    this.session = new Http2Session(dial);
    this.socket = this.session.socket;
    this.socketClosed = new Promise((resolve) => this.socket.once("close", resolve));
    // Only a call in progress keeps the process alive, so that a program which has stalled is noticed.
    this.socket.unref();
  }

  /** With `onMessage`, the answer is a stream. Its messages go there, and the result is empty. */
  call(path: string, request: Uint8Array, onMessage?: (message: Buffer) => void): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (this.callsInProgress++ === 0) this.socket.ref();
      const settle = (answer: Buffer | Error): void => {
        if (--this.callsInProgress === 0) this.socket.unref();
        if (answer instanceof Error) reject(answer);
        else resolve(answer);
      };
      this.send(path, request, new CallAnswer(settle, onMessage && splitter(onMessage)));
    });
  }

  /** Receives a server's stream of messages until either side ends it. */
  subscribe(path: string, onMessage: (message: Buffer) => void): void {
    const onData = splitter(onMessage);
    this.send(path, new Uint8Array(), { onData, onHeaders: () => undefined, onClose: () => undefined });
  }

  async close(): Promise<void> {
    this.socket.destroy();
    await this.socketClosed;
  }

  private send(path: string, request: Uint8Array, receiver: Receiver): void {
    const body = Buffer.allocUnsafe(PREFIX_BYTES + request.length);
    body[0] = 0;
    body.writeInt32BE(request.length, 1);
    body.set(request, PREFIX_BYTES);
    const headers = cached(this.headersByPath, path, () => requestHeaders(path));
    this.session.request(headers, body, receiver);
  }
}

/** Cuts the chunks of a stream into its messages. */
function splitter(onMessage: (message: Buffer) => void): (chunk: Buffer) => void {
  let pending: Buffer = Buffer.alloc(0);
  return (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= PREFIX_BYTES) {
      const end = PREFIX_BYTES + pending.readUInt32BE(1);
      if (pending.length < end) break;
      onMessage(pending.subarray(PREFIX_BYTES, end));
      pending = pending.subarray(end);
    }
  };
}

function requestHeaders(path: string): Buffer {
  return encodeHeaders([
    [":method", "POST"],
    [":scheme", "http"],
    [":path", path],
    [":authority", "localhost"],
    ["content-type", "application/grpc"],
    ["te", "trailers"],
  ]);
}

class CallAnswer implements Receiver {
  private readonly chunks: Buffer[] = [];
  private size = 0;
  private status: string | undefined;
  private message = "";
  private details = "";

  constructor(
    private readonly settle: (answer: Buffer | Error) => void,
    private readonly onStreamData: Receiver["onData"] | undefined,
  ) {}

  onHeaders(headers: readonly Header[]): void {
    for (const header of headers) {
      if (header[0] === "grpc-status") this.status = header[1];
      if (header[0] === "grpc-message") this.message = header[1];
      if (header[0] === "grpc-status-details-bin") this.details = header[1];
    }
  }

  onData(chunk: Buffer): void {
    if (this.onStreamData) return void this.onStreamData(chunk);
    this.size += chunk.length;
    if (this.size <= MAX_ANSWER_BYTES) this.chunks.push(chunk);
  }

  onClose(failure?: string): void {
    this.settle(this.outcome(failure));
  }

  private outcome(failure = "the answer has no gRPC status"): Buffer | Error {
    if (this.status === undefined) return new DisconnectedError(failure);
    if (this.status !== "0")
      return new StatusError(Number(this.status), decodePercents(this.message), Buffer.from(this.details, "base64"));
    if (this.onStreamData) return Buffer.alloc(0);
    if (this.size > MAX_ANSWER_BYTES) return new RangeError("the answer is larger than 1 GiB");
    const body = (this.chunks.length === 1 && this.chunks[0]) || Buffer.concat(this.chunks);
    if (body.length < PREFIX_BYTES || body[0] !== 0 || body.readUInt32BE(1) !== body.length - PREFIX_BYTES) {
      return new RangeError("the answer is not one uncompressed gRPC message");
    }
    return body.subarray(PREFIX_BYTES);
  }
}

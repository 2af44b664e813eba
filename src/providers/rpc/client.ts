import { type ClientHttp2Session, type ClientHttp2Stream, connect, type IncomingHttpHeaders } from "node:http2";
import { unescape as decodePercents } from "node:querystring";
import type { Duplex } from "node:stream";

const PREFIX_BYTES = 5;
const WINDOW_BYTES = 1 << 30;
const MAX_ANSWER_BYTES = 1 << 30;
/** The details of an error, which may describe a whole object, travel in the trailers. */
const MAX_TRAILER_BYTES = 1 << 23;

export const UNIMPLEMENTED = 12;

/** The server answered, with a status other than OK. */
export class StatusError extends Error {
  constructor(
    readonly code: number,
    readonly text: string,
    /** An encoded `google.rpc.Status`, if the server sent one. */
    readonly details?: Uint8Array,
  ) {
    super(`${text || "no reason given"} (gRPC status ${code})`);
  }
}

/** The connection ended before the server had answered. */
export class DisconnectedError extends Error {}

/** gRPC over one connection, straight on `node:http2`: a fraction of a general client's CPU a call. */
export class GrpcClient {
  readonly #session: ClientHttp2Session;
  readonly #socket: Duplex;
  readonly #socketClosed: Promise<unknown>;
  #callsInProgress = 0;
  #failure: Error | undefined;

  constructor(socket: Duplex) {
    this.#socket = socket;
    this.#socketClosed = new Promise((resolve) => socket.once("close", resolve));
    this.#session = connect("http://localhost", {
      createConnection: () => socket,
      settings: {
        initialWindowSize: WINDOW_BYTES,
        maxFrameSize: 1 << 20,
        maxHeaderListSize: MAX_TRAILER_BYTES,
        enablePush: false,
      },
      maxSessionMemory: 2048,
    });
    this.#session.on("connect", (session) => {
      if (!session.destroyed) session.setLocalWindowSize(WINDOW_BYTES);
    });
    this.#session.on("error", (cause) => {
      this.#failure = cause;
    });
    // Only a call in progress keeps the process alive, so that a program which has stalled is noticed.
    this.#session.unref();
  }

  call(path: string, request: Uint8Array): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const stream = this.#send(path, request);
      if (this.#callsInProgress++ === 0) this.#session.ref();
      const chunks: Buffer[] = [];
      let size = 0;
      let ending: IncomingHttpHeaders = {};
      const keep = (headers: IncomingHttpHeaders): void => {
        ending = headers;
      };
      stream.on("response", keep).on("trailers", keep);
      stream.on("data", (chunk: Buffer) => {
        size += chunk.length;
        chunks.push(chunk);
        if (size <= MAX_ANSWER_BYTES) return;
        reject(new RangeError("the answer is larger than 1 GiB"));
        stream.destroy();
      });
      stream.on("close", () => {
        if (--this.#callsInProgress === 0) this.#session.unref();
        try {
          resolve(this.#answer(ending, chunks));
        } catch (cause) {
          reject(cause);
        }
      });
    });
  }

  /** Receives a server's stream of messages until either side ends it. */
  subscribe(path: string, onMessage: (message: Buffer) => void): void {
    let pending: Buffer = Buffer.alloc(0);
    this.#send(path, new Uint8Array()).on("data", (chunk: Buffer) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= PREFIX_BYTES) {
        const end = PREFIX_BYTES + pending.readUInt32BE(1);
        if (pending.length < end) break;
        onMessage(pending.subarray(PREFIX_BYTES, end));
        pending = pending.subarray(end);
      }
    });
  }

  async close(): Promise<void> {
    this.#session.destroy();
    this.#socket.destroy();
    await this.#socketClosed;
  }

  #send(path: string, request: Uint8Array): ClientHttp2Stream {
    if (this.#session.destroyed || this.#session.closed) throw this.#disconnected();
    const stream = this.#session.request({
      ":method": "POST",
      ":path": path,
      "content-type": "application/grpc",
      te: "trailers",
    });
    const frame = Buffer.allocUnsafe(PREFIX_BYTES + request.length);
    frame[0] = 0;
    frame.writeUInt32BE(request.length, 1);
    frame.set(request, PREFIX_BYTES);
    // A stream that fails also closes, without a status, and that is where it is reported.
    return stream.on("error", () => undefined).end(frame);
  }

  #answer(ending: IncomingHttpHeaders, chunks: readonly Buffer[]): Buffer {
    const status = ending["grpc-status"];
    if (status === undefined) throw this.#disconnected();
    if (status !== "0") {
      const details = Buffer.from(String(ending["grpc-status-details-bin"] ?? ""), "base64");
      throw new StatusError(Number(status), decodePercents(String(ending["grpc-message"] ?? "")), details);
    }
    const frame = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
    if (frame.length < PREFIX_BYTES || frame[0] !== 0 || frame.readUInt32BE(1) !== frame.length - PREFIX_BYTES) {
      throw new RangeError("the answer is not one uncompressed gRPC message");
    }
    return frame.subarray(PREFIX_BYTES);
  }

  #disconnected(): DisconnectedError {
    return new DisconnectedError(this.#failure?.message ?? "the connection was closed");
  }
}

// The HTTP/2 client, against Node's own server.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http2, { type ServerHttp2Stream } from "node:http2";
import net, { type AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { setImmediate } from "node:timers/promises";
import tls from "node:tls";
import fc from "fast-check";
import { createClientCertificate } from "../../../src/providers/plugin/certificate.ts";
import { DisconnectedError, GrpcClient, StatusError } from "../../../src/providers/rpc/client.ts";

async function clientOf(t: TestContext, server: net.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const client = new GrpcClient((onread) => net.connect({ port, host: "127.0.0.1", onread }));
  t.after(async () => {
    await client.close();
    server.close();
  });
  return client;
}

function serve(t: TestContext, handle: (stream: ServerHttp2Stream, path: string) => unknown, options = {}) {
  const server = http2.createServer(options);
  server.on("stream", (stream: ServerHttp2Stream, headers) => {
    stream.on("error", () => undefined);
    handle(stream, String(headers[":path"]));
  });
  return clientOf(t, server);
}

async function echo(stream: ServerHttp2Stream) {
  const body = await buffer(stream);
  stream.respond({ ":status": 200 }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(body);
}

function refuse(stream: ServerHttp2Stream, message: string) {
  stream.respond({ ":status": 200, "grpc-status": "3", "grpc-message": message }, { endStream: true });
}

for (const [name, options] of Object.entries({
  "default settings": {},
  "a tiny window": { settings: { initialWindowSize: 1000 } },
  "two streams at a time": { settings: { maxConcurrentStreams: 2 } },
  "padded frames": { paddingStrategy: http2.constants.PADDING_STRATEGY_MAX },
})) {
  test(`concurrent calls of every size come back whole from a server with ${name}`, async (t) => {
    const client = await serve(t, echo, options);
    const requests = [0, 1, 16_379, 16_380, 65_530, 65_531, 300_000, 7].map((size) => randomBytes(size));
    assert.deepEqual(await Promise.all(requests.map((request) => client.call("/s/Echo", request))), requests);
  });
}

test("large answers come back whole over TLS", async (t) => {
  const { cert, key } = createClientCertificate();
  const server = http2.createSecureServer({ cert, key }).on("stream", echo);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const options = { port, host: "127.0.0.1", ca: cert, servername: "localhost", ALPNProtocols: ["h2"] };
  const client = new GrpcClient((onread) => tls.connect({ ...options, onread }));
  t.after(async () => {
    await client.close();
    server.close();
  });
  const requests = [3, 70_000, 1_000_000, 16_380].map((size) => randomBytes(size));
  assert.deepEqual(await Promise.all(requests.map((request) => client.call("/s/Echo", request))), requests);
});

test("any status message and any path survive header compression", async (t) => {
  const client = await serve(t, (stream, path) => refuse(stream, Buffer.from(path.slice(1), "hex").toString()));
  const printable = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index)).filter((c) => c !== "%");
  // Common letters around a rare one make the server choose Huffman coding.
  const text = fc.array(fc.constantFrom(...printable), { maxLength: 40 }).map((all) => `e${all.join("eee e")}e`);
  const check = async (message: string) => {
    for (let repeat = 0; repeat < 2; repeat++) {
      const call = client.call(`/${Buffer.from(message).toString("hex")}`, new Uint8Array());
      await assert.rejects(call, { code: 3, message: `${message} (gRPC status 3)` });
    }
  };
  await fc.assert(fc.asyncProperty(text, check), { seed: 1, numRuns: 300 });
});

test("a status message may span several frames", async (t) => {
  const message = randomBytes(20_000).toString("hex");
  const client = await serve(t, (stream) => refuse(stream, `${message}%C3%A9`));
  await assert.rejects(client.call("/s/M", new Uint8Array()), { message: `${message}é (gRPC status 3)` });
});

test("a refusal that comes before the request has been read frees its stream", async (t) => {
  const handle = (stream: ServerHttp2Stream, path: string) =>
    path === "/s/Echo" ? echo(stream) : refuse(stream, "no");
  const client = await serve(t, handle, { settings: { maxConcurrentStreams: 1 } });
  await assert.rejects(client.call("/s/Refuse", randomBytes(1_000_000)), StatusError);
  assert.equal(String(await client.call("/s/Echo", Buffer.from("next"))), "next");
});

test("a reset fails its own call only", async (t) => {
  const client = await serve(t, (stream, path) => (path === "/s/Echo" ? echo(stream) : stream.close(2)));
  const [reset, echoed] = [client.call("/s/Reset", new Uint8Array()), client.call("/s/Echo", Buffer.from("x"))];
  await assert.rejects(reset, /HTTP\/2 error 2/);
  assert.equal(String(await echoed), "x");
});

test("a ping is answered, and a call in progress outlasts a graceful shutdown", async (t) => {
  const client = await serve(t, (stream) =>
    stream.session?.ping(() => {
      stream.session?.goaway();
      echo(stream);
    }),
  );
  assert.equal(String(await client.call("/s/Echo", Buffer.from("last"))), "last");
  await assert.rejects(client.call("/s/Echo", new Uint8Array()), DisconnectedError);
});

test("a lost connection fails the calls in progress and all later ones", async (t) => {
  const client = await serve(t, (stream) => stream.session?.destroy());
  await assert.rejects(client.call("/s/M", new Uint8Array()), DisconnectedError);
  await assert.rejects(client.call("/s/M", new Uint8Array()), DisconnectedError);
});

test("a server that speaks something else is named as such", async (t) => {
  const server = net.createServer((socket) =>
    socket
      .on("error", () => undefined)
      .resume()
      .write("HTTP/1.1 400 Bad\r\n"),
  );
  await assert.rejects((await clientOf(t, server)).call("/s/M", new Uint8Array()), /does not speak HTTP\/2/);
});

test("an uncaught exception just after an answer harms neither it nor later calls", { timeout: 20_000 }, async (t) => {
  const client = await serve(t, echo);
  const uncaught = [];
  process.setUncaughtExceptionCaptureCallback((cause) => uncaught.push(cause.message));
  t.after(() => process.setUncaughtExceptionCaptureCallback(null));
  const answers = [];
  for (const text of ["first", "other", "third"]) {
    answers.push(await client.call("/s/Echo", Buffer.from(text)));
    process.nextTick(() => {
      throw new Error(text);
    });
  }
  await setImmediate();
  assert.deepEqual(answers.map(String), ["first", "other", "third"]);
  assert.deepEqual(uncaught, ["first", "other", "third"]);
});

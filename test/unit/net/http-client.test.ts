import assert from "node:assert/strict";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { it, type TestContext } from "node:test";
import { gzipSync } from "node:zlib";
import { HttpClient, unlessOutage } from "../../../src/net/http-client.ts";
import { isOutage } from "../../../src/net/outage.ts";
import { retrying } from "../../../src/net/retry.ts";
import { listen } from "../../support/ssh.ts";

async function served(t: TestContext, handle: http.RequestListener, envFor = (_origin: string) => ({})) {
  const server = http.createServer(handle);
  const url = new URL(`http://127.0.0.1:${await listen(server)}/thing?token=walnut`);
  const lines: string[] = [];
  const client = new HttpClient({ env: envFor(url.origin), onRequest: (line) => lines.push(line) });
  t.after(() => client.close().then(() => server.close().closeAllConnections()));
  return { url, client, lines };
}

it("hands plain HTTP to the proxy as it is, with the proxy's password", async (t) => {
  const { client } = await served(
    t,
    ({ method, url, headers }, response) => response.end(`${method} ${url} ${headers["proxy-authorization"]}`),
    (origin) => ({ HTTP_PROXY: origin.replace("//", "//a:b@") }),
  );
  const { body } = await client.send(new URL("http://modules.test/a.zip"), { method: "GET" });
  assert.equal(String(body), "GET http://modules.test/a.zip Basic YTpi");
});

it("undoes a Content-Encoding that it did not ask for, and refuses a body that is cut short", async (t) => {
  const bodies = [gzipSync("whole"), Buffer.alloc(0), gzipSync("whole").subarray(0, 14)];
  const { url, client } = await served(t, (_, response) =>
    response.setHeader("content-encoding", "gzip").end(bodies.shift()),
  );
  assert.equal(String((await client.send(url, { method: "GET" })).body), "whole");
  assert.equal(String((await client.send(url, { method: "GET" })).body), "");
  await assert.rejects(client.send(url, { method: "GET" }), /unexpected end/);
});

it("sends a large body whole and with its length, and logs the request without its query", async (t) => {
  const { url, client, lines } = await served(t, async (request, response) =>
    response.end(`${request.headers["content-length"]} ${(await buffer(request)).length}`),
  );
  const { body } = await client.send(url, { method: "PUT", body: Buffer.alloc(1e6), credentialSource: "TOKEN" });
  assert.equal(String(body), "1000000 1000000");
  assert.match(lines.join(), /^PUT http:\S+\/thing: status 200 after \d+ms, with credentials from TOKEN$/);
});

it("takes a silent server for an outage", async (t) => {
  const { url, client } = await served(t, () => {});
  await assert.rejects(
    client.send(url, { method: "GET", silenceMs: 100 }),
    (cause) => isOutage(cause) && /no answer/.test(cause.message),
  );
});

it("waits as long as Retry-After says, even past its patience, but not for hours", async (t) => {
  const delays = ["1", undefined, "7200"];
  const times: number[] = [];
  const { url, client } = await served(t, (_, response) => {
    const delay = delays.shift();
    times.push(performance.now());
    response.writeHead(delay ? 429 : 200, delay && { "retry-after": delay }).end();
  });
  const get = () => retrying({ patienceMs: 10 }, () => client.send(url, { method: "GET" }).then(unlessOutage));
  assert.equal((await get()).status, 200);
  assert.ok(times[1] - times[0] > 990);
  await assert.rejects(get(), /status 429/);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { it } from "node:test";
import { backendContract } from "../support/backends/contract.ts";
import { startHttps, startStateServer } from "../support/backends/servers.ts";
import { dataObject, store, stored } from "../support/states.ts";

let intercept: ((request: IncomingMessage) => number | undefined) | undefined;

const { project } = backendContract({
  type: "http",
  start: () => startStateServer((request) => intercept?.(request)),
  arguments(name, port) {
    const address = `http://127.0.0.1:${port}/${name}`;
    return { address, lock_address: address, unlock_address: address, retry_wait_min: 0 };
  },
  lacksWorkspaces: true,
});

it("sends the configured method, headers and credentials, and repeats a request that the server fails", async (t) => {
  const settings = { update_method: "PUT", headers: { "X-Team": "web" }, username: "ada", password: "sésame" };
  const { context } = await project(t, { ...settings, retry_max: 1, retry_wait_min: 0 });
  const requests: IncomingMessage[] = [];
  intercept = (request) => (requests.push(request) === 1 ? 503 : undefined);
  await store(context, dataObject("a"));
  intercept = undefined;
  assert.deepEqual(
    requests.map((request) => request.method),
    ["LOCK", "LOCK", "GET", "PUT", "PUT", "UNLOCK"],
  );
  for (const { headers } of requests) {
    assert.equal(headers["x-team"], "web");
    assert.equal(headers.authorization, `Basic ${Buffer.from("ada:sésame").toString("base64")}`);
  }
});

it("trusts a server only by its certificate, unless told not to check", async (t) => {
  const server = await startHttps((_, response) => response.writeHead(404).end());
  t.after(server.stop);
  const address = `https://127.0.0.1:${server.port}/state`;
  await assert.rejects(stored((await project(t, { address })).context), /self-signed.*NODE_EXTRA_CA_CERTS/);
  const authority = readFileSync(server.certificate, "utf8");
  for (const settings of [{ client_ca_certificate_pem: authority }, { skip_cert_verification: true }]) {
    assert.deepEqual(await stored((await project(t, { address, ...settings })).context), []);
  }
});

it("refuses a header that is not plain text", async (t) => {
  await assert.rejects(project(t, { headers: { "X-Team": "web\r\nX-Admin: yes" } }), /"headers" has an invalid/);
});

it("shows its client certificate", async (t) => {
  const server = await startHttps((_, response) => response.writeHead(404).end(), { mutual: true });
  t.after(server.stop);
  const [certificate, key] = [server.certificate, server.key].map((file) => readFileSync(file, "utf8"));
  const settings = { address: `https://127.0.0.1:${server.port}/state`, client_ca_certificate_pem: certificate };
  await assert.rejects(stored((await project(t, settings)).context), /Cannot read the state/);
  const { context } = await project(t, {
    ...settings,
    client_certificate_pem: certificate,
    client_private_key_pem: key,
  });
  assert.deepEqual(await stored(context), []);
});

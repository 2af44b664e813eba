import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { it } from "node:test";
import { backendContract } from "../support/backends/contract.ts";
import { forward, startConsul, startHttps } from "../support/backends/servers.ts";
import { temporaryFolder } from "../support/folder.ts";
import { dataObject, LOCKED, lockIdOf, open, recordCreation, store, stored } from "../support/states.ts";

const { project, port, server } = backendContract({
  type: "consul",
  start: startConsul,
  arguments: (name, port) => ({ address: `127.0.0.1:${port}`, path: `tufa/${name}` }),
});

const api = (route: string, init?: RequestInit) => fetch(`http://127.0.0.1:${port()}/v1/${route}`, init);

it("compresses as OpenTofu does", async (t) => {
  const { box, context, name } = await project(t, { gzip: true });
  await store(context, dataObject("a"));
  assert.equal(new Uint8Array(await (await api(`kv/tufa/${name}?raw`)).arrayBuffer())[0], 0x1f);
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
});

it("reaches an agent on a Unix socket, as OpenTofu does", async (t) => {
  const socket = path.join(temporaryFolder(t), "agent one.sock");
  const front = http.createServer((request, response) => forward(request, response, port())).listen(socket);
  t.after(() => front.close().closeAllConnections());
  const { box, context } = await project(t, { address: `unix://${socket}` });
  await store(context, dataObject("a"));
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
});

it("leaves no chunks behind when a state shrinks", async (t) => {
  const { context, name } = await project(t);
  await store(context, dataObject("a", "x".repeat(400_000)));
  await store(context, dataObject("a"));
  assert.deepEqual(await (await api(`kv/tufa/${name}?keys`)).json(), [`tufa/${name}`]);
});

it("takes the lock again when its session has ended", async (t) => {
  const { context } = await project(t);
  const holder = await open(context, LOCKED);
  await api(`session/destroy/${await lockIdOf(context)}`, { method: "PUT" });
  await recordCreation(holder, dataObject("a"));
  await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
  await holder.close();
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
});

it("never overwrites what another run has written", async (t) => {
  const { box, context } = await project(t, { lock: false });
  const slow = await open(context, LOCKED);
  await store(context, dataObject("quick"));
  await assert.rejects(
    slow.record({ edits: [{ kind: "put", object: dataObject("slow") }] }),
    /another run has changed it/,
  );
  await assert.rejects(slow.close(), /state push errored\.tfstate/);
  assert.match(box.read("errored.tfstate"), /"slow"/);
  assert.deepEqual(await stored(context), ["terraform_data.quick"]);
});

it("speaks TLS with a client certificate, and follows Consul's variables for it", async (t) => {
  const { securePort, certificate, key } = server();
  const address = `https://127.0.0.1:${securePort}`;
  await assert.rejects(project(t, { address }), /self-signed/);
  await assert.rejects(project(t, { address, ca_file: certificate }), /Cannot list the workspaces/);
  const { box, context } = await project(t);
  box.write({ "authorities/ours.pem": readFileSync(certificate) });
  const expecting = (name: string) => ({
    ...context,
    env: { CONSUL_CAPATH: "authorities", CONSUL_TLS_SERVER_NAME: name },
  });
  const config = JSON.stringify({ address, path: "secure", cert_file: certificate, key_file: key });
  const savedBackend = { type: "consul", config, workspace: "default" };
  await (await open(expecting("server.test"), { ...LOCKED, savedBackend })).close();
  await assert.rejects(open(expecting("another.test"), { savedBackend }), /altnames/);
});

it("keeps to the path of a reverse proxy, the partition and the token file", async (t) => {
  const seen = new Set<string>();
  const proxy = await startHttps((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "https://127.0.0.1");
    seen.add(`${pathname.split("/")[1]} ${searchParams.get("partition")} ${request.headers["x-consul-token"]}`);
    forward(request, response, port(), request.url?.replace("/consul", ""));
  });
  t.after(proxy.stop);
  const address = `https://127.0.0.1:${proxy.port}/consul`;
  const { box, context } = await project(t, { address, ca_file: proxy.certificate });
  box.write({ token: "from-file\n" });
  const env = { CONSUL_PARTITION: "web", CONSUL_HTTP_TOKEN: "from-variable", CONSUL_HTTP_TOKEN_FILE: "token" };
  seen.clear();
  await store({ ...context, env }, dataObject("a"));
  assert.equal((await box.tofu(["state", "list"], { env })).stdout, "terraform_data.a\n");
  assert.deepEqual([...seen], ["consul web from-file"]);
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { createClientCertificate } from "../../src/providers/plugin/certificate.ts";
import { Child } from "../../src/providers/plugin/child.ts";
import { PluginConnection } from "../../src/providers/plugin/connection.ts";
import { parseHandshake } from "../../src/providers/plugin/endpoint.ts";
import { findExecutable } from "../../src/providers/plugin/executable.ts";
import { ProviderOutput } from "../../src/providers/plugin/output.ts";
import { pluginPackage, reattachedPackage } from "../../src/providers/plugin/package.ts";
import { reattachedEndpoints } from "../../src/providers/plugin/reattach.ts";
import { schemaFromJson, schemaToJson } from "../../src/providers/schema-json.ts";
import { toJson } from "../../src/values/json.ts";
import { stringifyJson } from "../../src/values/json-text.ts";
import { fromPlain, toPlain } from "../../src/values/plain.ts";
import { addressOf, startProvider } from "../support/provider-calls.ts";
import { providerDirectory } from "../support/providers.ts";
import { sandbox } from "../support/sandbox.ts";

async function open(box, type, env = {}, cacheable = true) {
  const source = `registry.opentofu.org/hashicorp/${type}`;
  const directory = await providerDirectory(type);
  return pluginPackage({ source, directory, cwd: box.dir, env: { ...box.env, ...env }, cacheable });
}

test("protocol 5: an object's whole life, with import, functions and an ephemeral resource", async (t) => {
  const box = await sandbox(t);
  const { provider, call, change } = await startProvider(t, await open(box, "random"));
  const { address, config, none } = call("random_integer", { min: 5, max: 5 });
  const created = await change("random_integer", { min: 5, max: 5 });
  assert.equal(toPlain(created.value).result, 5);

  const stored = { schemaVersion: 0, attributes: toJson(created.value, created.value.type) };
  const read = await provider.read({ address, prior: await provider.upgrade({ address, stored }) });
  assert.deepEqual(toPlain(read.value), toPlain(created.value));
  const wider = call("random_integer", { min: 5, max: 6 }).config;
  const replacement = await provider.plan({ address, prior: read, proposed: wider, config: wider });
  assert.deepEqual(replacement.requiresReplace, [["max"]]);
  assert.equal((await provider.plan({ address, prior: read, proposed: none, config: none })).value.kind, "null");
  assert.equal(
    (await provider.apply({ address, prior: config, planned: { value: none }, config: none })).value.kind,
    "null",
  );
  assert.equal(toPlain((await provider.import({ address, id: "7,1,9" })).objects[0].value).result, 7);

  const invalid = await provider.validate(call("random_string", { length: 0 }));
  assert.deepEqual(invalid.diagnostics[0].path, ["length"]);
  const lease = call("random_password", { length: 9 }, "ephemeral");
  const opened = await provider.open(lease);
  assert.equal(toPlain(opened.value).result.length, 9);
  assert.deepEqual((await provider.release({ ...lease, private: opened.private })).diagnostics, []);

  const time = (await startProvider(t, await open(box, "time"))).provider;
  const parsed = await time.callFunction("rfc3339_parse", [fromPlain("2020-02-03T00:00:00Z")]);
  assert.equal(toPlain(parsed.value).month, 2);
  assert.deepEqual((await time.callFunction("rfc3339_parse", [fromPlain("soon")])).diagnostics[0].path, [0]);
});

test("protocol 6: creates and reads an object on a REST server", async (t) => {
  const objects = new Map();
  const server = createServer(async (request, response) => {
    if (request.method === "POST") objects.set("/things/1", await text(request));
    response.end(objects.get("/things/1"));
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const uri = `http://127.0.0.1:${server.address().port}`;
  const { provider, change } = await startProvider(t, await open(await sandbox(t), "restapi"), { uri });
  const created = await change("restapi_object", { path: "/things", data: '{"id":"1","size":"large"}' });
  assert.deepEqual(created.diagnostics, []);
  assert.deepEqual(JSON.parse(objects.get("/things/1")), { id: "1", size: "large" });
  const read = await provider.read({ address: addressOf("restapi_object"), prior: created });
  assert.equal(toPlain(read.value).api_data.size, "large");
});

test("schemas and checksums are what OpenTofu finds, in both protocols", async (t) => {
  const required = 'tls = { source = "hashicorp/tls" }\nrestapi = { source = "mastercard/restapi" }';
  const box = await sandbox(t, { "main.tf": `terraform {\nrequired_providers {\n${required}\n}\n}` });
  await box.tofu(["init"]);
  const expected = JSON.parse((await box.tofu(["providers", "schema", "-json"])).stdout).provider_schemas;
  for (const [source, { resource_schemas }] of Object.entries(expected)) {
    const plugin = await open(box, path.basename(source));
    t.after(() => plugin.close());
    const schema = await plugin.schema();
    assert.deepEqual(schema.resourceTypes("managed"), Object.keys(resource_schemas));
    for (const type of schema.resourceTypes("managed")) {
      const reread = schemaFromJson(schemaToJson(schema.resource("managed", type)));
      assert.deepEqual(JSON.parse(stringifyJson(schemaToJson(reread))), resource_schemas[type]);
    }
    assert.ok(box.read(".terraform.lock.hcl").includes(await plugin.checksum()));
  }
});

test("a cached schema starts no process, unless it is from another environment, corrupt, switched off or overridden", async (t) => {
  const box = await sandbox(t);
  let runs = 0;
  async function startsProcess(env = {}, cacheable = true) {
    const log = `run-${runs++}.log`;
    const plugin = await open(
      box,
      "null",
      { TUFA_CACHE_DIR: box.path("cache"), TF_LOG: "trace", TF_LOG_PATH: log, ...env },
      cacheable,
    );
    assert.deepEqual((await plugin.schema()).resourceTypes("managed"), ["null_resource"]);
    await plugin.close();
    return (
      box.exists(log) && /\[TRACE\] registry.opentofu.org\/hashicorp\/null: .*GetProviderSchema/.test(box.read(log))
    );
  }
  assert.ok((await Promise.all([startsProcess(), startsProcess()])).includes(true));
  assert.equal(await startsProcess(), false);
  assert.equal(await startsProcess({ TUFA_NO_SCHEMA_CACHE: "1" }), true);
  assert.equal(await startsProcess({}, false), true);
  assert.equal(await startsProcess({ OLDPWD: "/elsewhere", TF_VAR_size: "2" }), false);
  for (const [name, value, starts] of [
    ["CLOUD_BETA", "false", true],
    ["CLOUD_BETA", "true", true],
    ["CLOUD_BETA", "true", false],
    ["CLOUD_TOKEN", "", true],
    ["CLOUD_TOKEN", "first", true],
    ["CLOUD_TOKEN", "rotated", false],
  ]) {
    assert.equal(await startsProcess({ [name]: value }), starts, `${name}=${value}`);
  }
  assert.equal(await startsProcess({ TUFA_CACHE_DIR: box.path("run-0.log/not-a-folder") }), true);
  for (const name of readdirSync(box.path("cache"), { recursive: true })) {
    const file = box.path(`cache/${name}`);
    if (statSync(file).isFile()) writeFileSync(file, "corrupt entry");
  }
  assert.equal(await startsProcess(), true);
  assert.equal(await startsProcess(), false);
});

test("a reattached provider is used and left running", async (t) => {
  const box = await sandbox(t);
  const server = box.start(findExecutable("null", await providerDirectory("null")), ["-debug"]);
  const [, json] = await server.waitFor(/TF_REATTACH_PROVIDERS='(.*)'/);
  const [[source, endpoint]] = reattachedEndpoints({ TF_REATTACH_PROVIDERS: json });
  for (const _ of [1, 2]) {
    const { provider, change } = await startProvider(t, reattachedPackage({ source, endpoint }));
    assert.match(toPlain((await change("null_resource", {})).value).id, /^\d+$/);
    await provider.close();
  }
  await server.stop();
  await assert.rejects(reattachedPackage({ source, endpoint }).start(), /Cannot connect.*TF_REATTACH_PROVIDERS/);
});

test("a real provider accepts the client certificate that it was given, and no other", async (t) => {
  const box = await sandbox(t);
  const client = createClientCertificate();
  const env = {
    TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    PLUGIN_CLIENT_CERT: client.cert,
    PLUGIN_UNIX_SOCKET_DIR: box.root,
  };
  const child = new Child({ command: findExecutable("null", await providerDirectory("null")), cwd: box.dir, env });
  t.after(() => child.close(0));
  const endpoint = parseHandshake(String(await once(child.stdout, "data")));
  const launched = { endpoint, child, output: new ProviderOutput("null", box.dir, {}) };
  const known = await PluginConnection.open("null", endpoint, { ...launched, client });
  assert.equal((await known.call(known.service.schema, {})).managed[0].key, "null_resource");
  const stranger = PluginConnection.open("null", endpoint, { ...launched, client: createClientCertificate() });
  await assert.rejects(stranger.then((connection) => connection.call(connection.service.schema, {})));
  await known.close();
});

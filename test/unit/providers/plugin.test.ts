import assert from "node:assert/strict";
import { readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { packageChecksum } from "../../../src/providers/plugin/checksum.ts";
import { Identities } from "../../../src/providers/plugin/identities.ts";
import { providerService } from "../../../src/providers/plugin/messages.ts";
import { reattachedEndpoints } from "../../../src/providers/plugin/reattach.ts";
import { objectType, stringType } from "../../../src/values/type.ts";
import { temporaryFolder } from "../../support/folder.ts";

test("a cached checksum never hides a change, even one that keeps size and modification time", async (t) => {
  const dir = temporaryFolder(t, { "package/program": "one", "package/docs/readme": "" });
  const [directory, program] = [path.join(dir, "package"), path.join(dir, "package/program")];
  const env = { XDG_CACHE_HOME: dir };
  utimesSync(program, 1, 1);
  await delay(statSync(program).ctimeMs % 1000 === 0 ? 2100 : 50);
  const first = await packageChecksum(directory, env);
  assert.equal(readdirSync(path.join(dir, "tufa/v1/checksums")).length, 1);
  assert.equal(await packageChecksum(directory, env), first);
  writeFileSync(program, "two");
  utimesSync(program, 1, 1);
  const second = await packageChecksum(directory, env);
  writeFileSync(path.join(directory, "docs/added"), "");
  assert.equal(new Set([first, second, await packageChecksum(directory, env)]).size, 3);
});

test("TF_REATTACH_PROVIDERS names unix and tcp servers of either protocol", () => {
  const parse = (json) => reattachedEndpoints({ TF_REATTACH_PROVIDERS: JSON.stringify(json) });
  const servers = {
    null: { Protocol: "grpc", Addr: { Network: "unix", String: "/run/a" } },
    "example.test/a/b": { protocolversion: 6, addr: { network: "tcp", string: "[::1]:1234" } },
  };
  assert.deepEqual(Object.fromEntries(parse(servers)), {
    "registry.opentofu.org/hashicorp/null": { protocol: 5, address: { path: "/run/a" } },
    "example.test/a/b": { protocol: 6, address: { host: "::1", port: 1234 } },
  });
  const invalid = [
    [],
    { a: {} },
    { "a/b/c/d": servers.null },
    { a: { ...servers.null, ProtocolVersion: 4 } },
    { a: { Addr: { Network: "tcp", String: "x" } } },
  ];
  for (const json of invalid) assert.throws(() => parse(json), /Invalid TF_REATTACH_PROVIDERS/);
});

test("an identity survives the wire, is upgraded when it is old, and is refused when it is too new", async () => {
  const schemas = new Map([["x_thing", { version: 1, type: objectType([["id", stringType]]) }]]);
  const connection = {
    source: "x",
    service: providerService(6),
    interpret: (decode) => decode(),
    call: async (_, { stored }) => ({ identity: { data: { json: Buffer.from(stored.json.replace("name", "id")) } } }),
  };
  const identities = new Identities(connection, { identities: async () => schemas });
  const current = { version: 1, json: '{"id":"a"}' };
  assert.deepEqual(await identities.decode("x_thing", await identities.encode("x_thing", current)), current);
  assert.deepEqual((await identities.upgrade("x_thing", { version: 0, json: '{"name":"a"}' })).identity, current);
  assert.match(
    (await identities.upgrade("x_thing", { ...current, version: 2 })).diagnostics[0].summary,
    /newer provider/,
  );
  assert.equal(await identities.encode("x_other", current), undefined);
});

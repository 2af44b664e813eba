import assert from "node:assert/strict";
import { test } from "node:test";
import { Identities } from "../../../src/providers/plugin/identities.ts";
import { encodeValue } from "../../../src/providers/plugin/wire-values.ts";
import { fromJson } from "../../../src/values/json.ts";
import { objectType, stringType } from "../../../src/values/type.ts";

const type = objectType([
  ["name", stringType],
  ["namespace", stringType],
]);
const identities = new Identities(
  { interpret: (decode) => decode() },
  { identities: async () => new Map([["deployment", { version: 1, type }]]) },
);
const wire = (json) => ({ data: encodeValue(fromJson(json, type), type) });

test("an identity whose attributes are all null is no identity, from a provider or from state", async () => {
  const json = '{"name":null,"namespace":null}';
  assert.equal(await identities.decode("deployment", wire(json)), undefined);
  assert.equal(await identities.encode("deployment", { version: 1, json }), undefined);
  for (const version of [0, 1]) {
    assert.deepEqual(await identities.upgrade("deployment", { version, json }), { diagnostics: [] });
  }
});

test("an identity with one attribute set is kept", async () => {
  const identity = { version: 1, json: '{"name":"web","namespace":null}' };
  assert.deepEqual(await identities.decode("deployment", wire(identity.json)), identity);
  assert.deepEqual(await identities.encode("deployment", identity), wire(identity.json));
  assert.deepEqual((await identities.upgrade("deployment", identity)).identity, identity);
});

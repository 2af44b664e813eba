import assert from "node:assert/strict";
import { test } from "node:test";
import { withRecord } from "../../../src/engine/provider-records.ts";
import { formatState, parseState } from "../../../src/state/format.ts";
import { State } from "../../../src/state/state.ts";
import { fromPlain } from "../../../src/values/plain.ts";

const source = "registry.opentofu.org/hashicorp/aws";
const NO_SCHEMA = { attributes: new Map(), blocks: new Map() };
const goal = (request) => ({ address: { module: [], source }, request: { source, ...request }, dependencies: [] });

test("credentials that a schema does not mark are withheld too, and what says where to connect is kept", () => {
  const kept = {
    endpoints: [{ secretsmanager: "http://127.0.0.1" }],
    region: "r",
    shared_credentials_files: ["f"],
    skip_credentials_validation: true,
  };
  const secret = { access_key: "a", headers: { "X-Id": "b" }, proxy: "http://me:c@127.0.0.1", secret_key: "d" };
  const [record] = withRecord(new Map(), goal({}), fromPlain({ ...kept, ...secret }), NO_SCHEMA).values();
  assert.deepEqual(JSON.parse(record.config), kept);
  assert.deepEqual(record.withheld, Object.keys(secret));
});

test("a record survives the state format, and a plain default provider needs none", () => {
  assert.equal(withRecord(new Map(), goal({}), fromPlain({}), NO_SCHEMA), undefined);
  const state = new State();
  const request = { version: "1.0.0", downloadUrl: "https://example.com/p", checksums: ["zh:00"] };
  state.providers = withRecord(new Map(), goal(request), fromPlain({ region: "r" }), NO_SCHEMA);
  const read = parseState(formatState({ state, lineage: "l", serial: 1 }), "state").state;
  assert.deepEqual(read.objects(), []);
  assert.equal(JSON.stringify([...read.providers]), JSON.stringify([...state.providers]));
});

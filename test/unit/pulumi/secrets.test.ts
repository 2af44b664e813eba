import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { secret } from "../../../src/pulumi/properties/properties.ts";
import { attributesValue, RESOURCE_SCHEMA } from "../../../src/pulumi/provider/attributes.ts";
import { decodeRecord, encodeRecord } from "../../../src/pulumi/provider/record.ts";
import { PlanCipher, SecretsCipher } from "../../../src/pulumi/secrets/ciphers.ts";
import { Keyring } from "../../../src/pulumi/secrets/keyring.ts";
import { outputsOf } from "../../../src/pulumi/source/outputs.ts";
import { encodeValue } from "../../../src/state/decode.ts";
import { formatState, parseState } from "../../../src/state/format.ts";
import { formatJournalRecord } from "../../../src/state/journal.ts";
import { State } from "../../../src/state/state.ts";

const keyringOf = (text, previous) =>
  new Keyring({ dir: ".", env: { PULUMI_CONFIG_PASSPHRASE: text, TUFA_PREVIOUS_PASSPHRASE: previous } });
const keyring = keyringOf("open sesame");
const fixture = (name) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url));

function stateWith(inputs) {
  const state = new State();
  state.put({
    address: parseInstance("a_b_C.d"),
    provider: { module: [], source: "tufa.invalid/pulumi/a" },
    ...encodeValue(attributesValue({ id: "1", inputs, outputs: { nested: inputs } }), RESOURCE_SCHEMA),
    private: encodeRecord({ inputs }),
    dependencies: [],
  });
  state.outputs = outputsOf(inputs);
  return state;
}

const textOf = (state) => Buffer.from(formatState({ state, lineage: "l", serial: 1 }));
const everythingIn = (data) =>
  [
    data,
    ...parseState(data, "state")
      .state.objects()
      .map((each) => Buffer.from(each.private)),
  ].join();

test("every secret of a state is sealed, the rest stays a state, and opening gives back the same bytes", async () => {
  const cipher = new SecretsCipher(keyring, assert.fail);
  const names = fc.constantFrom("a", "value", "type", "sensitive", "attributes", "10", "<ü>", "tufa:sealed");
  const plain = fc.jsonValue({ maxDepth: 2 }).map((json) => JSON.parse(JSON.stringify(json)));
  const hidden = plain.map((json) => secret(["canary", json]));
  const property = fc.oneof(
    plain,
    hidden,
    fc.array(hidden, { maxLength: 2 }),
    fc.dictionary(names, hidden, { maxKeys: 2 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.dictionary(names, property, { maxKeys: 4 }), async (inputs) => {
      const text = textOf(stateWith(inputs));
      const sealed = await cipher.encrypt(text);
      assert.doesNotMatch(everythingIn(sealed), /canary/);
      assert.equal((await cipher.decrypt(sealed)).data.toString(), text.toString());
    }),
    { seed: 24, numRuns: 200 },
  );
});

test("a journal record is sealed too", async () => {
  const state = stateWith({ password: secret("canary") });
  const edits = [
    { kind: "put", object: state.objects()[0] },
    { kind: "outputs", outputs: state.outputs },
  ];
  const record = await formatJournalRecord([{ edits }], new SecretsCipher(keyring, assert.fail));
  assert.doesNotMatch(record + atob(/"private":"([^"]+)"/.exec(record)[1]), /canary/);
});

test("without the passphrase a state can be read and edited, but takes no secret and no journal", async () => {
  const clear = textOf(stateWith({ password: secret("canary") }));
  const sealed = await new SecretsCipher(keyring, assert.fail).encrypt(clear);
  const warnings = [];
  const cipher = new SecretsCipher(keyringOf(undefined), ({ summary }) => warnings.push(summary));
  assert.deepEqual(await cipher.decrypt(clear), { data: clear, outdated: false });
  assert.deepEqual((await cipher.decrypt(sealed)).data, sealed);
  assert.deepEqual(warnings, ["Secrets stay encrypted"]);
  assert.deepEqual(await cipher.encrypt(sealed), sealed);
  await assert.rejects(cipher.encrypt(clear), /Passphrase required/);
  await assert.rejects(
    cipher.decrypt(Buffer.from((await formatJournalRecord([], cipher)).replace(/^\S+ /, ""))),
    /Passphrase required/,
  );
});

test("a stored state and plan open with their passphrase, or as the previous one, and with no other", async () => {
  const open = async (ring) => {
    const cipher = Object.assign(new SecretsCipher(ring, assert.fail), { mustOpen: true });
    const { data, outdated } = await cipher.decrypt(fixture("pulumi-sealed-2.tfstate"));
    return [decodeRecord(parseState(data, "state").state.objects()[0].private).inputs.password, outdated];
  };
  assert.deepEqual(await open(keyring), [secret("canary-input"), false]);
  assert.deepEqual(await open(keyringOf("new", "open sesame")), [secret("canary-input"), true]);
  await assert.rejects(open(keyringOf("open barley")), /Incorrect passphrase/);

  const { data } = await new PlanCipher(keyring).decrypt(fixture("pulumi-sealed-1.tfplan"));
  assert.equal(JSON.parse(gunzipSync(data)).format, "tufa-plan");
  const harmless = gzipSync("{}");
  assert.deepEqual(await new PlanCipher(keyring, () => false).encrypt(harmless), harmless);
});

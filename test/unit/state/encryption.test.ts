import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { parseInstance } from "../../../src/addresses/parse.ts";
import { objectValue, stringValue } from "../../../src/values/value.ts";
import { loadRoot } from "../../../src/workspace/config.ts";
import { initBackend } from "../../../src/workspace/state/backend-init.ts";
import { remoteStateReader } from "../../../src/workspace/state/remote-state.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { contextIn, dataObject, LOCKED, open, recordCreation, store, stored } from "../../support/states.ts";

const KEYS = `
key_provider "pbkdf2" "main" {
  passphrase    = "seven ravens over the mill"
  iterations    = 200000
  hash_function = "sha256"
}
method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
method "unencrypted" "plain" {}
`;
const ENCRYPTED = `${KEYS}state { method = method.aes_gcm.main }`;
const MIGRATING = `${KEYS}state {\n method = method.aes_gcm.main\n fallback { method = method.unencrypted.plain }\n}`;

function assertUnreadable(dir: string, secret: string) {
  for (const name of readdirSync(dir)) assert.ok(!readFileSync(path.join(dir, name)).includes(secret), name);
}

it("encrypts the journal, and the backup of a state that was plain", async (t) => {
  const dir = temporaryFolder(t);
  await store(contextIn(dir), dataObject("old", "marzipan"));
  const context = contextIn(dir, { TF_ENCRYPTION: MIGRATING });
  const session = await open(context, LOCKED);
  await recordCreation(session, dataObject("new", "nougat"));
  assertUnreadable(dir, "nougat");
  assert.equal((await stored(context)).length, 2);
  await session.close();
  assertUnreadable(dir, "marzipan");
  assert.ok(readdirSync(dir).includes("terraform.tfstate.backup"));
});

it("encrypts the backup that a migration leaves of a state that was plain", async (t) => {
  const dir = temporaryFolder(t);
  await store(contextIn(dir), dataObject("old", "marzipan"));
  writeFileSync(path.join(dir, "main.tf"), 'terraform {\n backend "local" { path = "moved.json" }\n}');
  const context = contextIn(dir, { TF_ENCRYPTION: MIGRATING, TF_DATA_DIR: temporaryFolder(t) });
  await initBackend(context, await loadRoot(context), { forceCopy: true });
  assertUnreadable(dir, "marzipan");
  assert.match(readFileSync(path.join(dir, "terraform.tfstate.backup"), "utf8"), /encrypted_data/);
  assert.deepEqual(await stored(context), ["terraform_data.old"]);
});

it("refuses data that has been tampered with", async (t) => {
  const context = contextIn(temporaryFolder(t), { TF_ENCRYPTION: ENCRYPTED });
  await store(context, dataObject("a"));
  const file = path.join(context.dir, "terraform.tfstate");
  const envelope = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...envelope, encrypted_data: envelope.encrypted_data.slice(4) }));
  await assert.rejects(stored(context), /Cannot decrypt the state/);
});

it("finds a renamed key provider by its alias, from a configuration in JSON", async (t) => {
  const dir = temporaryFolder(t);
  await store(contextIn(dir, { TF_ENCRYPTION: ENCRYPTED }), dataObject("a"));
  const renamed = { passphrase: "seven ravens over the mill", encrypted_metadata_alias: "key_provider.pbkdf2.main" };
  const TF_ENCRYPTION = JSON.stringify({
    key_provider: { pbkdf2: { renamed } },
    method: { aes_gcm: { other: { keys: "key_provider.pbkdf2.renamed" } } },
    state: { method: "method.aes_gcm.other" },
  });
  assert.deepEqual(await stored(contextIn(dir, { TF_ENCRYPTION })), ["terraform_data.a"]);
});

it("does not let TF_ENCRYPTION lift what the configuration enforces", async (t) => {
  const dir = temporaryFolder(t);
  writeFileSync(path.join(dir, "main.tf"), "terraform {\n encryption {\n state { enforced = true }\n }\n}");
  await assert.rejects(stored(contextIn(dir)), /Missing encryption method/);
  await assert.rejects(stored(contextIn(dir, { TF_ENCRYPTION: MIGRATING })), /Encryption is enforced/);
  assert.deepEqual(await stored(contextIn(dir, { TF_ENCRYPTION: ENCRYPTED })), []);
});

for (const [from, to, message] of [
  ["200000", "1000", /"iterations" must be from 200000/],
  ['"sha256"', '"md5"', /"hash_function" must be/],
  [/pbkdf2/g, "gcp_kmz", /not "gcp_kmz".*Did you mean "gcp_kms"/],
  [/aes_gcm/g, "rot13", /not "rot13"/],
  ["pbkdf2.main", "pbkdf2.mian", /Did you mean "key_provider\.pbkdf2\.main"/],
  [/passphrase.*/, "chain = key_provider.pbkdf2.main", /depends on itself/],
] as const) {
  it(`refuses a configuration with ${to}`, async (t) => {
    await assert.rejects(
      stored(contextIn(temporaryFolder(t), { TF_ENCRYPTION: ENCRYPTED.replace(from, to) })),
      message,
    );
  });
}

it("reads a remote state with the method given for its data source", async (t) => {
  const dir = temporaryFolder(t);
  const session = await open(contextIn(dir, { TF_ENCRYPTION: ENCRYPTED }), LOCKED);
  session.state.outputs = new Map([["o", { value: stringValue("marzipan"), sensitive: false }]]);
  await session.save();
  await session.close();
  const TF_ENCRYPTION = `${KEYS}remote_state_data_sources {\n remote_state_data_source "net.base[0]" { method = method.aes_gcm.main }\n}`;
  const reader = remoteStateReader(contextIn(dir, { TF_ENCRYPTION }), undefined);
  const read = (address: string) =>
    reader({ address: parseInstance(address), backend: "local", config: objectValue([]), workspace: "default" });
  assert.deepEqual((await read("module.net.data.terraform_remote_state.base[0]"))?.get("o"), stringValue("marzipan"));
  await assert.rejects(read("data.terraform_remote_state.other"), /is encrypted/);
});

it("never quotes TF_ENCRYPTION in a message", async (t) => {
  const context = contextIn(temporaryFolder(t), { TF_ENCRYPTION: MIGRATING });
  await stored(context);
  const broken = { ...context, env: { TF_ENCRYPTION: ENCRYPTED.replace("passphrase ", "phrase ") } };
  const failure = await stored(broken).then(assert.fail, (error) => error.diagnostics);
  assert.match(JSON.stringify(failure), /TF_ENCRYPTION:\d/);
  assert.equal(context.warnings.length, 1);
  assert.doesNotMatch(JSON.stringify([failure, context.warnings]), /ravens/);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { readProject } from "../../../src/pulumi/project/project.ts";
import { secret } from "../../../src/pulumi/provider/properties.ts";
import { pluginSource } from "../../../src/pulumi/provider/request.ts";
import { Passphrase } from "../../../src/pulumi/secrets/passphrase.ts";
import { StackVault } from "../../../src/pulumi/source/vault.ts";
import { temporaryFolder } from "../../support/folder.ts";

/** Pulumi wrote this for the passphrase "open sesame". */
const SALT = "v1:vUICssh867U=:v1:PEVc4GNKBciihDxe:tt0jlVJNZFnfTjOQf4KwIs5Bg2bf9A==";
const config = { region: "east", token: secret("t0ken-value") };
const record = { urn: "u", request: { source: pluginSource("cloud") }, config };

function vaultFor(t, text, files = {}, isEncrypted = false) {
  const dir = temporaryFolder(t, { "Pulumi.yaml": "name: shop\nruntime: nodejs\n", ...files });
  const passphrase = new Passphrase({ dir, env: { PULUMI_CONFIG_PASSPHRASE: text } });
  const stack = { project: readProject(dir), stack: "prod", passphrase };
  return new StackVault({ ...stack, config: async () => config, isStateEncrypted: async () => isEncrypted });
}

test("secret settings are encrypted the same way each time, and outlast a change of passphrase", async (t) => {
  const vault = vaultFor(t, "first");
  const stored = await vault.seal(record);
  assert.doesNotMatch(JSON.stringify(stored), /t0ken-value/);
  assert.deepEqual(await vault.seal(record), stored);
  assert.deepEqual(await vault.open(stored), config);
  await assert.rejects(vaultFor(t, undefined).open(stored, config), /Passphrase required/);
  await assert.rejects(vaultFor(t, "frist").open(stored, config), /Incorrect passphrase/);

  const changed = vaultFor(t, "open sesame", { "Pulumi.prod.yaml": `encryptionsalt: ${SALT}\n` });
  assert.deepEqual(await changed.open(stored, { ...config, region: "west" }), config);
  await assert.rejects(changed.open(stored), /Incorrect passphrase/);
});

test("without a passphrase, secret settings go only into an encrypted state", async (t) => {
  await assert.rejects(vaultFor(t, undefined).seal(record), /Passphrase required.*cloud provider.*\(token\)/s);
  assert.deepEqual(await vaultFor(t, undefined, {}, true).seal(record), record);
});

test("the dynamic plugin's secrets come from the stack, and are not stored", async (t) => {
  const vault = vaultFor(t, undefined);
  const stored = await vault.seal({ ...record, request: { source: pluginSource("pulumi-nodejs") } });
  assert.doesNotMatch(JSON.stringify(stored), /token/);
  assert.deepEqual(await vault.open(stored), config);
});

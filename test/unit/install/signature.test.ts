import assert from "node:assert/strict";
import { test } from "node:test";
import { createMessage, generateKey, reformatKey, sign } from "openpgp";
import { verifySignature } from "../../../src/install/providers/signature.ts";

const YEAR = 365 * 24 * 3600;
const document = Buffer.from("checksums");
const userIDs = [{ name: "Author" }];

/** A key that expired in 2022, its extended copy, and a signature from 2024. */
async function extendedKey(subkeys) {
  const made = { userIDs, subkeys, date: new Date("2021-01-01"), keyExpirationTime: YEAR, format: "object" };
  const { privateKey, publicKey } = await generateKey(made);
  const extended = await reformatKey({ privateKey, userIDs, date: new Date("2021-06-01"), format: "object" });
  const message = await createMessage({ binary: document });
  const settings = { signingKeys: extended.privateKey, date: new Date("2024-01-01"), detached: true, format: "binary" };
  return {
    old: publicKey.armor(),
    current: extended.publicKey.armor(),
    signature: await sign({ message, ...settings }),
  };
}

for (const [signer, subkeys] of [
  ["a primary key", []],
  ["a subkey", [{ sign: true }]],
]) {
  test(`every listed copy of ${signer} is tried, and an expired one still verifies`, async () => {
    const { old, current, signature } = await extendedKey(subkeys);
    assert.equal((await verifySignature(document, signature, ["not a key", old, current])).expired, false);
    assert.equal((await verifySignature(document, signature, [old])).expired, true);
    await assert.rejects(verifySignature(Buffer.from("altered"), signature, [old, current]), /not valid/);
    await assert.rejects(verifySignature(document, signature, [(await extendedKey([])).current]), /does not list/);
  });
}

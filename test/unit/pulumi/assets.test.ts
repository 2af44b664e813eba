import assert from "node:assert/strict";
import { test } from "node:test";
import { SIGNATURE, SIGNATURES } from "../../../src/pulumi/properties/properties.ts";
import { withHashes } from "../../../src/pulumi/source/assets.ts";

const FILE = { [SIGNATURE]: SIGNATURES.asset, text: "hi" };
const archive = (assets) => ({ [SIGNATURE]: SIGNATURES.archive, assets });
const hashOf = async (code) => (await withHashes({ code }, { dir: "." })).code.hash.slice(0, 12);

test("an archive has the hash of the tar file that Go writes, whatever its files are called", async () => {
  const recorded = [
    ["a.txt", "d5de9d5a7ca2"],
    [`${"d".repeat(60)}/${"e".repeat(60)}/f.js`, "5b7b2d896f76"],
    ["n".repeat(101), "f408fc01c7c3"],
    ["größe/ü.txt", "66c8183727a7"],
    [`${"dir/".repeat(70)}f.js`, "b06337930d72"],
    [`${"d".repeat(156)}/f`, "ba0abd72a42f"],
    [`${"d".repeat(155)}/${"f".repeat(100)}`, "83802d8dab63"],
    [`${"é".repeat(44)}a`, "c8e97c828904"],
    ["é".repeat(45), "6f34abe4ff43"],
    [`${"x".repeat(86)}/${"y".repeat(120)}`, "610ce8f9a368"],
    [`${"x".repeat(99)}/${"y".repeat(120)}`, "bfb7e1b0a527"],
    [`ü/${"y".repeat(20)}`, "3ce152fc8d91"],
    [`${"d".repeat(50)}/${"e".repeat(104)}/g/h`, "49a08835ffab"],
  ];
  for (const [name, hash] of recorded) assert.equal(await hashOf(archive({ [name]: FILE })), hash, name);
});

test("a file that two members of an archive hold counts once", async () => {
  const once = await hashOf(archive({ "lib/a": FILE }));
  assert.equal(await hashOf(archive({ lib: archive({ a: FILE }), "lib/a": FILE })), once);
});

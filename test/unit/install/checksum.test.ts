import assert from "node:assert/strict";
import { test } from "node:test";
import { listedChecksum } from "../../../src/install/modules/checksum.ts";

const [A, B] = ["a".repeat(64), "b".repeat(64)];
const archive = new URL("https://example.test/v1/my%20net.zip");

test("a list of checksums gives the line of the archive, in each tool's form", () => {
  for (const list of [
    `${B}  not-my net.zip\n${A}  my net.zip\n`,
    `# release\r\n${A} *./my net.zip\r\n`,
    `${B}  my net.zip\n${B}  v2/my net.zip\n${A}  v1/my net.zip`,
    `SHA256 (other.zip) = ${B}\nSHA256 (my net.zip) = ${A}`,
    `${A}\n`,
  ]) {
    assert.equal(listedChecksum(list, archive), A, list);
  }
  assert.throws(() => listedChecksum(`${B}  other.zip`, archive), /no line for my net\.zip/);
});

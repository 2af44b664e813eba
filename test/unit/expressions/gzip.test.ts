import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { gzip } from "../../../src/expressions/functions/gzip/index.ts";
import { GZIP_INPUTS } from "../../support/gzip-inputs.ts";

/** What OpenTofu 1.11.5 gives for `sha1(join("", [for input in group : base64gzip(urldecode(input))]))`. */
const RECORDED = {
  "a longer match one byte on": "eddc7af3020d2ad02ffd5016e236f5e61de6a106",
  "a megabyte": "1ef22ddc3ea35805eb3548d08c28f1b8e5a7a844",
  "few letters": "334e48a83e9960dd6bdc39c9ea8e09de448643e1",
  "full blocks": "eb62414b5f762f3e5eab74ff7808af03ddfdb82c",
  "one letter": "ea1f4bb7c94a5385e8739bb0da5b3182b93f387d",
  prose: "cbc650c7ecf323a18014483359168aa351cfdd1e",
  "short noise": "81ff52d19e4306116b6508cf5dbbc3c1ad686be5",
  "short texts": "73b72f12ca134a35fb2901ea0113a182d0a32666",
  "skewed counts": "ef89e9c64c29248d15d57d973bf5c5208dc5aa7f",
  "the edge of the window": "bc917de6d7484c8ca8c8d81bbafb1259d925d823",
  "the moving buffer": "1f05ff69d6e20275681e45f331130ab928b9c5fe",
  "the reach of a short match": "b32c4ea3d7877bc64eb6b7c27bc1df24359a3db5",
  "words that hash alike": "7996517f5c444a565171a90fd8600ad9767cf98d",
};

for (const [name, inputs] of Object.entries(GZIP_INPUTS)) {
  test(`gzip gives OpenTofu's bytes for ${name}`, () => {
    const hash = createHash("sha1");
    for (const input of inputs()) hash.update(gzip(input).toString("base64"));
    assert.equal(hash.digest("hex"), RECORDED[name]);
  });
}

test("gzip data of any bytes decompresses to them", () => {
  const runs = fc.array(fc.tuple(fc.uint8Array({ maxLength: 300 }), fc.integer({ min: 1, max: 200 })));
  const property = fc.property(runs, (parts) => {
    const bytes = Buffer.concat(parts.flatMap(([part, times]) => Array(times).fill(part)));
    assert.ok(gunzipSync(gzip(bytes)).equals(bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

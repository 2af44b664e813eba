import assert from "node:assert/strict";
import { test } from "node:test";
import { parsePackageAddress } from "../../../src/install/modules/address.ts";
import { s3Location } from "../../../src/install/modules/s3.ts";

test("archive and checksum are kept from the server, and other parameters stay as written", () => {
  const { url, format } = parsePackageAddress("https://h.test/m?sig=a%2Fb+c&archive=tgz&checksum=md5:00&flag");
  assert.deepEqual([url.href, format], ["https://h.test/m?sig=a%2Fb+c&flag", "gzip"]);
  assert.equal(parsePackageAddress("https://h.test/m.zip?archive=false").format, undefined);
  assert.throws(() => parsePackageAddress("https://h.test/m?archive=rar"), /"rar" is not supported/);
});

test("every style of S3 address gives its bucket, key and region", () => {
  const cases = {
    "s3.amazonaws.com/my.bucket/a/m.zip": "us-east-1",
    "s3-eu-west-1.amazonaws.com/my.bucket/a/m.zip": "eu-west-1",
    "s3.eu-west-1.amazonaws.com/my.bucket/a/m.zip": "eu-west-1",
    "my.bucket.s3-eu-west-1.amazonaws.com/a/m.zip": "eu-west-1",
    "my.bucket.s3.eu-west-1.amazonaws.com/a/m.zip": "eu-west-1",
  };
  for (const [address, region] of Object.entries(cases)) {
    const expected = { bucket: "my.bucket", key: "a/m.zip", region, endpoint: undefined };
    assert.deepEqual(s3Location(parsePackageAddress(`s3::https://${address}`)), expected, address);
  }
});

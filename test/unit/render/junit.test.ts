import assert from "node:assert/strict";
import { it } from "node:test";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { renderJunit } from "../../../src/testing/reports/junit.ts";

it("keeps names and messages as text, without the characters that XML cannot hold", () => {
  const diagnostics = [error("Test assertion failed", '</failure> ]]> "&\u0000\uD800 é😀')];
  const report = renderJunit([{ name: '<a "b">.tftest.hcl', runs: [{ name: "x", status: "fail", diagnostics }] }]);
  assert.match(report, /<testsuite name="&#60;a &#34;b&#34;&#62;\.tftest\.hcl" /);
  assert.match(report, /<failure message="&#60;\/failure&#62; \]\]&#62; &#34;&#38;\uFFFD\uFFFD é😀">/);
  assert.equal(report.split("</failure>").length, 2);
  assert.ok(!report.includes("\u0000") && !report.includes("]]>") && !/\p{Cs}/u.test(report));
});

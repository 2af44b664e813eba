import assert from "node:assert/strict";
import { test } from "node:test";
import { proxyFor } from "../../../src/net/proxy.ts";
import { redact, redactOutput } from "../../../src/net/redact.ts";

test("NO_PROXY exempts domains, ports and subnets, and loopback is always direct", () => {
  const env = { https_proxy: "proxy.test:3128", NO_PROXY: "a.test, .b.test,c.test:8443,10.0.0.0/8" };
  const direct = ["a.test", "x.a.test", "x.b.test", "c.test:8443", "10.1.2.3", "localhost", "127.0.0.9", "[::1]"];
  for (const host of direct) assert.equal(proxyFor(new URL(`https://${host}`), env), undefined, host);
  for (const host of ["nota.test", "b.test", "c.test", "11.0.0.1"]) {
    assert.equal(proxyFor(new URL(`https://${host}`), env)?.href, "http://proxy.test:3128/", host);
  }
  assert.equal(proxyFor(new URL("http://d.test"), env), undefined);
  assert.throws(() => proxyFor(new URL("https://d.test"), { HTTPS_PROXY: "socks5://127.0.0.1:1" }), /a SOCKS proxy/);
});

test("credentials are taken out of addresses", () => {
  const cases = {
    "git::https://me:p@ss@h.test/r.git?ref=v1": "git::https://redacted@h.test/r.git?ref=v1",
    "https://h.test/m.zip//a b?token=x": "https://h.test/m.zip//a b?token=redacted",
    "git::ssh://git@h.test/r?sshkey=abc&depth=1": "git::ssh://git@h.test/r?sshkey=redacted&depth=1",
    "s3::https://h.test/b/k?aws_access_key_secret=x": "s3::https://h.test/b/k?aws_access_key_secret=redacted",
  };
  for (const [given, shown] of Object.entries(cases)) assert.equal(redact(given), shown);
  assert.equal(redactOutput("fatal: https://token@h.test/r failed"), "fatal: https://redacted@h.test/r failed");
});

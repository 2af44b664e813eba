import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { openAwsSession } from "../../../src/backends/aws/session.ts";
import { Settings } from "../../../src/backends/settings.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { contextIn } from "../../support/states.ts";

const keys = (id: string) => `aws_access_key_id = ${id}\naws_secret_access_key = s\n`;
const FILES = {
  ".aws/credentials": `[default]\n${keys("DEFAULT")}[staging]\r\n${keys("STAGING")}`,
  ".aws/config": `[default]\nendpoint_url = http://127.0.0.1:1\nuse_fips_endpoint = true
[profile staging]\nendpoint_url = http://127.0.0.1:2
[profile served]\nservices = mine\nendpoint_url = http://127.0.0.1:2\n${keys("SERVED")}
[services mine]\ns3 =\n  endpoint_url = http://127.0.0.1:3
[profile plain]\n${keys("PLAIN")}
[profile empty]\nregion = us-east-1
[profile loop]\nrole_arn = a\nsource_profile = loop\n`,
  later: `[staging]\n${keys("LATER")}`,
};

async function session(t: TestContext, given: object, env: object, files = {}) {
  const dir = temporaryFolder(t, { ...FILES, ...files });
  const context = contextIn(dir, { HOME: dir, AWS_EC2_METADATA_DISABLED: "true", ...env });
  const opened = await openAwsSession(
    new Settings(fromPlain({ region: "us-east-1", ...given }), context, { owner: "it" }),
  );
  t.after(opened.close);
  return opened.optionsFor("s3");
}

const IN_ENVIRONMENT = { AWS_ACCESS_KEY: "ENV", AWS_SECRET_KEY: "s" };

for (const [given, env, signer, port] of [
  [{}, {}, "DEFAULT", 1],
  [{}, { AWS_DEFAULT_PROFILE: "staging" }, "STAGING", 2],
  [{}, { AWS_DEFAULT_PROFILE: "staging", AWS_PROFILE: "served" }, "SERVED", 3],
  [{}, { AWS_PROFILE: "staging", ...IN_ENVIRONMENT }, "ENV", 2],
  [{ profile: "staging" }, { AWS_PROFILE: "served", ...IN_ENVIRONMENT }, "STAGING", 2],
  [{ profile: "plain" }, {}, "PLAIN", undefined],
  [{ profile: "served" }, { AWS_ENDPOINT_URL: "http://127.0.0.1:4" }, "SERVED", 4],
  [{ profile: "served" }, { AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "true" }, "SERVED", undefined],
  [{ profile: "staging", shared_credentials_files: [".aws/credentials", "later"] }, {}, "LATER", 2],
]) {
  it(`signs as ${signer}, for port ${port}, given ${JSON.stringify([given, env])}`, async (t) => {
    const { credentials, endpoint, useFipsEndpoint } = await session(t, given, env);
    assert.deepEqual(
      [(await credentials()).accessKeyId, endpoint, useFipsEndpoint],
      [signer, port && `http://127.0.0.1:${port}`, signer === "DEFAULT"],
    );
  });
}

it("takes no other identity for a profile that is missing, empty or its own source", async (t) => {
  await assert.rejects(
    session(t, {}, { AWS_PROFILE: "typo", ...IN_ENVIRONMENT }),
    /AWS_PROFILE names the profile "typo"/,
  );
  await assert.rejects(session(t, {}, { AWS_DEFAULT_PROFILE: "typo" }), /no AWS credentials.*"typo"/);
  await assert.rejects(session(t, { profile: "empty" }, {}), /no AWS credentials/);
  await assert.rejects(session(t, { profile: "loop" }, {}), /its own source/);
});

it("runs a credential process once, although what it gives expires within minutes", async (t) => {
  const answer = {
    Version: 1,
    AccessKeyId: "PROCESS",
    SecretAccessKey: "s",
    Expiration: new Date(Date.now() + 240_000),
  };
  const dir = temporaryFolder(t, { program: `#!/bin/sh\necho >>"$0.calls"\necho '${JSON.stringify(answer)}'\n` });
  const program = path.join(dir, "program");
  chmodSync(program, 0o755);
  const { credentials } = await session(
    t,
    { profile: "p" },
    {},
    { ".aws/config": `[profile p]\ncredential_process = "${program}"` },
  );
  for (let call = 0; call < 3; call++) assert.equal((await credentials()).accessKeyId, "PROCESS");
  assert.equal(readFileSync(`${program}.calls`, "utf8"), "\n");
});

// Under an inline module, backends run in the host's process, and must not sign in as the host.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { it } from "node:test";
import pg from "pg";
import { openAwsSession } from "../../../src/backends/aws/session.ts";
import { identityOf } from "../../../src/backends/azure/identity.ts";
import { connectionConfig } from "../../../src/backends/pg/connection-string.ts";
import { Settings } from "../../../src/backends/settings.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { listen } from "../../support/ssh.ts";
import { contextIn } from "../../support/states.ts";

const NOWHERE = "http://127.0.0.1:1";
Object.assign(process.env, {
  WHO: "host",
  AWS_CONTAINER_AUTHORIZATION_TOKEN: "host",
  AZURE_TENANT_ID: "host",
  AZURE_CLIENT_ID: "host",
  AZURE_FEDERATED_TOKEN_FILE: "host-token",
  IDENTITY_ENDPOINT: NOWHERE,
  IDENTITY_HEADER: "host",
  PGUSER: "host",
  PGPASSWORD: "host",
  PGDATABASE: "host",
});

const FILES = {
  ".aws/config": `[profile process]\ncredential_process = ./keys
[profile sso]\nsso_start_url = ${NOWHERE}\n[profile login]\nlogin_session = a\n`,
  keys: `#!/bin/sh\necho '{"Version": 1, "AccessKeyId": "'$WHO'", "SecretAccessKey": "s"}'\n`,
  az: `#!/bin/sh\necho '{"accessToken": "'$WHO $8'", "expiresOn": "2100-01-01 00:00:00.000000"}'\n`,
};

function settingsOf(t, given, env) {
  const dir = temporaryFolder(t, FILES);
  for (const program of ["keys", "az"]) chmodSync(path.join(dir, program), 0o755);
  const all = { HOME: dir, PATH: dir, WHO: "tenant", AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: NOWHERE };
  return new Settings(fromPlain(given), contextIn(dir, { ...all, ...env }), { owner: "it" });
}

async function awsKey(t, env) {
  const session = await openAwsSession(settingsOf(t, { region: "us-east-1" }, env));
  t.after(session.close);
  return (await session.optionsFor("s3").credentials()).accessKeyId;
}

const azure = (t, given) => identityOf(settingsOf(t, given, {}), { login: "https://127.0.0.1:1" }, {});

it("shows a tenant's container endpoint no token of the host's", async (t) => {
  const server = http.createServer(({ headers }, response) => {
    const keys = { SecretAccessKey: "s", Token: "t", Expiration: "2100-01-01T00:00:00Z" };
    response.end(JSON.stringify({ AccessKeyId: headers.authorization ?? "no token", ...keys }));
  });
  const address = `http://127.0.0.1:${await listen(server)}/`;
  t.after(() => server.close().closeAllConnections());
  assert.equal(await awsKey(t, { AWS_CONTAINER_CREDENTIALS_FULL_URI: address }), "no token");
});

it("runs a credential process and the Azure CLI in the workspace's folder and environment", async (t) => {
  assert.equal(await awsKey(t, { AWS_PROFILE: "process" }), "tenant");
  const access = await (await azure(t, { subscription_id: "my plan" })).getToken("api://store/.default");
  assert.equal(access.token, "tenant my plan");
  assert.equal(new Date(access.expiresOnTimestamp).getFullYear(), 2100);
  await assert.rejects((await azure(t, { subscription_id: 'a"b' })).getToken("api://store"), /cannot be passed/);
});

it("gives PostgreSQL no user, password or database of the host's", (t) => {
  const client = (conn_str) => new pg.Client(connectionConfig(settingsOf(t, { conn_str }, {})));
  const { user, database, password } = client("postgres://tenant@127.0.0.1:1");
  assert.deepEqual([user, database], ["tenant", "tenant"]);
  assert.throws(password, /asks for a password/);
  assert.throws(() => client("postgres://127.0.0.1:1"), /can take PGUSER/);
});

it("refuses a way of signing in that would take the host's identity", async (t) => {
  for (const AWS_PROFILE of ["sso", "login"]) await assert.rejects(awsKey(t, { AWS_PROFILE }), /can take HOME only/);
  await assert.rejects(azure(t, { use_msi: true }), /can take IDENTITY_ENDPOINT, IDENTITY_HEADER/);
  await assert.rejects(azure(t, { use_aks_workload_identity: true }), /needs AZURE_TENANT_ID/);
  const application = { use_aks_workload_identity: true, tenant_id: "tenant", client_id: "client" };
  await assert.rejects(azure(t, application), /needs AZURE_FEDERATED_TOKEN_FILE/);
});

import assert from "node:assert/strict";
import { it } from "node:test";
import { zipSync } from "fflate";
import { standInContract } from "../support/backends/stand-in-contract.ts";
import { BUCKET, CloudStorage } from "../support/backends/stand-ins/cloud-storage.ts";
import { GOOGLE_SIGN_IN, SERVICE_ACCOUNT } from "../support/backends/stand-ins/google-sign-in.ts";
import { sandbox } from "../support/sandbox.ts";
import { dataObject, LOCKED, open, recordCreation, store, stored } from "../support/states.ts";

const storage = new CloudStorage();
const hosts = ["storage.googleapis.com", "private.example.test", "storage.universe.test"];
const { project, server, port } = standInContract(
  { ...GOOGLE_SIGN_IN, ...Object.fromEntries(hosts.map((host) => [host, storage.handle])) },
  {
    type: "gcs",
    arguments: (name) => ({ bucket: BUCKET, prefix: `tufa/${name}` }),
    env: () => ({ GOOGLE_OAUTH_ACCESS_TOKEN: "token-of-tester" }),
  },
);

const objectsOf = (name: string) =>
  [...storage.objects.values()].filter((each) => each.name.startsWith(`tufa/${name}/`));
const impersonation = (account: string) =>
  `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${account}:generateAccessToken`;
const PERSON = { type: "authorized_user", client_id: "gcloud", client_secret: "s", refresh_token: "refresh" };
const workload = (credential_source: object, more = {}) => ({
  type: "external_account",
  audience: "//iam.googleapis.com/pool",
  subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
  token_url: "https://sts.googleapis.com/v1/token",
  credential_source,
  ...more,
});

it("signs in with each kind of credentials, as OpenTofu does", async (t) => {
  const { box, context, name } = await project(t);
  const proof = { version: 1, success: true, token_type: "urn:ietf:params:oauth:token-type:jwt", id_token: "proof" };
  box.write({ proof: "proof\n", "proof.json": JSON.stringify({ ...proof, expiration_time: 4e9 }) });
  const format = { type: "json", subject_token_field_name: "value" };
  const issuer = { url: `http://127.0.0.1:${port()}/proof`, headers: { "x-job": "1" }, format };
  const employee = { type: "external_account_authorized_user", token_url: "https://sts.googleapis.com/v1/oauthtoken" };
  const impersonated = { type: "impersonated_service_account", source_credentials: PERSON };
  const aws = `http://127.0.0.1:${port()}/aws`;
  const instance = {
    environment_id: "aws1",
    region_url: `${aws}/zone`,
    url: `${aws}/roles`,
    imdsv2_session_token_url: `${aws}/session`,
    regional_cred_verification_url: "https://sts.{region}.example.test?Action=GetCallerIdentity&Version=2011-06-15",
  };
  const WAYS = [
    ["role-in-eu-west-1", workload(instance, { subject_token_type: "urn:ietf:params:aws:token-type:aws4_request" })],
    ["robot@project.test", SERVICE_ACCOUNT],
    ["person", PERSON],
    ["employee", { ...PERSON, ...employee }],
    ["person>deploy", { ...impersonated, service_account_impersonation_url: impersonation("deploy") }],
    ["workload", workload({ file: "proof" })],
    ["workload>deploy", workload(issuer, { service_account_impersonation_url: impersonation("deploy") })],
    ["workload", workload({ executable: { command: "/bin/cat proof.json" } })],
  ] as const;
  const env = {
    GOOGLE_OAUTH_ACCESS_TOKEN: "",
    GOOGLE_APPLICATION_CREDENTIALS: "my key.json",
    GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES: "1",
  };
  for (const [index, [writer, file]] of WAYS.entries()) {
    box.write({ "my key.json": JSON.stringify(file) });
    await store({ ...context, env: { ...box.env, ...env } }, dataObject(`n${index}`));
    assert.equal(objectsOf(name)[0].writer, writer);
    await box.tofu(["state", "rm", `terraform_data.n${index}`], { env });
    assert.equal(objectsOf(name)[0].writer, writer);
  }
});

it("looks for credentials in the order of Google's chain", async (t) => {
  const { box, context, name } = await project(t, { impersonate_service_account_delegates: ["between"] });
  const env: Record<string, string> = { ...box.env, GOOGLE_OAUTH_ACCESS_TOKEN: "" };
  const writerWith = async (more: object) => {
    await store({ ...context, env: Object.assign(env, more) }, dataObject("a", `${Math.random()}`));
    return objectsOf(name)[0].writer;
  };
  assert.equal(await writerWith({}), "machine");
  box.write({ "../home/.config/gcloud/application_default_credentials.json": `\ufeff${JSON.stringify(PERSON)}\r\n` });
  assert.equal(await writerWith({}), "person");
  assert.equal(await writerWith({ GOOGLE_CREDENTIALS: JSON.stringify(SERVICE_ACCOUNT) }), "robot@project.test");
  assert.equal(await writerWith({ GOOGLE_OAUTH_ACCESS_TOKEN: "token-of-given" }), "given");
  assert.equal(await writerWith({ GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: "deploy" }), "given>between>deploy");
});

it("names credentials that it cannot use, without quoting them", async (t) => {
  const { box, context } = await project(t);
  for (const [GOOGLE_CREDENTIALS, message] of [
    ['{"private_key": "marzipan"', /neither JSON nor the path/],
    ['{"type": "service_account"}', /has no "client_email"/],
    [JSON.stringify({ ...PERSON, refresh_token: "marzipan" }), /status 401/],
    [JSON.stringify(workload({ certificate: {} })), /Tufa cannot prove a Google external account with a certificate/],
    [
      JSON.stringify(workload({ executable: { command: "true" } })),
      /only if GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES/,
    ],
  ] as const) {
    const env = { ...box.env, GOOGLE_OAUTH_ACCESS_TOKEN: "", GOOGLE_CREDENTIALS };
    const failure = await stored({ ...context, env }).then(String, String);
    assert.match(failure, message);
    assert.doesNotMatch(failure, /marzipan/);
  }
});

it("encrypts the state and the journal, but not the lock, with either kind of key", async (t) => {
  const encryption_key = Buffer.alloc(32, "k").toString("base64");
  for (const [settings, field] of [
    [{ encryption_key }, "keySha256"],
    [{ kms_encryption_key: "projects/p/cryptoKeys/k" }, "kmsKeyName"],
  ] as const) {
    const { box, context, name } = await project(t, settings);
    const holder = await open(context, LOCKED);
    await recordCreation(holder, dataObject("a"));
    // The state, the journal's pointer, header and record, and the lock.
    const plain = objectsOf(name).filter((object) => !object[field]);
    assert.deepEqual(
      [objectsOf(name).length, ...plain.map((object) => object.name)],
      [5, `tufa/${name}/default.tflock`],
    );
    await holder.close();
    assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
  }
});

it("keeps to a custom endpoint or universe, and to an odd prefix", async (t) => {
  for (const [host, settings] of [
    ["private.example.test", { storage_custom_endpoint: "https://private.example.test/storage/v1/b" }],
    ["storage.universe.test", { universe_domain: "universe.test" }],
  ] as const) {
    const seen = new Set<string>();
    server().fault = ({ url }) => void seen.add(url.hostname);
    t.after(() => delete server().fault);
    const { box, context } = await project(t, { ...settings, prefix: `/odd ü+%/./${host}//` });
    await store(context, dataObject("a"));
    assert.deepEqual([...seen], [host]);
    assert.ok(storage.objects.has(`odd ü+%/${host}/default.tfstate`));
    if (host.startsWith("private")) assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
  }
});

it("never overwrites what another run has written, nor takes a missing bucket for an empty state", async (t) => {
  const { context } = await project(t);
  const slow = await open(context, { lock: false });
  await store(context, dataObject("quick"));
  await assert.rejects(recordCreation(slow, dataObject("slow")), /another run has changed it/);
  await slow.close().catch(() => undefined);
  assert.deepEqual(await stored(context), ["terraform_data.quick"]);
  const savedBackend = { type: "gcs", config: '{"bucket":"absent"}', workspace: "default" };
  await assert.rejects(open(context, { savedBackend }), /bucket does not exist/);
});

it("installs a module from an archive or a folder in a bucket", async (t) => {
  const module = (text: string) => Buffer.from(`output "from" { value = "${text}" }`);
  const objects = {
    "modules/net.zip": Buffer.from(zipSync({ "main.tf": module("archive") })),
    "modules/my net/sub/main.tf": module("folder"),
    "modules/my net-other/main.tf": module("other"),
    "modules/bad/../../escape.tf": module("outside"),
  };
  for (const [name, data] of Object.entries(objects))
    storage.objects.set(name, { name, data, generation: "1", writer: "" });
  const base = `www.googleapis.com/storage/v1/${BUCKET}/modules`;
  const calls = (sources: object) => ({
    "main.tf.json": JSON.stringify({
      module: Object.entries(sources).map(([name, source]) => ({ [name]: { source } })),
    }),
  });
  const box = await sandbox(t, calls({ a: `gcs::https://${base}/net.zip`, b: `${base}/my%20net//sub` }));
  Object.assign(box.env, server().env(), { GOOGLE_OAUTH_ACCESS_TOKEN: "token-of-tester" });
  await box.tufa(["init"]);
  assert.match(box.read(".terraform/modules/a/main.tf"), /archive/);
  assert.match(box.read(".terraform/modules/b/sub/main.tf"), /folder/);
  await box.tofu(["init"], { env: { TF_DATA_DIR: "theirs" } });
  for (const file of ["a/main.tf", "b/sub/main.tf"]) {
    assert.equal(box.read(`theirs/modules/${file}`), box.read(`.terraform/modules/${file}`));
  }
  for (const [path, message] of [
    ["absent.zip", /has no object/],
    ["absent", /has nothing under/],
    ["bad", /escape\.tf/],
  ] as const) {
    box.write(calls({ c: `gcs::https://${base}/${path}` }));
    assert.match((await box.tufa(["init"], { status: 1 })).stderr.replace(/\s+/g, " "), message);
  }
});

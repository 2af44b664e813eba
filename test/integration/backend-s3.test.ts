import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateTableCommand, DynamoDBClient, GetItemCommand } from "@aws-sdk/client-dynamodb";
import { CreateKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import {
  CreateBucketCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { backendContract } from "../support/backends/contract.ts";
import { forward, startHttps, startMoto } from "../support/backends/servers.ts";
import { dataObject, LOCKED, open, store, stored } from "../support/states.ts";

const Bucket = "states";
const TableName = "locks";

function clientOptions(port: number) {
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  return { endpoint: `http://127.0.0.1:${port}`, region: "us-east-1", credentials, forcePathStyle: true };
}

const { project, port } = backendContract({
  type: "s3",
  async start() {
    const moto = await startMoto();
    await new S3Client(clientOptions(moto.port)).send(new CreateBucketCommand({ Bucket }));
    const table = new CreateTableCommand({
      TableName,
      KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
      BillingMode: "PAY_PER_REQUEST",
    });
    await new DynamoDBClient(clientOptions(moto.port)).send(table);
    return moto;
  },
  arguments(name, port) {
    const url = `http://127.0.0.1:${port}`;
    const endpoints = { s3: url, dynamodb: url, sts: url, iam: url };
    const locks = { use_lockfile: true, dynamodb_table: TableName };
    return { bucket: Bucket, key: `team/${name}`, region: "us-east-1", use_path_style: true, endpoints, ...locks };
  },
  env: (port) => ({
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
  }),
});

const s3 = () => new S3Client(clientOptions(port()));

for (const only of [{ use_lockfile: null }, { dynamodb_table: null }]) {
  it(`locks OpenTofu out without ${Object.keys(only)}, lets it break the lock, and then writes no more`, async (t) => {
    const { box, context } = await project(t, only);
    const holder = await open(context, LOCKED);
    // It now owes the table a digest, which must not take the place of its successor's.
    await holder.save();
    await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
    const { stderr } = await box.tofu(["plan", "-no-color"], { status: 1 });
    await box.tofu(["force-unlock", "-force", /^ +ID: +(\S+)/m.exec(stderr)?.[1] ?? ""]);
    await Promise.all([store(context, dataObject("theirs")), sleep(1000)]);
    await assert.rejects(
      holder.record({ edits: [{ kind: "put", object: dataObject("ours") }] }),
      /its lock was broken/,
    );
    await assert.rejects(holder.close(), /errored\.tfstate/);
    assert.ok(context.warnings.some(({ summary }) => summary === "Error releasing the state lock"));
    assert.deepEqual(await stored(context), ["terraform_data.theirs"]);
  });
}

it("asks for server-side encryption and tags, under an assumed role", async (t) => {
  const assume_role = { role_arn: "arn:aws:iam::123456789012:role/deploy", duration: "1h", tags: { team: "web" } };
  const settings = { encrypt: true, kms_key_id: "alias/state", state_tags: { "cost centre": "a+b=c" }, assume_role };
  const { context, name } = await project(t, { ...settings, key: "odd key/ü+%.tfstate" });
  await store(context, dataObject(name));
  const object = { Bucket, Key: "odd key/ü+%.tfstate" };
  const head = await s3().send(new HeadObjectCommand(object));
  assert.deepEqual([head.ServerSideEncryption, head.SSEKMSKeyId], ["aws:kms", "alias/state"]);
  assert.deepEqual((await s3().send(new GetObjectTaggingCommand(object))).TagSet, [
    { Key: "cost centre", Value: "a+b=c" },
  ]);
  const elsewhere = { assume_role: { role_arn: "arn:aws:iam::111111111111:role/deploy" } };
  await assert.rejects(project(t, { ...elsewhere, allowed_account_ids: ["123456789012"] }), /account, 111111111111/);
});

it("sends the customer's key with each read and write of the state and the lock, over TLS", async (t) => {
  const sse_customer_key = Buffer.alloc(32, "k").toString("base64");
  const seen = new Set<string>();
  const front = await startHttps((request, response) => {
    const key = request.headers["x-amz-server-side-encryption-customer-key"];
    if (key === sse_customer_key) seen.add(`${request.method} ${request.url?.includes(".tflock") ? "lock" : "state"}`);
    forward(request, response, port());
  });
  t.after(front.stop);
  const tls = { endpoints: { s3: `https://127.0.0.1:${front.port}` }, custom_ca_bundle: front.certificate };
  await store((await project(t, { ...tls, encrypt: true, sse_customer_key })).context, dataObject("a"));
  assert.deepEqual([...seen].sort(), ["GET lock", "GET state", "PUT lock", "PUT state"]);
});

it("finds credentials in a profile, and fails when there are none", async (t) => {
  const { box, context } = await project(t);
  const env = { ...box.env, AWS_ACCESS_KEY_ID: "", AWS_SHARED_CREDENTIALS_FILE: "credentials" };
  box.write({ credentials: "[deploy]\naws_access_key_id = test\naws_secret_access_key = test\n" });
  assert.deepEqual(await stored({ ...context, env: { ...env, AWS_PROFILE: "deploy" } }), []);
  await assert.rejects(stored({ ...context, env }), /credentials/);
  box.write({ config: "[profile role]\nrole_arn = arn:aws:iam::123456789012:role/deploy\nsource_profile = deploy\n" });
  assert.deepEqual(await stored({ ...context, env: { ...env, AWS_PROFILE: "role", AWS_CONFIG_FILE: "config" } }), []);
});

it("leaves a digest in the table, and refuses a state that does not match it", async (t) => {
  const { context, name } = await project(t);
  await store(context, dataObject("a"));
  const Key = `team/${name}`;
  const digest = new GetItemCommand({ TableName, Key: { LockID: { S: `${Bucket}/${Key}-md5` } } });
  const { Item } = await new DynamoDBClient(clientOptions(port())).send(digest);
  assert.equal(`"${Item?.Digest?.S}"`, (await s3().send(new HeadObjectCommand({ Bucket, Key }))).ETag);
  await s3().send(new PutObjectCommand({ Bucket, Key, Body: '{"version":4}' }));
  await assert.rejects(stored(context), /MD5 digest/);
});

it("encrypts state with a key from KMS, in a form that OpenTofu shares", async (t) => {
  const { box, context } = await project(t);
  const { KeyMetadata } = await new KMSClient(clientOptions(port())).send(new CreateKeyCommand());
  box.env.TF_ENCRYPTION = `
    key_provider "aws_kms" "main" {
      kms_key_id = "${KeyMetadata?.KeyId}"
      key_spec   = "AES_256"
      region     = "us-east-1"
    }
    method "aes_gcm" "main" { keys = key_provider.aws_kms.main }
    state { method = method.aes_gcm.main }`;
  await store(context, dataObject("ours"));
  await box.tofu(["state", "mv", "terraform_data.ours", "terraform_data.theirs"]);
  assert.deepEqual(await stored(context), ["terraform_data.theirs"]);
  await assert.rejects(stored({ ...context, env: { ...box.env, TF_ENCRYPTION: "" } }), /is encrypted/);

  // KMS insists on the same context, which is taken from the state.
  const TF_ENCRYPTION = box.env.TF_ENCRYPTION.replace("key_spec", 'encryption_context = { team = "net" }\nkey_spec');
  await store({ ...context, env: { ...box.env, TF_ENCRYPTION } }, dataObject("later"));
  assert.equal((await stored(context)).length, 2);
  await box.tofu(["state", "list"], { status: 1 });
});

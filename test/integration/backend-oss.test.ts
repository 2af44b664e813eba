import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { it } from "node:test";
import { instanceKeys } from "../../src/backends/alibaba/credentials.ts";
import { standInContract } from "../support/backends/stand-in-contract.ts";
import { ALIBABA, alibabaCloud, TABLE } from "../support/backends/stand-ins/alibaba.ts";
import { dataObject, store, stored } from "../support/states.ts";

const { bucket, rows, services } = alibabaCloud();
const { project, server, port } = standInContract(services, {
  type: "oss",
  arguments: (name, port) => ({
    ...ALIBABA,
    region: "cn-test",
    prefix: `tufa/${name}`,
    tablestore_table: TABLE,
    tablestore_endpoint: `http://127.0.0.1:${port}`,
  }),
  env: () => ({ ALICLOUD_ACCESS_KEY: "user", ALICLOUD_SECRET_KEY: "user-secret" }),
});

it("assumes a role, and signs an odd key, as OpenTofu does", async (t) => {
  for (const role of [
    { assume_role_role_arn: "deploy", assume_role_policy: '{"Action": "oss:*"}' },
    { assume_role: { role_arn: "deploy", session_expiration: 900 } },
  ]) {
    const { box, context, name } = await project(t, { ...role, key: "odd ü+%(1)", acl: "private", encrypt: true });
    await store(context, dataObject("a"));
    const { headers } = bucket.objects.get(`tufa/${name}/odd ü+%(1)`);
    const names = ["x-oss-security-token", "x-oss-object-acl", "x-oss-server-side-encryption"];
    assert.deepEqual(
      names.map((each) => headers[each]),
      ["role-token", "private", "AES256"],
    );
    assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
  }
});

it("takes keys and a role from a profile", async (t) => {
  const { box, context, name } = await project(t);
  const keys = { access_key_id: "user", access_key_secret: "user-secret" };
  const profiles = [{ name: "team", mode: "RamRoleArn", ...keys, ram_role_arn: "deploy", expired_seconds: 900 }];
  box.write({ "../home/.aliyun/config.json": JSON.stringify({ profiles }) });
  const env = { ...box.env, ALICLOUD_ACCESS_KEY: "", ALICLOUD_SECRET_KEY: "" };
  await assert.rejects(stored({ ...context, env }), /"access_key" is required/);
  await store({ ...context, env: { ...env, ALICLOUD_PROFILE: "team" } }, dataObject("a"));
  assert.equal(bucket.objects.get(`tufa/${name}/terraform.tfstate`).headers["x-oss-security-token"], "role-token");
});

it("reads the keys of a machine's role", async (t) => {
  const json = { AccessKeyId: "role", AccessKeySecret: "s", SecurityToken: "t", Expiration: "2040-01-01T00:00:00Z" };
  server().fault = ({ url }) =>
    url.pathname === "/latest/meta-data/ram/security-credentials/web" ? { json } : "closed";
  t.after(() => delete server().fault);
  const expected = {
    value: { id: "role", secret: "s", token: "t", source: "the instance's role" },
    expiresAt: Date.UTC(2040, 0),
  };
  assert.deepEqual(await instanceKeys(`http://127.0.0.1:${port()}`, "web"), expected);
});

it("leaves the digest that OpenTofu checks", async (t) => {
  const { context, name } = await project(t);
  await store(context, dataObject("a"));
  const key = `tufa/${name}/terraform.tfstate`;
  const digest = createHash("md5").update(bucket.objects.get(key).data).digest("hex");
  assert.deepEqual(rows.get(`states/${key}-md5`).cells[1], ["Digest", digest]);
});

it("names a wrong key, role, bucket or table", async (t) => {
  await assert.rejects(project(t, { secret_key: "wrong" }), /403.*SignatureDoesNotMatch/);
  await assert.rejects(project(t, { assume_role_role_arn: "other" }), /EntityNotExist\.Role/);
  await assert.rejects(project(t, { bucket: "absent" }), /NoSuchBucket/);
  await assert.rejects(project(t, { tablestore_endpoint: "" }), /"tablestore_endpoint" is required/);
  await assert.rejects(store((await project(t, { tablestore_table: "absent" })).context), /OTSObjectNotExist/);
});

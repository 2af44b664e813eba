import assert from "node:assert/strict";
import { it } from "node:test";
import { loadRoot } from "../../src/workspace/config.ts";
import { forceUnlock } from "../../src/workspace/state/state-transfer.ts";
import { standInContract } from "../support/backends/stand-in-contract.ts";
import { failingEachRequest } from "../support/backends/stand-ins/stand-in.ts";
import { apiError, TENCENT, tencentCloud } from "../support/backends/stand-ins/tencent.ts";
import { dataObject, LOCKED, lockIdIn, open, store, stored } from "../support/states.ts";

const { bucket, tags, services } = tencentCloud();
const { project, server } = standInContract(services, {
  type: "cos",
  arguments: (name) => ({ ...TENCENT, prefix: `tufa/${name}` }),
  env: () => ({ TENCENTCLOUD_SECRET_ID: "user", TENCENTCLOUD_SECRET_KEY: "user-secret" }),
});

it("assumes a role, and signs an odd key, as OpenTofu does", async (t) => {
  const assume_role = { role_arn: "deploy", session_name: "run", session_duration: 900, policy: '{"version": "2.0"}' };
  const { box, context } = await project(t, {
    assume_role,
    accelerate: true,
    prefix: "odd ü+%(1)",
    acl: "public-read",
  });
  await store(context, dataObject("a"));
  const { headers } = bucket.objects.get("odd ü+%(1)/terraform.tfstate");
  const names = ["host", "x-cos-security-token", "x-cos-acl", "x-cos-server-side-encryption"];
  const expected = [`${TENCENT.bucket}.cos.accelerate.myqcloud.com`, "role-token", "public-read", "AES256"];
  assert.deepEqual(
    names.map((name) => headers[name]),
    expected,
  );
  assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n");
});

it("names a wrong key, role or bucket", async (t) => {
  await assert.rejects(project(t, { secret_key: "wrong" }), /403.*SignatureDoesNotMatch/);
  await assert.rejects(project(t, { assume_role: { role_arn: "other", session_name: "run" } }), /RoleNotFound/);
  await assert.rejects(project(t, { bucket: "absent" }), /NoSuchBucket/);
  await assert.rejects(project(t, { bucket: "elsewhere.test/" }), /"bucket" must be/);
});

it("waits out a rate limit that comes with status 200", async (t) => {
  const { context } = await project(t);
  const throttle = failingEachRequest(apiError("RequestLimitExceeded"));
  server().fault = (request) => (request.headers["x-tc-action"] ? throttle(request) : undefined);
  t.after(() => delete server().fault);
  await store(context, dataObject("a"));
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
});

it("can break the tag of a run that was killed while it took the lock", async (t) => {
  const { context } = await project(t);
  server().fault = ({ body }) => {
    const { TagKey, TagValue } = body.includes("TagKey") ? JSON.parse(body.toString()) : {};
    if (!TagKey) return;
    tags.add(`${TagKey}=${TagValue}`);
    delete server().fault;
  };
  const failure = await open(context, LOCKED).then(String, String);
  assert.match(failure, /killed while it did/);
  await forceUnlock(context, await loadRoot(context), lockIdIn(failure), true);
  await store(context, dataObject("a"));
});

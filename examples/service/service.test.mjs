// Needs no account and no emulator: every provider is mocked.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openWorkspace } from "tufa";

const workspace = await openWorkspace({ dir: import.meta.dirname, name: "staging" });
await workspace.init({ backend: false });
after(() => workspace.close());

const mocks = {
  "data.aws_caller_identity": { account_id: "123456789012" },
  aws_s3_bucket: { arn: "arn:aws:s3:::files" },
};

test("the bucket is named after the workspace and the account", async () => {
  const { outputs } = await workspace.simulate({ mocks });
  assert.equal(outputs.bucket, "thumbnails-staging-123456789012");
});

test("a worker reaches only its own topic and folder", async () => {
  const overrides = { 'module.worker["crop"].aws_sns_topic.results': { arn: "arn:aws:sns:::crop" } };
  const { resources } = await workspace.simulate({ mocks, overrides, variables: { jobs: ["crop", "blur"] } });
  const { Statement } = JSON.parse(resources['module.worker["crop"].aws_iam_role_policy.worker'].policy);
  assert.deepEqual(
    Statement.map(({ Resource }) => Resource),
    ["arn:aws:sns:::crop", "arn:aws:s3:::files/crop/*"],
  );
});

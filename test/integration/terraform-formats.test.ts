// What other programs read from a run: each document is compared with the one that the folder's own tool writes.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { terraformProgram } from "../support/programs.ts";
import { type Files, sandbox } from "../support/sandbox.ts";

/** A folder that terraform has initialized, and a way to run terraform in it. */
async function terraformsFolder(t: TestContext, files: Files) {
  const [box, program] = await Promise.all([sandbox(t, files), terraformProgram()]);
  const terraform = (args: string[]) => box.run(program, args);
  await terraform(["init"]);
  return { box, terraform };
}

const withOutput = (value: string) => `resource "null_resource" "a" {}\noutput "o" { value = "${value}" }\n`;

test("a state that Tufa writes differs from Terraform's only in what has changed", async (t) => {
  const { box, terraform } = await terraformsFolder(t, { "main.tf": withOutput("first") });
  await terraform(["apply", "-auto-approve"]);
  const current = box.read("terraform.tfstate");
  const beforeIdentities = current.replace("1.15.5", "1.9.8").replace(/,\s+"identity_schema_version": 0/, "");
  const withoutSerial = (text: string) => text.replace(/"serial": \d+/, "");
  assert.match(current, /"identity_schema_version": 0/);

  for (const theirs of [current, beforeIdentities]) {
    box.write({ "main.tf": withOutput("second"), "terraform.tfstate": theirs });
    await box.tufa(["apply", "-auto-approve"]);
    const ours = box.read("terraform.tfstate");
    assert.equal(withoutSerial(ours), withoutSerial(theirs).replace("first", "second"));
    assert.equal((await box.tufa(["state", "pull"])).stdout, ours);
  }
});

test("a new state has the version and the fields of the folder's tool", async (t) => {
  for (const [TUFA_DIALECT, version, identityVersion] of [
    ["terraform", "1.15.5", 0],
    ["opentofu", "1.11.5", undefined],
  ]) {
    const box = await sandbox(t, { "main.tf": 'resource "terraform_data" "a" {}' });
    await box.tufa(["apply", "-auto-approve"], { env: { TUFA_DIALECT } });
    const state = JSON.parse(box.read("terraform.tfstate"));
    assert.equal(state.terraform_version, version);
    assert.equal(state.resources[0].instances[0].identity_schema_version, identityVersion);
  }
});

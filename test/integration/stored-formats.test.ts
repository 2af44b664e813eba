import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { sandbox } from "../support/sandbox.ts";

const fixture = (name: string) => readFileSync(new URL(`../fixtures/formats/${name}`, import.meta.url));

it("shows and applies the saved plan of format 1", async (t) => {
  const box = await sandbox(t, { plan: fixture("plan-1.tfplan"), "terraform.tfstate": fixture("plan-1.tfstate") });
  const shown = JSON.parse((await box.tufa(["show", "-json", "plan"])).stdout);
  assert.deepEqual(shown.resource_changes.map(({ address, change }) => `${change.actions} ${address}`).sort(), [
    'create terraform_data.new["ü"]',
    "delete terraform_data.old[0]",
    "update terraform_data.changed",
  ]);
  assert.match((await box.tufa(["apply", "plan"])).stdout, /1 added, 1 changed, 1 destroyed[\s\S]*9007199254740993/);
  assert.match(box.read("terraform.tfstate"), /"value": "after"/);
});

it("refuses a saved plan of a newer format", async (t) => {
  const newer = gunzipSync(fixture("plan-1.tfplan")).toString().replace('"version":1', '"version":2');
  const box = await sandbox(t, { plan: gzipSync(newer) });
  assert.match((await box.tufa(["apply", "plan"], { status: 1 })).stderr, /too new/);
});

it("follows the secret hints of a state", async (t) => {
  const box = await sandbox(t, { "terraform.tfstate": fixture("secret-hints.tfstate") });
  const { stdout } = await box.tufa(["show"]);
  assert.match(stdout, /# terraform_data\.use\["sensitive-[0-9a-f]{12}"\]/);
  assert.match(stdout, /asked = "hazel-shown"/);
  assert.doesNotMatch(stdout, /walnut/);
});

it("opens the encrypted state of format v0", async (t) => {
  const box = await sandbox(t, { "terraform.tfstate": fixture("encrypted-v0.tfstate") });
  const env = { TF_ENCRYPTION: fixture("encrypted-v0.hcl").toString() };
  assert.equal((await box.tufa(["output", "-raw", "o"], { env })).stdout, "marzipan");
});

it("refuses an encrypted state of a newer format", async (t) => {
  const newer = fixture("encrypted-v0.tfstate").toString().replace('"v0"', '"v1"');
  const box = await sandbox(t, { "terraform.tfstate": newer });
  const env = { TF_ENCRYPTION: fixture("encrypted-v0.hcl").toString() };
  assert.match((await box.tufa(["output"], { env, status: 1 })).stderr, /"v1"/);
});

it("follows the backend's settings of format 3, and refuses newer ones", async (t) => {
  const settings = fixture("backend-3.tfstate").toString();
  const files = {
    "main.tf": 'terraform {\n backend "local" { path = "kept/état.tfstate" }\n}\n',
    "kept/état.tfstate": fixture("plan-1.tfstate"),
  };
  const box = await sandbox(t, { ...files, ".terraform/terraform.tfstate": settings });
  assert.match((await box.tufa(["state", "list"])).stdout, /terraform_data\.changed/);
  const newer = await sandbox(t, {
    ...files,
    ".terraform/terraform.tfstate": settings.replace('"version":3', '"version":4'),
  });
  assert.match((await newer.tufa(["state", "list"], { status: 1 })).stderr, /has format 4/);
});

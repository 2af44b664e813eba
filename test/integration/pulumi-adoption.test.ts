import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { FIXTURES, installPlugin, pulumiSandbox, takeCalls } from "../support/pulumi.ts";

const STORAGE = `terraform {
  backend "local" {
    workspace_dir = "stacks"
  }
  encryption {
    key_provider "pbkdf2" "main" {
      passphrase = "a long enough passphrase"
      iterations = 200000
    }
    method "aes_gcm" "main" {
      keys = key_provider.pbkdf2.main
    }
    state {
      method = method.aes_gcm.main
    }
  }
}
`;

test("a stack that Pulumi exported is adopted into an encrypted backend, plans no change, and is destroyed in order", async (t) => {
  const box = await pulumiSandbox(t, { "storage.tf": STORAGE });
  cpSync(path.join(FIXTURES, "adopted"), box.dir, { recursive: true });
  installPlugin(box);
  box.env.PULUMI_CONFIG_PASSPHRASE = "open sesame";
  await box.tufa(["init"]);
  await box.tufa(["workspace", "new", "prod"]);

  assert.match(
    (await box.tufa(["state", "adopt", "-"], { input: box.read("stack.json") })).stdout,
    /Adopted 3 resources/,
  );
  assert.match(box.read("stacks/prod/terraform.tfstate"), /"encrypted_data"/);
  assert.match((await box.tufa(["plan", "-detailed-exitcode"])).stdout, /No changes/);
  assert.match((await box.tufa(["state", "adopt", "stack.json"], { status: 1 })).stderr, /has a state already/);

  const { stdout } = await box.tufa(["destroy", "-auto-approve"]);
  assert.doesNotMatch(stdout, /hunter22|t0ken-value/);
  assert.deepEqual(takeCalls(box), ["delete www.example.com", "delete database"]);
  assert.deepEqual([...readdirSync(box.path("cloud/east")), ...readdirSync(box.path("cloud/north"))], []);
});

// What scenarios cannot record of actions, because Terraform does otherwise.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const main = `
  variable "word" {
    default   = "swordfish"
    sensitive = true
  }
  action "local_command" "log" {
    config {
      command   = "sh"
      arguments = ["-c", "echo \${var.word} | tee log"]
    }
  }
  resource "terraform_data" "a" {
    lifecycle {
      action_trigger {
        events  = [after_create]
        actions = [action.local_command.log]
      }
    }
  }`;

test("a mocked provider runs no action, and a real one shows no secret", async (t) => {
  const box = await sandbox(t, { "main.tf": main, "a.tftest.hcl": 'mock_provider "local" {}\nrun "a" {}\n' });
  await box.shell("tufa init && tufa test");
  assert.equal(box.exists("log"), false);

  const { stdout, stderr } = await box.tufa(["apply", "-auto-approve"]);
  assert.equal(box.read("log"), "swordfish\n");
  assert.doesNotMatch(stdout + stderr, /swordfish/);
});

// What scenarios do not record of actions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { terraformProgram } from "../support/programs.ts";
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

test("the event stream names actions as Terraform's does", async (t) => {
  const box = await sandbox(t, { "main.tf": main });
  await box.tufa(["init"]);
  const eventsOf = async (program: string) => {
    const { stdout } = await box.shell(`"${program}" apply -auto-approve -json && rm terraform.tfstate`);
    const events = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    return events
      .filter(({ type }) => /^(planned_)?action_/.test(type) && type !== "action_progress")
      .map(({ type, hook, invocation }) => ({ type, hook, invocation }));
  };
  const ours = await eventsOf("tufa");
  assert.equal(ours.length, 3);
  const terraform = await terraformProgram();
  await box.shell(`rm -r .terraform* && "${terraform}" init`);
  assert.deepEqual(ours, await eventsOf(terraform));
});

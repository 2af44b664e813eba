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

test("-invoke refreshes what the action refers to, and nothing else", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      module "m" { source = "./m" }
      resource "local_file" "other" {
        filename = "other"
        content  = ""
      }`,
    "m/main.tf": `
      data "local_file" "word" { filename = "word" }
      action "local_command" "log" {
        config {
          command   = "sh"
          arguments = ["-c", "printf \${data.local_file.word.content} > log"]
        }
      }`,
    word: "old",
  });
  await box.shell("tufa init && tufa apply -auto-approve && rm other && printf new > word");
  await box.tufa(["plan", "-invoke=module.m.action.local_command.log", "-out=saved"]);
  await box.tufa(["apply", "saved"]);
  assert.equal(box.read("log"), "new");
  assert.match((await box.tufa(["show"])).stdout, /local_file.other[\s\S]*content += "new"/);
});

test("in rounds, an action runs once with its resource, and is never planned without what it needs", async (t) => {
  const configuration = (dependsOn: string) => `
    resource "terraform_data" "first" {}
    resource "terraform_data" "many" { for_each = toset([terraform_data.first.id]) }
    action "local_command" "log" {
      config {
        command   = "sh"
        arguments = ["-c", "echo \${length(terraform_data.many)} >> log"]
      }
    }
    resource "terraform_data" "a" {
      depends_on = [${dependsOn}]
      lifecycle {
        action_trigger {
          events  = [after_create]
          actions = [action.local_command.log]
        }
      }
    }`;
  const box = await sandbox(t, { "main.tf": configuration("") });
  await box.tufa(["init"]);
  const apply = ["apply", "-auto-approve", "-allow-deferral"];
  assert.match((await box.tufa(apply, { status: 1 })).stderr, /It needs terraform_data.many/);
  assert.equal(box.exists("terraform.tfstate"), false);
  box.write({ "main.tf": configuration("terraform_data.many") });
  await box.tufa(apply);
  assert.equal(box.read("log"), "1\n");
});

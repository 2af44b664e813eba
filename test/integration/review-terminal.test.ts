import assert from "node:assert/strict";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const CONFIG = `
resource "terraform_data" "quick" { count = 9 }
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "until test -e go; do sleep 0.05; done" }
}
`;

test("on a terminal a long plan ends with its summary, and an apply shows what is running", async (t) => {
  const box = await sandbox(t, { "main.tf": CONFIG });
  const apply = box.start("tufa", ["apply", "-auto-approve", "-no-color"], { terminal: true, env: { TERM: "xterm" } });
  await apply.waitFor(/9 of 10 done, 1 running.*\s+Creating \d+s +terraform_data.slow/);
  box.write({ go: "" });
  const { stdout } = await apply.result;
  assert.match(stdout, /Summary:\s+\+ terraform_data.quick\[0\] +new in the configuration/);
  assert.match(stdout, /Apply complete! Resources: 10 added/);
});

test("a pipe and automation get plain lines only", async (t) => {
  const box = await sandbox(t, { "main.tf": CONFIG, go: "" });
  const piped = await box.tufa(["apply", "-auto-approve"]);
  const automated = await box.tufa(["destroy", "-auto-approve", "-no-color"], {
    terminal: true,
    env: { TERM: "xterm", TF_IN_AUTOMATION: "1" },
  });
  for (const { stdout } of [piped, automated]) assert.ok(!stdout.includes("\x1b") && !stdout.includes("Summary:"));
});

test("show -summary follows what an argument reads, through a hash and across modules, and nothing else", async (t) => {
  const box = await sandbox(t, {
    "image.txt": "one",
    "main.tf": `
      variable "size" { default = "small" }
      data "local_file" "image" { filename = "image.txt" }
      locals { digest = sha1(data.local_file.image.content) }
      module "app" {
        source   = "./app"
        for_each = { web = local.digest }
        digest   = each.value
      }
      resource "terraform_data" "dns" { triggers_replace = upper(module.app["web"].id) }
      resource "terraform_data" "note" { input = data.local_file.image.content }
      resource "terraform_data" "disk" { input = var.size }
      resource "terraform_data" "alike" {
        triggers_replace = var.size
        depends_on       = [terraform_data.disk]
      }
      resource "terraform_data" "edited" { triggers_replace = [data.local_file.image.filename, md5(var.size)] }`,
    "app/main.tf": `
      variable "digest" {}
      resource "terraform_data" "vm" { triggers_replace = upper(var.digest) }
      output "id" { value = terraform_data.vm.id }`,
  });
  await box.shell(
    "tufa init && tufa apply -auto-approve && echo two > image.txt && tufa plan -var size=large -out=tfplan",
  );
  const { stdout } = await box.tufa(["show", "-summary", "tfplan"]);
  const root = "(changed since it was last read)";
  assert.deepEqual(stdout.replace(/ +/g, " ").split("\n").slice(0, 4), [
    "-/+ terraform_data.alike triggers_replace changed in the configuration or through var.size",
    `-/+ terraform_data.dns triggers_replace follows module.app["web"].terraform_data.vm.id ← data.local_file.image ${root}`,
    "-/+ terraform_data.edited triggers_replace[1] changed in the configuration or through var.size",
    `-/+ module.app["web"].terraform_data.vm triggers_replace follows data.local_file.image.content ${root}`,
  ]);
});

test("show -summary traces replacements to a deleted file and through replace_triggered_by", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "local_file" "key" {
        filename = "key.txt"
        content  = "k"
      }
      resource "terraform_data" "server" { triggers_replace = local_file.key.id }
      resource "terraform_data" "agent" {
        lifecycle { replace_triggered_by = [terraform_data.server] }
      }`,
  });
  await box.shell("tufa init && tufa apply -auto-approve && rm key.txt && tufa plan -out=tfplan");
  const { stdout } = await box.tufa(["show", "-summary", "tfplan"]);
  assert.match(
    stdout,
    /agent +replace_triggered_by names terraform_data.server ← local_file.key \(deleted outside Tufa\)/,
  );
  assert.match(stdout, /local_file.key: deleted outside Tufa → 2 replacements, 1 creation/);

  assert.match((await box.tufa(["show", "-summary"], { status: 1 })).stderr, /Not a saved plan/);
  assert.match((await box.tufa(["show", "-html", "-show-sensitive", "tfplan"], { status: 1 })).stderr, /Conflicting/);
});

test("every view of a saved plan has its errors, warnings, deferred blocks and operations left in flight", async (t) => {
  const box = await sandbox(t, {
    "main.tf": 'resource "time_sleep" "slow" { create_duration = "1h" }',
    "typo.auto.tfvars": 'regoin = "south"',
  });
  await box.tufa(["init"]);
  const apply = box.start("tufa", ["apply", "-auto-approve"]);
  await apply.waitFor(/Creating/);
  apply.child.kill("SIGKILL");
  await apply.result;
  box.write({
    "more.tf": `
      resource "terraform_data" "later" { count = length(time_sleep.slow.id) }
      resource "terraform_data" "guarded" {
        lifecycle {
          precondition {
            condition     = time_sleep.slow.create_duration == "1s"
            error_message = "That takes too long."
          }
        }
      }`,
  });
  await box.tufa(["plan", "-allow-deferral", "-out=tfplan"], { status: 1 });
  for (const view of [[], ["-summary"], ["-summary", "-json"], ["-markdown"], ["-html"]]) {
    const { stdout } = await box.tufa(["show", ...view, "tfplan"]);
    for (const fact of [
      /cannot be applied/,
      /That takes too long/,
      /regoin/,
      /later waits for/,
      /creating time_sleep.slow/,
    ]) {
      assert.match(stdout, fact, `show ${view} lacks ${fact}:\n${stdout}`);
    }
  }
});

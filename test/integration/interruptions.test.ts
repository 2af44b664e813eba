import assert from "node:assert/strict";
import { it } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const APPLY = ["apply", "-auto-approve", "-no-color"];

it("loses nothing when a second signal stops an apply at once", async (t) => {
  const box = await sandbox(t, {
    hold: "",
    "main.tf": `
      resource "terraform_data" "done" {}
      resource "terraform_data" "slow" {
        input = terraform_data.done.id
        provisioner "local-exec" { command = "trap '' INT TERM; echo hol''ding; while [ -e hold ]; do sleep 0.1; done" }
      }`,
  });
  const running = box.start("tufa", APPLY);
  await running.waitFor(/holding/);
  running.child.kill("SIGTERM");
  await running.waitFor(/Interrupt received/);
  running.child.kill("SIGINT");
  await box.shell("rm hold");
  assert.equal((await running.result).status, 1);
  const { stdout } = await box.tufa(APPLY);
  assert.match(stdout, /terraform_data\.slow is tainted[\s\S]*1 added, 0 changed, 1 destroyed/);
});

it("goes on naming a create during which its provider was killed", async (t) => {
  const box = await sandbox(t, { "main.tf": 'resource "time_sleep" "slow" { create_duration = "10m" }' });
  await box.tufa(["init"]);
  const running = box.start("tufa", APPLY);
  await running.waitFor(/Creating/);
  const { stdout } = await box.run("pgrep", ["-P", String(running.child.pid), "-f", "terraform-provider-time"]);
  for (const pid of stdout.trim().split("\n")) process.kill(Number(pid), "SIGKILL");
  assert.match((await running.result).stderr, /took effect is not known/);
  assert.match((await box.tufa(["plan"])).stdout, /creating time_sleep\.slow: check whether it exists/);
});

it("starts nothing that it cannot record when files can grow no more, and keeps all that it reported", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "many" {
        count = 40
        input = format("%01000d", 0)
      }`,
  });
  const { stdout, stderr } = await box.shell(`ulimit -f 32; tufa ${APPLY.join(" ")} -parallelism=2`, { status: 1 });
  assert.match(stderr, /Failed to record a change/);
  const reported = [...stdout.matchAll(/Creation complete .*\[id=(.+)\]/g)].map(([, id]) => id ?? "");
  assert.ok(reported.length > 0 && reported.length < 40);
  await box.tufa(APPLY);
  const state = box.read("terraform.tfstate");
  assert.deepEqual(
    reported.filter((id) => !state.includes(id)),
    [],
  );
});

it("stops gracefully when its terminal hangs up, however often it is told", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "slow" {
        provisioner "local-exec" { command = "echo parent=$PPID.; exec sleep 60" }
      }`,
  });
  const running = box.start("tufa", APPLY, { terminal: true, env: { TF_IN_AUTOMATION: "1" } });
  const [, pid] = await running.waitFor(/parent=(\d+)\./);
  box.start("bash", ["-c", `kill -HUP ${pid}; sleep 0.01; kill -HUP ${pid}`]);
  const { status, stdout } = await running.result;
  assert.equal(status, 1);
  assert.match(stdout, /Interrupt received/);
  assert.doesNotMatch(stdout, /Stopping at once/);
  assert.match(box.read("terraform.tfstate"), /"tainted"/);
  assert.ok(!box.exists(".terraform.tfstate.journal"));
});

it("outlives a hangup, and so do its commands, when its output is no terminal", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "slow" {
        provisioner "local-exec" { command = "echo hol''ding; until [ -e go-on ]; do sleep 0.1; done" }
      }
      resource "terraform_data" "next" { input = terraform_data.slow.id }`,
  });
  const running = box.start("tufa", APPLY);
  await running.waitFor(/holding/);
  process.kill(-running.child.pid, "SIGHUP");
  box.write({ "go-on": "" });
  assert.match((await running.result).stdout, /Apply complete! Resources: 2 added/);
});

it("warns of a wiped state before it creates anything again", async (t) => {
  const files = { "terraform.tfstate": "", "terraform.tfstate.backup": "{}" };
  const box = await sandbox(t, { ...files, "main.tf": 'resource "terraform_data" "a" {}' });
  assert.match((await box.tufa(APPLY)).stdout, /The state file is empty[\s\S]*Creating\.\.\./);
});

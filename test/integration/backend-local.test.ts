import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { indentState } from "../../src/state/indent.ts";
import { backendContract } from "../support/backends/contract.ts";
import { eventually } from "../support/backends/servers.ts";
import { sandbox } from "../support/sandbox.ts";
import { dataObject, LOCKED, open, recordCreation, stored } from "../support/states.ts";

const { project } = backendContract({
  type: "local",
  arguments: (name, _, box) => ({ path: `${box.root}/kept/${name}.tfstate` }),
  lockDiesWithHolder: true,
});

it("gives the latest state to an OpenTofu that began to wait before it was written", async (t) => {
  const { box, context } = await project(t);
  const holder = await open(context, LOCKED);
  await recordCreation(holder, dataObject("early"));
  await holder.save();
  const waiting = box.tofu(["state", "mv", "-lock-timeout=60s", "terraform_data.late", "terraform_data.moved"]);
  await sleep(1500);
  await recordCreation(holder, dataObject("late"));
  await holder.close();
  await waiting;
  assert.deepEqual(await stored(context), ["terraform_data.early", "terraform_data.moved"]);
});

it("says once, as text or as an event, that it is waiting for the lock", async (t) => {
  const { box, context } = await project(t);
  const holder = await open(context, LOCKED);
  const plan = (...flags) => box.tufa(["plan", ...flags], { status: 1 });
  const [text, json, impatient] = await Promise.all([
    plan("-lock-timeout=500ms"),
    plan("-lock-timeout=500ms", "-json"),
    plan(),
  ]);
  await holder.close();
  assert.match(text.stdout, /^Acquiring state lock\. Waiting for \S+@\S+ to release it\.\.\.\n$/);
  const events = json.stdout.trimEnd().split("\n");
  assert.deepEqual(
    events.map((line) => JSON.parse(line).type),
    ["version", "state_lock_acquire", "diagnostic"],
  );
  assert.equal(impatient.stdout, "");
});

it("lets OpenTofu see changes before the run ends", async (t) => {
  const { box, context } = await project(t);
  const holder = await open(context, LOCKED);
  await recordCreation(holder, dataObject("a"));
  await eventually(async () => assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n"), 20);
  await holder.close();
});

it("writes a state byte for byte as OpenTofu 1.11 does, but indented", async (t) => {
  const box = await sandbox(t, {
    "main.tf": `
      resource "terraform_data" "keyed" {
        for_each = toset(["<a>", "", "é", "10", "9"])
        input    = { text = sensitive("<é&>\\u2028"), list = [sensitive(1e40), 0.1] }
        lifecycle { create_before_destroy = true }
      }
      resource "terraform_data" "last" { depends_on = [terraform_data.keyed] }
      output "mixed" { value = { set = toset([2, 1]), none = null } }
      check "fails" {
        assert {
          condition     = terraform_data.last.id == ""
          error_message = "<no>"
        }
      }`,
  });
  await box.tofu(["apply", "-auto-approve"]);
  box.write({ "ours.json": box.read("terraform.tfstate") });
  await box.tofu(["taint", "terraform_data.last"]);
  await box.tufa(["taint", "-state=ours.json", "terraform_data.last"]);
  assert.equal(box.read("ours.json"), indentState(box.read("terraform.tfstate")));
});

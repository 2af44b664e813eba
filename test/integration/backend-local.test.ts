import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { backendContract } from "../support/backends/contract.ts";
import { eventually } from "../support/backends/servers.ts";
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

it("lets OpenTofu see changes before the run ends", async (t) => {
  const { box, context } = await project(t);
  const holder = await open(context, LOCKED);
  await recordCreation(holder, dataObject("a"));
  await eventually(async () => assert.equal((await box.tofu(["state", "list"])).stdout, "terraform_data.a\n"), 20);
  await holder.close();
});

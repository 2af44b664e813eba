import { applyFlags, runApply } from "../applying.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  summary: "Create, update and delete objects to match the configuration.",
  description: "It plans and asks first. A saved PLAN is applied as it is, without asking.",
  arguments: ["[PLAN]"],
  flags: applyFlags,
  run: (invocation) => runApply(invocation, { planFile: invocation.args[0] }),
});

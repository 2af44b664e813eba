import { applyFlags, runApply } from "../applying.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  summary: "Delete everything that the state holds.",
  description: 'To review it first, use "tufa plan -destroy -out=FILE" and then "tufa apply FILE".',
  flags: applyFlags,
  run: (invocation) => runApply(invocation, { mode: "destroy" }),
});

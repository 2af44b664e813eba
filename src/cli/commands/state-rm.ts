import { parsePattern } from "../../addresses/pattern.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { removeFromState } from "../../workspace/state/state-edits.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags } from "../shared-flags.ts";
import { stateEditFlags, writeAccess } from "../state-flags.ts";

export default defineCommand({
  summary: "Forget modules, resources or instances without destroying them.",
  arguments: ["ADDRESS..."],
  flags: { ...jsonFlags, "dry-run": flag.boolean("Only say what would be forgotten."), ...stateEditFlags },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    terminal.streamLines();
    const dryRun = flags["dry-run"];
    const targets = args.map((text) => parsePattern(text));
    const removed = await removeFromState(context, targets, { ...writeAccess(invocation, "state-rm"), dryRun });
    for (const address of removed) terminal.print(`${dryRun ? "Would remove" : "Removed"} ${formatInstance(address)}`);
    if (!dryRun) terminal.print(`Successfully removed ${removed.length} resource instance(s).`);
    else if (removed.length === 0) terminal.print("Would have removed nothing.");
  },
});

import { loadRoot } from "../../workspace/config.ts";
import { forceUnlock } from "../../workspace/state/state-transfer.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Release a state lock that a dead run left behind.",
  description: "The ID is in the error of a command that found the state locked.",
  arguments: ["LOCK_ID"],
  flags: { ...jsonFlags, force: flag.boolean("Do not ask for confirmation."), ...variableFlags },
  async run({ args: [id = ""], context, flags, variables, terminal }) {
    terminal.streamLines();
    const root = await loadRoot(context, { variables });
    const unlocked = await forceUnlock(context, root, id, flags.force);
    terminal.print(unlocked ? "The state has been successfully unlocked!" : "force-unlock cancelled.");
    return unlocked ? 0 : 1;
  },
});

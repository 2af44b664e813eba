import { loadRoot } from "../../workspace/config.ts";
import { deleteWorkspace } from "../../workspace/state/workspaces.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, lockFlags, lockOption, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Delete a workspace and its state.",
  arguments: ["NAME"],
  flags: {
    ...jsonFlags,
    force: flag.boolean("Delete it even if it still manages objects."),
    ...lockFlags,
    ...variableFlags,
  },
  async run({ args: [name = ""], context, flags, variables, terminal }) {
    terminal.streamLines();
    const root = await loadRoot(context, { variables });
    await deleteWorkspace(context, root, name, { lock: lockOption(flags, "workspace-delete"), force: flags.force });
    terminal.print(`Deleted workspace "${name}"!`);
  },
});

import { loadRoot } from "../../workspace/config.ts";
import { selectWorkspace } from "../../workspace/state/workspaces.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Select the workspace that later commands use.",
  arguments: ["NAME"],
  flags: { ...jsonFlags, "or-create": flag.boolean("Create the workspace if it does not exist."), ...variableFlags },
  async run({ args: [name = ""], context, flags, variables, terminal }) {
    terminal.streamLines();
    const root = await loadRoot(context, { variables });
    const created = await selectWorkspace(context, root, name, { orCreate: flags["or-create"] });
    terminal.print(created ? `Created and switched to workspace "${name}"!` : `Switched to workspace "${name}".`);
  },
});

import { loadRoot } from "../../workspace/config.ts";
import { givenStateFile } from "../../workspace/state/state-transfer.ts";
import { createWorkspace } from "../../workspace/state/workspaces.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, lockFlags, lockOption, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Create a workspace and select it.",
  arguments: ["NAME"],
  flags: {
    ...jsonFlags,
    state: flag.string("FILE", "Start from a copy of this state."),
    ...lockFlags,
    ...variableFlags,
  },
  async run({ args: [name = ""], context, flags, variables, terminal }) {
    terminal.streamLines();
    const root = await loadRoot(context, { variables });
    const state = flags.state ? await givenStateFile(context, flags.state) : undefined;
    await createWorkspace(context, root, name, { lock: lockOption(flags, "workspace-new"), given: state });
    terminal.print(`Created and switched to workspace "${name}"!`);
  },
});

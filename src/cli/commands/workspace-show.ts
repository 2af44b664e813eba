import { currentWorkspace } from "../../workspace/state/workspace-name.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Show the name of the current workspace.",
  flags: variableFlags,
  writesData: true,
  async run({ context, terminal }) {
    terminal.print(currentWorkspace(context));
  },
});

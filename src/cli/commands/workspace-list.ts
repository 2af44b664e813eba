import { loadRoot } from "../../workspace/config.ts";
import { currentWorkspace } from "../../workspace/state/workspace-name.ts";
import { listWorkspaces } from "../../workspace/state/workspaces.ts";
import { defineCommand } from "../command.ts";
import { jsonFlags, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "List the workspaces, and mark the current one.",
  flags: { ...jsonFlags, ...variableFlags },
  writesData: true,
  async run({ context, variables, terminal }) {
    terminal.streamLines();
    const names = await listWorkspaces(context, await loadRoot(context, { variables }));
    const current = currentWorkspace(context);
    for (const name of names) terminal.print(`${name === current ? "*" : " "} ${name}`);
    terminal.print();
  },
});

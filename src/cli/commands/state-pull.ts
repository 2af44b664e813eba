import { loadRoot } from "../../workspace/config.ts";
import { pullState } from "../../workspace/state/state-transfer.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Write the state to standard output.",
  description: "The output is not encrypted, and holds every secret of the state.",
  flags: variableFlags,
  writesData: true,
  async run({ context, variables, terminal }) {
    terminal.writeVerbatim();
    terminal.write(await pullState(context, await loadRoot(context, { variables })));
  },
});

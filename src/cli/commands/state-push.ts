import { loadRoot } from "../../workspace/config.ts";
import { pushState } from "../../workspace/state/state-transfer.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags, lockFlags, lockOption, remoteVersionFlag, variableFlags } from "../shared-flags.ts";
import { stateArgument } from "../state-flags.ts";

export default defineCommand({
  summary: "Replace the stored state with the one in a file.",
  description: 'A FILE of "-" is standard input. A state of another lineage, or an older one, is refused.',
  arguments: ["FILE"],
  flags: {
    force: flag.boolean("Push whatever its lineage and serial."),
    ...lockFlags,
    ...variableFlags,
    ...remoteVersionFlag,
    ...jsonFlags,
  },
  async run({ args: [file = ""], context, flags, variables, terminal }) {
    terminal.streamLines();
    const state = await stateArgument(context, file);
    const root = await loadRoot(context, { variables });
    await pushState(context, root, state, { force: flags.force, lock: lockOption(flags, "state-push") });
  },
});

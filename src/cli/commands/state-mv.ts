import { parseTarget } from "../../addresses/parse.ts";
import { moveInState } from "../../workspace/state/state-move.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags } from "../shared-flags.ts";
import { stateEditFlags, writeAccess } from "../state-flags.ts";

export default defineCommand({
  summary: "Give a module, resource or instance another address in the state.",
  arguments: ["SOURCE", "DESTINATION"],
  flags: {
    "dry-run": flag.boolean("Only say what would move."),
    "state-out": flag.string("FILE", "Move into this other state file."),
    "backup-out": flag.string("FILE", "Keep what that file held before in this one."),
    ...stateEditFlags,
    ...jsonFlags,
  },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    terminal.streamLines();
    const [source = "", destination = ""] = args;
    const dryRun = flags["dry-run"];
    const options = { ...writeAccess(invocation, "state-mv"), dryRun, backupOutPath: flags["backup-out"] };
    const moves = await moveInState(context, parseTarget(source), parseTarget(destination), options);
    for (const { from, to } of moves) {
      terminal.print(`${dryRun ? "Would move" : "Move"} ${JSON.stringify(from)} to ${JSON.stringify(to)}`);
    }
    if (!dryRun) terminal.print(`Successfully moved ${moves.length} object(s).`);
  },
});

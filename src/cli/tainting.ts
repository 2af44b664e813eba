import { parseInstancePattern } from "../addresses/pattern.ts";
import { formatInstance } from "../addresses/resource.ts";
import { setTainted } from "../workspace/state/state-edits.ts";
import { type Command, defineCommand } from "./command.ts";
import { flag } from "./flags.ts";
import { jsonFlags, lockFlags, remoteVersionFlag, statePathFlags, variableFlags } from "./shared-flags.ts";
import { writeAccess } from "./state-flags.ts";

/** `taint` and `untaint` differ only in the mark they leave. */
export function taintingCommand(name: "taint" | "untaint", summary: string, outcome: string): Command {
  return defineCommand({
    summary,
    arguments: ["ADDRESS"],
    flags: {
      "allow-missing": flag.boolean("Succeed even if the state has no such instance."),
      ...lockFlags,
      ...statePathFlags,
      ...variableFlags,
      ...remoteVersionFlag,
      ...jsonFlags,
    },
    async run(invocation) {
      const { args, flags, context, terminal } = invocation;
      terminal.streamLines();
      const address = parseInstancePattern(args[0] ?? "");
      const options = {
        ...writeAccess(invocation, name),
        tainted: name === "taint",
        allowMissing: flags["allow-missing"],
      };
      for (const changed of await setTainted(context, address, options)) {
        terminal.print(`Resource instance ${formatInstance(changed)} has been ${outcome}.`);
      }
    },
  });
}

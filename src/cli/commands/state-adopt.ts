import { plural } from "../../support/plural.ts";
import { adoptStack } from "../../workspace/programs/pulumi-stacks.ts";
import { defineCommand } from "../command.ts";
import { inputFlag, lockFlags, lockOption, variableFlags } from "../shared-flags.ts";
import { stateArgument } from "../state-flags.ts";

export default defineCommand({
  summary: "Take over a Pulumi stack.",
  description:
    'FILE is what "pulumi stack export" wrote, or "-" for standard input. The workspace must be empty, and named like the stack.',
  arguments: ["FILE"],
  flags: { ...inputFlag, ...lockFlags, ...variableFlags },
  async run({ args: [file = ""], context, flags, variables, terminal }) {
    const options = { variables, lock: lockOption(flags, "state-adopt") };
    const count = await adoptStack(context, await stateArgument(context, file), options);
    terminal.print(`Adopted ${plural(count, "resource")}. From now on, change this stack with Tufa only.`);
  },
});

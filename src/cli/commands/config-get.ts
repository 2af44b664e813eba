import { getSetting } from "../../pulumi/project/config-file.ts";
import { selectedStack } from "../../workspace/programs/pulumi-stacks.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { inputFlag } from "../shared-flags.ts";

export default defineCommand({
  summary: "Print a setting of a Pulumi stack.",
  description: "A secret is printed in the clear.",
  arguments: ["KEY"],
  flags: { path: flag.boolean("KEY goes on into a structure, as in limits.ports[0]."), ...inputFlag },
  takesFlagsAnywhere: true,
  writesData: true,
  async run({ args: [key = ""], context, flags, terminal }) {
    terminal.write(`${await getSetting(await selectedStack(context), { key, isPath: flags.path })}\n`);
  },
});

import { exportStack } from "../../workspace/programs/pulumi-stacks.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Hand a Pulumi stack back.",
  description: 'Writes the state to standard output, as the JSON that "pulumi stack import" takes.',
  flags: { "show-secrets": flag.boolean("Write secrets in the clear, not under the passphrase."), ...variableFlags },
  writesData: true,
  async run({ context, flags, variables, terminal }) {
    const options = { variables, showSecrets: flags["show-secrets"] };
    terminal.write(await exportStack(context, options));
  },
});

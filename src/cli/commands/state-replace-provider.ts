import { parseProviderSource } from "../../addresses/provider-source.ts";
import { folderDialect } from "../../workspace/dialect.ts";
import { replaceProvider } from "../../workspace/state/state-edits.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { jsonFlags } from "../shared-flags.ts";
import { stateEditFlags, writeAccess } from "../state-flags.ts";

export default defineCommand({
  summary: "Hand every resource of one provider over to another.",
  arguments: ["FROM_SOURCE", "TO_SOURCE"],
  flags: { ...jsonFlags, "auto-approve": flag.boolean("Do not ask first."), ...stateEditFlags },
  async run(invocation) {
    const { args, flags, context, terminal, confirm } = invocation;
    terminal.streamLines();
    const { registry } = folderDialect(context);
    const [from = "", to = ""] = args.map((text) => parseProviderSource(text, undefined, registry));
    const approve = async (resources: readonly string[]): Promise<boolean> => {
      const { red, green, yellow } = terminal.style;
      terminal.print("Tufa will perform the following actions:\n");
      terminal.print(`  ${yellow("~")} Updating provider:\n    ${red("-")} ${from}\n    ${green("+")} ${to}\n`);
      terminal.print(`Changing ${resources.length} resources:\n\n${resources.map((name) => `  ${name}`).join("\n")}`);
      const description = "Only 'yes' will be accepted to continue.";
      return flags["auto-approve"] || confirm({ title: "Do you want to make these changes?", description });
    };
    const options = { ...writeAccess(invocation, "state-replace-provider"), approve };
    const changed = await replaceProvider(context, { from, to }, options);
    if (!changed) terminal.print("Cancelled replacing providers.");
    else if (changed.length === 0) terminal.print("No matching resources found.");
    else terminal.print(`\nSuccessfully replaced provider for ${changed.length} resources.`);
  },
});

import { getModules } from "../../workspace/install/modules.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { InstallView } from "../install-view.ts";
import { jsonFlags, testDirectoryFlag, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Install the modules that the configuration calls.",
  description: "This is the part of init that concerns modules.",
  flags: {
    ...jsonFlags,
    update: flag.boolean("Fetch installed modules again, at the newest versions that their constraints allow."),
    ...testDirectoryFlag,
    ...variableFlags,
  },
  async run({ flags, variables, context, terminal }) {
    const view = new InstallView(terminal, context.env);
    await getModules(context, {
      upgrade: flags.update,
      testDirectory: flags["test-directory"],
      variables,
      onEvent: (event) => event.type !== "install_stage" && view.onEvent(event),
    });
  },
});

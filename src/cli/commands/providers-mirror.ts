import { mirrorProviders } from "../../workspace/install/provider-platforms.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { InstallView } from "../install-view.ts";
import { jsonFlags, platformFlag, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Download the configuration's providers into a mirror.",
  description: "The folder works as a filesystem mirror, and as a network mirror when a web server serves it.",
  arguments: ["FOLDER"],
  flags: {
    "lock-file": flag.boolean("With false, take the newest versions rather than the locked ones.", true),
    ...jsonFlags,
    ...platformFlag,
    ...variableFlags,
  },
  async run({ flags, args: [folder = ""], variables, context, terminal }) {
    const { onEvent } = new InstallView(terminal, context.env, { forPlatforms: true });
    await mirrorProviders(context, folder, {
      platforms: flags.platform,
      ignoresLocks: !flags["lock-file"],
      variables,
      onEvent,
    });
  },
});

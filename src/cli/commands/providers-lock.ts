import { lockProviders } from "../../workspace/install/provider-platforms.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { InstallView } from "../install-view.ts";
import { jsonFlags, platformFlag, testDirectoryFlag, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Record providers' checksums for several platforms in the lock file.",
  description:
    "Fetches each package from its registry, whatever mirrors are configured, and installs nothing. " +
    "Without arguments, it does so for every provider of the configuration.",
  arguments: ["[PROVIDER...]"],
  flags: {
    "fs-mirror": flag.string("FOLDER", "Read the packages from this filesystem mirror instead."),
    "net-mirror": flag.string("URL", "Read the packages from this network mirror instead."),
    "oci-mirror": flag.string("TEMPLATE", "Read them from OCI repositories, such as example.com/{namespace}/{type}."),
    ...platformFlag,
    ...testDirectoryFlag,
    ...variableFlags,
    ...jsonFlags,
  },
  async run({ flags, args, variables, context, terminal }) {
    const view = new InstallView(terminal, context.env, { forPlatforms: true });
    const changed = await lockProviders(context, {
      providers: args,
      platforms: flags.platform,
      filesystemMirror: flags["fs-mirror"],
      networkMirror: flags["net-mirror"],
      ociMirror: flags["oci-mirror"],
      testDirectory: flags["test-directory"] || undefined,
      variables,
      onEvent: view.onEvent,
    });
    const outcome = changed ? "The lock file is updated. Review and commit it." : "The lock file needed no change.";
    view.say(`\n${view.style.bold(view.style.green("Success!"))} ${outcome}`);
  },
});

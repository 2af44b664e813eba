import { fail } from "../../diagnostics/diagnostic.ts";
import { init } from "../../workspace/install/init.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { InstallView } from "../install-view.ts";
import {
  inputFlag,
  jsonFlags,
  lockFlags,
  remoteVersionFlag,
  testDirectoryFlag,
  variableFlags,
} from "../shared-flags.ts";

export default defineCommand({
  summary: "Prepare a working directory for the other commands.",
  description:
    "Sets up the backend, and installs the modules and providers that the configuration and its state need. " +
    "It is safe to run again at any time.",
  flags: {
    backend: flag.boolean("Set up the backend. If false, keep what an earlier init set up.", true),
    "backend-config": flag.list("NAME=VALUE|FILE", "Add to the backend block's arguments. May be repeated."),
    cloud: flag.boolean("Another name for -backend.", true),
    "force-copy": flag.boolean("Migrate state to a changed backend without asking."),
    "from-module": flag.string("SOURCE", "First copy this module into the folder, which must be empty."),
    get: flag.boolean("Install modules.", true),
    ...jsonFlags,
    lockfile: flag.string("MODE", 'With "readonly", verify checksums but never change the lock file.'),
    "migrate-state": flag.boolean("Copy existing state to a changed backend."),
    "per-module-versions": flag.boolean("If no one version of a provider suits all modules, give each its own."),
    "plugin-dir": flag.list("FOLDER", "Take providers from this mirror, and from nowhere else. May be repeated."),
    reconfigure: flag.boolean("Switch to a changed backend, leaving the old state where it is."),
    upgrade: flag.boolean("Select the newest modules and providers that the constraints allow."),
    ...inputFlag,
    ...lockFlags,
    ...remoteVersionFlag,
    ...testDirectoryFlag,
    ...variableFlags,
  },
  async run({ flags, variables, context, terminal }) {
    const view = new InstallView(terminal, context.env);
    if (flags.lockfile && flags.lockfile !== "readonly") {
      fail("Invalid flag value", `The only mode of -lockfile is "readonly", not ${JSON.stringify(flags.lockfile)}.`);
    }
    const result = await init(context, {
      backend: flags.backend && flags.cloud,
      backendConfig: flags["backend-config"],
      forceCopy: flags["force-copy"],
      fromModule: flags["from-module"],
      get: flags.get,
      lock: flags.lock,
      lockTimeout: flags["lock-timeout"],
      lockfile: flags.lockfile ? "readonly" : undefined,
      migrateState: flags["migrate-state"],
      perModuleVersions: flags["per-module-versions"],
      pluginDirs: flags["plugin-dir"],
      reconfigure: flags.reconfigure,
      testDirectory: flags["test-directory"],
      upgrade: flags.upgrade,
      variables,
      onEvent: view.onEvent,
    });
    if (result.writtenLockFiles.length > 0) {
      const files = result.writtenLockFiles.join(" and ");
      view.say(
        `\nThe selected providers are recorded in ${files}.\nCommit that, so that later runs use the same packages.`,
        "lock_info",
      );
    }
    terminal.showDiagnostics();
    const { bold, green } = view.style;
    if (result.empty) {
      view.say(
        `${bold("Tufa initialized in an empty directory!")}\n\nWrite a configuration here to begin.`,
        "output_init_empty_message",
      );
      return;
    }
    view.say(`\n${bold(green("Tufa has been successfully initialized!"))}`, "output_init_success_message");
    if (!terminal.inAutomation)
      view.say('\nRun "tufa plan" to see what would change.', "output_init_success_cli_message");
  },
});

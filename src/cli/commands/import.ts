import path from "node:path";
import { parseInstance } from "../../addresses/parse.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { importObject } from "../../workspace/plans/import.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { idleSelectionFlags, parallelismFlag, parallelismOf } from "../plan-flags.ts";
import { withRunView } from "../run-view.ts";
import { inputFlag, jsonFlags, lockFlags, remoteVersionFlag, statePathFlags, variableFlags } from "../shared-flags.ts";
import { writeAccess } from "../state-flags.ts";

export default defineCommand({
  summary: "Adopt an existing object as an instance of a configured resource.",
  description: "The provider's documentation says what the ID of each type looks like.",
  arguments: ["ADDRESS", "ID"],
  flags: {
    config: flag.string("DIR", "Must be the working directory. For another, use -chdir."),
    ...variableFlags,
    ...inputFlag,
    ...parallelismFlag,
    ...lockFlags,
    ...statePathFlags,
    ...remoteVersionFlag,
    ...idleSelectionFlags,
    ...jsonFlags,
  },
  async run(invocation) {
    const { args, flags, context, terminal } = invocation;
    const [address = "", id = ""] = args;
    if (path.resolve(context.dir, flags.config ?? ".") !== context.dir) {
      const detail =
        "OpenTofu and Terraform can read the configuration from another folder, and Tufa cannot. Use -chdir.";
      fail("Unsupported -config flag", detail);
    }
    const options = { ...writeAccess(invocation, "import"), parallelism: parallelismOf(flags) };
    await withRunView(invocation, (view) =>
      importObject(context, parseInstance(address), id, { ...options, onEvent: view.emit }),
    );
    const outcome = `\nImport successful!\n\n${address} is now in the state, and Tufa manages it.`;
    terminal.announce("log", terminal.style.green(outcome));
  },
});

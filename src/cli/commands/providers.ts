import { fail } from "../../diagnostics/diagnostic.ts";
import { renderRequirements } from "../../render/requirements.ts";
import { loadTestNeeds } from "../../workspace/install/modules.ts";
import { providersInState } from "../../workspace/provider-schemas.ts";
import { loadConfigAndState } from "../../workspace/state/inspect.ts";
import { defineCommand } from "../command.ts";
import { inFolder } from "../folder-argument.ts";
import { testDirectoryFlag, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Show which providers each module and test file, and the state, needs.",
  arguments: ["[DIR]"],
  flags: { ...testDirectoryFlag, ...variableFlags },
  async run({ args, flags, variables, context: outer, terminal }) {
    const context = inFolder(outer, args[0]);
    const { root, stored } = await loadConfigAndState(context, { variables });
    if (root.module.files.length === 0) fail("No configuration files", `${context.dir} holds no module.`);
    const tests = await loadTestNeeds(context, root, { testDirectory: flags["test-directory"] });
    terminal.write(renderRequirements(root, tests, providersInState(stored.state)));
  },
});

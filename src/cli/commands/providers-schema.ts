import { fail } from "../../diagnostics/diagnostic.ts";
import { providerSchemasJson } from "../../render/json/provider-schemas.ts";
import { describeProviders, providersInState } from "../../workspace/provider-schemas.ts";
import { loadConfigAndState } from "../../workspace/state/inspect.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Write the schemas of the providers in use, as JSON.",
  flags: { json: flag.boolean("Required: there is no other format."), ...variableFlags },
  async run({ flags, variables, context, terminal }) {
    if (!flags.json) fail("Missing -json flag", "Schemas are written only as JSON: tufa providers schema -json.");
    const { root, stored } = await loadConfigAndState(context, { variables });
    const providers = await describeProviders(context, root, providersInState(stored.state));
    terminal.print(providerSchemasJson(providers, root.module.dialect));
  },
});

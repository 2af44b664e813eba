import { providerRequirements } from "../../config/requirements.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { providerSchemasJson } from "../../render/json/provider-schemas.ts";
import { loadConfig } from "../../workspace/config.ts";
import { loadProviderSchemas, providersInState } from "../../workspace/provider-schemas.ts";
import { withState } from "../../workspace/stored-state.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { variableFlags, variableInputs } from "../shared-flags.ts";

export default defineCommand({
  summary: "Write the schemas of the providers in use, as JSON.",
  flags: { json: flag.boolean("Required: there is no other format."), ...variableFlags },
  async run({ flags, given, context, terminal }) {
    if (!flags.json) fail("Missing -json flag", "Schemas are written only as JSON: tufa providers schema -json.");
    const { root } = await loadConfig(context, { variables: variableInputs(given) });
    const options = { requiredProviders: [...providerRequirements(root).keys()] };
    const inState = await withState(context, root, options, (session) => providersInState(session.state));
    terminal.print(providerSchemasJson(await loadProviderSchemas(context, root, inState)));
  },
});

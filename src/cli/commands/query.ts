import { query } from "../../query/query.ts";
import { renderResults, streamResults } from "../../query/report.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { inputFlag, jsonFlags, variableFlags } from "../shared-flags.ts";

export default defineCommand({
  summary: "Find existing objects with the list blocks of .tfquery.hcl files.",
  description: "It changes nothing, and stores no state.",
  flags: {
    "generate-config-out": flag.string(
      "FILE",
      "Write a resource and an import block for each object to this new file.",
    ),
    ...jsonFlags,
    ...inputFlag,
    ...variableFlags,
  },
  async run({ flags, variables, context, terminal }) {
    const stream = terminal.startStream();
    const generateConfigOut = flags["generate-config-out"] || undefined;
    const results = await query(context, { variables, generateConfigOut });
    if (stream) streamResults(stream, results);
    if (terminal.showsText) terminal.write(renderResults(results));
  },
});

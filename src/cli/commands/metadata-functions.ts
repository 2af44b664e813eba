import { fail } from "../../diagnostics/diagnostic.ts";
import { signaturesJson } from "../../expressions/functions/signatures.ts";
import { stringifyJson } from "../../values/json-text.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

export default defineCommand({
  summary: "Show the signature and description of every built-in function.",
  flags: { json: flag.boolean("Write JSON. This is required.") },
  async run({ flags, terminal }) {
    if (!flags.json) fail("Missing -json flag", "This command writes only JSON. Run `tufa metadata functions -json`.");
    terminal.print(stringifyJson(signaturesJson()));
  },
});

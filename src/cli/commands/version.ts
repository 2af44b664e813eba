import { COMPATIBLE_VERSION, TUFA_VERSION } from "../../addresses/release.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";

export default defineCommand({
  summary: "Show the versions of Tufa and of the locked providers.",
  flags: { json: flag.boolean("Write JSON.") },
  async run({ terminal }) {
    // Terragrunt takes the second word for the version, and Atlantis looks for "OpenTofu v".
    terminal.print(`OpenTofu v${COMPATIBLE_VERSION} compatible; this is Tufa v${TUFA_VERSION}`);
  },
});

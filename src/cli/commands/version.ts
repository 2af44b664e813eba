import { COMPATIBLE_VERSION, TUFA_VERSION } from "../../addresses/release.ts";
import { unlessFailing } from "../../diagnostics/causes.ts";
import { currentPlatform } from "../../install/providers/layout.ts";
import { readLocks } from "../../install/providers/lock-file.ts";
import { sortedMap } from "../../values/order.ts";
import { defineCommand } from "../command.ts";
import { jsonFlag } from "../shared-flags.ts";

function lockedVersions(dir: string): [source: string, version: string][] {
  // Wrappers ask for the version before anything else, and a damaged lock file is for `init` to report.
  const locks = unlessFailing(() => readLocks(dir)) ?? [];
  return [...sortedMap([...locks])].map(([source, { version }]) => [source, version]);
}

export default defineCommand({
  summary: "Show the versions of Tufa and of the locked providers.",
  flags: jsonFlag,
  async run({ flags, context, terminal }) {
    const platform = currentPlatform();
    const providers = lockedVersions(context.dir);
    if (flags.json) {
      const document = {
        terraform_version: COMPATIBLE_VERSION,
        platform,
        provider_selections: Object.fromEntries(providers),
      };
      return terminal.print(JSON.stringify(document, null, 2));
    }
    // Terragrunt takes the second word for the version, and Atlantis looks for "OpenTofu v".
    terminal.print(`OpenTofu v${COMPATIBLE_VERSION} compatible; this is Tufa v${TUFA_VERSION}\non ${platform}`);
    for (const [source, version] of providers) terminal.print(`+ provider ${source} v${version}`);
  },
});

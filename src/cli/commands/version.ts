import { COMPATIBLE_VERSION, TUFA_VERSION } from "../../addresses/release.ts";
import { unlessFailing } from "../../diagnostics/causes.ts";
import { currentPlatform } from "../../install/providers/layout.ts";
import { lockedVersions, type ProviderLock } from "../../install/providers/lock.ts";
import { readLocks } from "../../install/providers/lock-file.ts";
import { sortedMap } from "../../values/order.ts";
import { chooseDialect } from "../../workspace/dialect.ts";
import { defineCommand } from "../command.ts";
import { jsonFlag } from "../shared-flags.ts";

function lockedProviders(dir: string): [source: string, lock: ProviderLock][] {
  // Wrappers ask for the version before anything else, and a damaged lock file is for `init` to report.
  const locks = unlessFailing(() => readLocks(dir)) ?? [];
  return [...sortedMap([...locks])];
}

export default defineCommand({
  summary: "Show the versions of Tufa and of the locked providers, and the folder's dialect.",
  flags: jsonFlag,
  async run({ flags, context, terminal }) {
    const platform = currentPlatform();
    const providers = lockedProviders(context.dir);
    const { dialect, by } = chooseDialect(context);
    if (flags.json) {
      const document = {
        terraform_version: dialect.release,
        platform,
        provider_selections: Object.fromEntries(providers.map(([source, { version }]) => [source, version])),
      };
      return terminal.print(JSON.stringify(document, null, 2));
    }
    // Terragrunt takes the second word for the version, and Atlantis looks for "OpenTofu v".
    terminal.print(`OpenTofu v${COMPATIBLE_VERSION} compatible; this is Tufa v${TUFA_VERSION}\non ${platform}`);
    terminal.print(`dialect: ${dialect.name}, by ${by}`);
    for (const [source, lock] of providers) {
      for (const version of lockedVersions(lock)) terminal.print(`+ provider ${source} v${version}`);
    }
  },
});

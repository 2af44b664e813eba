import type { InstanceAddress } from "../../addresses/resource.ts";
import { targetOfInstance } from "../../addresses/target.ts";
import { type Diagnostic, error, TufaError } from "../../diagnostics/diagnostic.ts";
import type { ProviderDeferralReason } from "../../providers/provider.ts";
import type { Deferral } from "./deferrals.ts";

const WAITS_FOR: Readonly<Record<ProviderDeferralReason, string>> = {
  unknown: "its provider, which gave no reason",
  resource_config_unknown: "its unknown arguments",
  provider_config_unknown: "the unknown arguments of its provider",
  absent_prereq: "something that its provider cannot find yet",
};

/** A provider has put off its answer. That is an error, unless the plan may defer the object. */
export class ProviderDeferral extends TufaError {
  constructor(
    private readonly reason: ProviderDeferralReason,
    locate: (diagnostics: Diagnostic[]) => Diagnostic[],
  ) {
    const detail = `This waits for ${WAITS_FOR[reason]}. With -allow-deferral, a plan leaves it for a later round.`;
    super(locate([error("Provider deferred its answer", detail)]));
  }

  deferralOf(address: InstanceAddress, providerDependencies: readonly string[]): Deferral {
    const { reason } = this;
    const origin =
      reason === "provider_config_unknown" && providerDependencies.length > 0
        ? `, which come from ${providerDependencies.join(", ")}`
        : "";
    return { address: targetOfInstance(address), reason, waitsFor: WAITS_FOR[reason] + origin };
  }
}

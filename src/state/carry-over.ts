import { DEFAULT_REGISTRY, TERRAFORM_REGISTRY } from "../addresses/provider.ts";
import type { State } from "./state.ts";

/**
 * Terraform resolves `hashicorp/aws` to its own registry, and says so in state. Such objects move to the default
 * registry, unless the configuration asks for Terraform's by name.
 */
export function carryOverProviders(state: State, requiredSources: Iterable<string>): void {
  const required = new Set(requiredSources);
  for (const object of state.objects()) {
    const { source } = object.provider;
    if (!source.startsWith(`${TERRAFORM_REGISTRY}/`) || required.has(source)) continue;
    const moved = source.replace(TERRAFORM_REGISTRY, DEFAULT_REGISTRY);
    state.put({ ...object, provider: { ...object.provider, source: moved } });
  }
}

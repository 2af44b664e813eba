import { DEFAULT_REGISTRY } from "../addresses/provider.ts";
import type { State } from "./state.ts";

const TERRAFORM_REGISTRY = "registry.terraform.io/";

/**
 * Terraform resolves `hashicorp/aws` to its own registry, and says so in state. Such objects move to the default
 * registry, unless the configuration asks for Terraform's by name.
 */
export function carryOverProviders(state: State, requiredSources: Iterable<string>): void {
  const required = new Set(requiredSources);
  for (const object of state.objects()) {
    const { source } = object.provider;
    if (!source.startsWith(TERRAFORM_REGISTRY) || required.has(source)) continue;
    const moved = `${DEFAULT_REGISTRY}/${source.slice(TERRAFORM_REGISTRY.length)}`;
    state.put({ ...object, provider: { ...object.provider, source: moved } });
  }
}

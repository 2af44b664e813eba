// A provider may offer more functions once it is configured than its schema lists.
import { unlessFailing } from "../../../diagnostics/causes.ts";
import { bindProvider } from "./providers.ts";
import type { ModuleGraph, ProviderVertex } from "./vertex.ts";

const PROVIDER_FUNCTION = /^provider::([^:]+)::(?:([^:]+)::)?([^:]+)$/;

/** `provider::PROVIDER::NAME` or `provider::PROVIDER::ALIAS::NAME`, as one module means it. */
export interface ProviderFunctionName {
  readonly source: string;
  readonly name: string;
  /** The provider block that serves the module under that name and alias, if one is written. */
  configuration(): ProviderVertex | undefined;
}

export function providerFunction(module: ModuleGraph, fullName: string): ProviderFunctionName | undefined {
  const [, localName = "", alias, name = ""] = PROVIDER_FUNCTION.exec(fullName) ?? [];
  const required = module.node.module.requiredProviders.get(localName);
  if (!required) return undefined;
  const { source, range } = required;
  const configuration = (): ProviderVertex | undefined => {
    const vertex = unlessFailing(() => bindProvider(module, source, { name: localName, alias, range }).vertex);
    return vertex?.declaration && vertex;
  };
  return { source, name, configuration };
}

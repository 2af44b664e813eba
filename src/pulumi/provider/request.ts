import { PULUMI_PREFIX } from "../../addresses/provider-source.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";

/** The package of dynamic resources, whose plugin is part of the SDK. */
export const DYNAMIC_PLUGIN = "pulumi-nodejs";
/** The package of the resources that the engine itself serves. */
export const BUILTIN_PLUGIN = "pulumi";

export function pluginSource(name: string): string {
  if (/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name)) return PULUMI_PREFIX + name;
  const detail = `${JSON.stringify(name)} cannot name a plugin: use small letters and digits, with single dashes between them.`;
  return fail("Invalid plugin name", detail);
}

export function pluginName({ source }: ProviderRequest): string {
  return source.slice(PULUMI_PREFIX.length);
}

/** The package whose resources the plugin serves. */
export function packageName(request: ProviderRequest): string {
  return request.parameterization?.name ?? pluginName(request);
}

export function describePlugin(request: ProviderRequest): string {
  return pluginName(request) + (request.version ? ` v${request.version}` : "");
}

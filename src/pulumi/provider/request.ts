import { PULUMI_PREFIX } from "../../addresses/provider-source.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderRequest } from "../../providers/provider.ts";

/** The package of dynamic resources, whose plugin is part of the SDK. */
export const DYNAMIC_PLUGIN = "pulumi-nodejs";
/** The package of the resources that the engine itself serves. */
export const BUILTIN_PLUGIN = "pulumi";

/** Begins a name that a provider's address cannot hold as it is. */
const IN_HEX = "in-hex-";

export function pluginSource(name: string): string {
  if (!/^[a-z0-9][\w.-]*$/i.test(name)) {
    const detail = `${JSON.stringify(name)} cannot name a plugin: use letters, digits, dashes, dots and underscores.`;
    fail("Invalid plugin name", detail);
  }
  const isPlain = /^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name) && !name.startsWith(IN_HEX);
  return PULUMI_PREFIX + (isPlain ? name : IN_HEX + Buffer.from(name).toString("hex"));
}

export function pluginName({ source }: ProviderRequest): string {
  const name = source.slice(PULUMI_PREFIX.length);
  return name.startsWith(IN_HEX) ? Buffer.from(name.slice(IN_HEX.length), "hex").toString() : name;
}

export function needsInstalling(request: ProviderRequest): boolean {
  return ![BUILTIN_PLUGIN, DYNAMIC_PLUGIN].includes(pluginName(request));
}

/** The package whose resources the plugin serves. */
export function packageName(request: ProviderRequest): string {
  return request.parameterization?.name ?? pluginName(request);
}

export function describePlugin(request: ProviderRequest): string {
  return pluginName(request) + (request.version ? ` v${request.version}` : "");
}

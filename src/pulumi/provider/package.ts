import type { ProviderPackage, ProviderRequest } from "../../providers/provider.ts";
import { PROVIDER_SCHEMA } from "./attributes.ts";
import { BuiltinPlugin } from "./builtin.ts";
import { Plugin } from "./plugin.ts";
import { type Launch, PluginProcess } from "./process.ts";
import { PulumiProvider } from "./provider.ts";
import type { Vault } from "./record.ts";
import { BUILTIN_PLUGIN, describePlugin, pluginName } from "./request.ts";
import type { Transcript } from "./transcript.ts";

export interface FoundPlugin extends Launch {
  /** `PLATFORM:SHA256` of its archive, if Tufa downloaded it. */
  readonly checksum?: string;
}

/** `find` is not called for the schema, so a state can be shown without its plugins. */
export function pulumiPackage(
  request: ProviderRequest,
  find: () => Promise<FoundPlugin>,
  { transcript, vault }: { readonly transcript: Transcript; readonly vault: Vault },
): ProviderPackage {
  const isBuiltin = pluginName(request) === BUILTIN_PLUGIN;
  return {
    schema: async () => PROVIDER_SCHEMA,
    async start() {
      if (isBuiltin) return new PulumiProvider(new Plugin(new BuiltinPlugin(), { request }, vault, transcript));
      const found = await find();
      const process = new PluginProcess(describePlugin(request), found, transcript);
      return new PulumiProvider(new Plugin(process, { request, archive: found.checksum }, vault, transcript));
    },
    checksum: async () => (isBuiltin ? undefined : (await find()).checksum),
    close: async () => undefined,
  };
}

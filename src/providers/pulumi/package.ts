import type { ProviderPackage, ProviderRequest } from "../provider.ts";
import { PROVIDER_SCHEMA } from "./attributes.ts";
import { Plugin } from "./plugin.ts";
import { type Launch, PluginProcess } from "./process.ts";
import { PulumiProvider } from "./provider.ts";
import { describePlugin } from "./request.ts";
import type { Transcript } from "./transcript.ts";

export interface FoundPlugin extends Launch {
  /** The SHA-256 of its archive, if Tufa downloaded it. */
  readonly checksum?: string;
}

/** `find` is not called for the schema, so a state can be shown without its plugins. */
export function pulumiPackage(
  request: ProviderRequest,
  find: () => Promise<FoundPlugin>,
  transcript: Transcript,
): ProviderPackage {
  return {
    schema: async () => PROVIDER_SCHEMA,
    async start() {
      const plugin = new Plugin(new PluginProcess(describePlugin(request), transcript), request);
      try {
        await plugin.process.start(await find());
        if (request.parameterization) await plugin.parameterize(request.parameterization);
        return new PulumiProvider(plugin);
      } catch (cause) {
        await plugin.process.close();
        throw cause;
      }
    },
    checksum: async () => (await find()).checksum,
    close: async () => undefined,
  };
}

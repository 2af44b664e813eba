// The provider configurations of programs, and their addresses in state.
import { formatProvider, type ProviderAddress } from "../../../addresses/provider.ts";
import type { Host, Locate, ProviderGoal } from "../../../engine/source.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import { objectValue, type Value } from "../../../values/value.ts";
import { defaultAlias } from "../../borrowed-providers.ts";
import type { Dependencies } from "../../nesting.ts";
import { decodeArguments } from "./arguments.ts";

export interface ProviderSetting {
  readonly address: ProviderAddress;
  readonly request: ProviderRequest;
  readonly dependencies: Dependencies;
  given(): Value | Promise<Value>;
  readonly locate?: Locate;
}

export function providerGoal(host: Host, { given, ...setting }: ProviderSetting): ProviderGoal {
  const config = async (): Promise<Value> => {
    const { config: schema } = await host.schema(setting.request);
    return decodeArguments(await given(), schema, formatProvider(setting.address), () => setting.locate?.([]));
  };
  return { ...setting, config, isRecorded: true };
}

/** The default provider of a request that nobody configures. All who make the request share it. */
export function unconfigured(host: Host, request: ProviderRequest): ProviderGoal {
  const address = { module: [], source: request.source, alias: defaultAlias(request) };
  return providerGoal(host, { address, request, dependencies: [], given: () => objectValue([]) });
}

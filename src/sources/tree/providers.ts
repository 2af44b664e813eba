// A module that runs another version of a provider than its caller does still inherits the caller's configuration.

import { formatProvider, type ProviderAddress } from "../../addresses/provider.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { givenArguments } from "../../engine/provider-records.ts";
import type { Host, ProviderGoal } from "../../engine/source.ts";
import type { ProviderRequest } from "../../providers/provider.ts";
import { defaultProviderName, requestIdentity, requestKey } from "../../providers/request-name.ts";
import type { FunctionSchema } from "../../providers/schema.ts";
import { coerce, emptyValue } from "../../providers/schema-values.ts";
import { sha256 } from "../../support/sha256.ts";
import { ConversionError } from "../../values/errors.ts";
import { objectValue, type Value } from "../../values/value.ts";
import { type Dependencies, joinDependencies } from "./module.ts";
import type { SourceOptions } from "./options.ts";

/** Joins the alias of a configuration to the name of another request that borrows it. */
const BORROWED_BY = "--";

export function digest(text: string): string {
  return sha256(text).slice(0, 8);
}

/**
 * The default provider's name as an alias that other tools can read; none for `default`. Where the name could be that
 * of another request too, a digest tells them apart.
 */
export function defaultAlias(request: ProviderRequest): string | undefined {
  const name = defaultProviderName(request);
  const { version = "", downloadUrl, parameterization } = request;
  if (!downloadUrl && !parameterization && /^[\d.]*$/.test(version)) return name === "default" ? undefined : name;
  const whole = requestIdentity({ ...request, file: undefined, checksums: undefined });
  return `${name.replaceAll(/\W/g, "_")}_${digest(whole)}`;
}

/** A configuration, given to another request for its provider. */
export function borrowed(host: Host, request: ProviderRequest, lender: ProviderGoal): ProviderGoal {
  if (requestIdentity(request) === requestIdentity(lender.request)) return lender;
  const alias = [lender.address.alias, defaultAlias(request)].map((name) => name ?? "default").join(BORROWED_BY);
  const config = async (): Promise<Value> => {
    try {
      return coerce(objectValue(givenArguments(await lender.config())), (await host.schema(request)).config);
    } catch (cause) {
      if (!(cause instanceof ConversionError)) throw cause;
      const detail = `A module that runs ${requestKey(request)} inherits ${formatProvider(lender.address)}, which does not suit that version: ${cause.describe()}.`;
      return fail("Invalid inherited provider configuration", detail, lender.locate?.([]));
    }
  };
  return { ...lender, address: { ...lender.address, alias }, request, config, isRecorded: true };
}

/** A provider that the state has recorded. If it borrows from one that `find` still has, it gets that configuration. */
export async function departedProvider(
  host: Host,
  address: ProviderAddress,
  find: (lender: ProviderAddress) => Promise<ProviderGoal | undefined>,
): Promise<ProviderGoal | undefined> {
  const recorded = host.recordedProvider(address);
  const end = address.alias?.lastIndexOf(BORROWED_BY) ?? -1;
  if (!recorded || end <= 0) return recorded;
  const alias = address.alias?.slice(0, end);
  const lender = await find({ ...address, alias: alias === "default" ? undefined : alias });
  return lender ? { ...borrowed(host, recorded.request, lender), address } : recorded;
}

/** The default provider of a request that nobody configures. */
export function unconfigured(host: Host, request: ProviderRequest): ProviderGoal {
  const address = { module: [], source: request.source, alias: defaultAlias(request) };
  const config = async (): Promise<Value> => {
    const schema = (await host.schema(request)).config;
    for (const [name, { required }] of schema.attributes) {
      if (required) fail("Missing required argument", `${formatProvider(address)} needs the argument "${name}".`);
    }
    return emptyValue(schema);
  };
  return { address, request, dependencies: [], config, isRecorded: true };
}

/** Validation configures no provider, and what one offers cannot be known while its configuration is not. */
export async function configuredFunctions(
  host: Host,
  { isMocked }: SourceOptions,
  goal: ProviderGoal,
): Promise<ReadonlyMap<string, FunctionSchema> | undefined> {
  if (host.purpose === "validate" || (await goal.config()).hasUnknown) return undefined;
  return isMocked?.(goal.address) ? new Map() : host.configuredFunctions(goal);
}

export function withDependencies(goal: ProviderGoal, more: Dependencies): ProviderGoal {
  return more.length === 0 ? goal : { ...goal, dependencies: joinDependencies([goal.dependencies, more]) };
}

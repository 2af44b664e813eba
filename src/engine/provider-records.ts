// What the state keeps of a provider, so that its objects can be destroyed after the source has dropped it.
import { isDeepStrictEqual } from "node:util";
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { fail, warning } from "../diagnostics/diagnostic.ts";
import { requestIdentity } from "../providers/request-name.ts";
import type { BlockSchema } from "../providers/schema.ts";
import { coerce, markSensitive } from "../providers/schema-values.ts";
import type { ProviderRecord, ProviderRecords, State } from "../state/state.ts";
import { impliedFromJsonText, toJson } from "../values/json.ts";
import { children, isSequence, objectValue, type Value } from "../values/value.ts";
import type { Host, ProviderGoal } from "./source.ts";

/** Many providers do not mark their credentials as sensitive. */
const SECRET_NAME =
  /(^|[_-])(secret|password|passphrase|token|credential|authorization|header|key|apikey|connection_string)s?([_-]|$)/i;
/** Such as `shared_credentials_files`, without which the provider might act on another account. */
const NAMES_A_PLACE = /_(file|path|url|name)s?$/;

/** The arguments that are set. */
export function givenArguments(config: Value): [string, Value][] {
  const isSet = (value: Value): boolean => value.kind !== "null" && !(isSequence(value) && value.items.length === 0);
  return [...children(config)].flatMap(([name, value]) => (isSet(value) ? [[String(name), value]] : []));
}

function holdsSecret(name: string | number, value: Value): boolean {
  if (value.kind === "null") return false;
  const soundsSecret = SECRET_NAME.test(String(name)) && !NAMES_A_PLACE.test(String(name));
  if (value.marks !== 0 || (soundsSecret && value.kind !== "bool")) return true;
  if (value.kind === "string") return /^[a-z][\w+.-]*:\/\/[^/]*@/i.test(value.value);
  return [...children(value)].some(([step, child]) => holdsSecret(step, child));
}

/** The records once a provider has been configured; undefined if they stay as they are. */
export function withRecord(
  records: ProviderRecords,
  goal: ProviderGoal,
  config: Value,
  schema: BlockSchema,
): ProviderRecords | undefined {
  if (config.hasUnknown) return undefined;
  const { address, request } = goal;
  const given = givenArguments(markSensitive(config, schema));
  const withheld = given.filter(([name, value]) => holdsSecret(name, value)).map(([name]) => name);
  const record = { request, config: toJson(objectValue(given.filter(([name]) => !withheld.includes(name)))), withheld };
  const isImplied =
    given.length === 0 &&
    address.alias === undefined &&
    requestIdentity(request) === requestIdentity({ source: address.source });

  const name = formatProvider(address);
  if (isImplied ? !records.has(name) : isSame(record, records.get(name))) return undefined;
  const next = new Map(records).set(name, record);
  if (isImplied) next.delete(name);
  return next;
}

function isSame(record: ProviderRecord, other: ProviderRecord | undefined): boolean {
  const comparable = ({ request, config, withheld }: ProviderRecord): unknown => [
    requestIdentity(request),
    config,
    withheld,
  ];
  return other !== undefined && isDeepStrictEqual(comparable(record), comparable(other));
}

/** Those that some object still needs. */
export function recordsInUse(state: State): ProviderRecords {
  if (state.providers.size === 0) return state.providers;
  const used = new Set(state.objects().map(({ provider }) => formatProvider(provider)));
  return new Map([...state.providers].filter(([address]) => used.has(address)));
}

export function recordedGoal(
  host: Host,
  address: ProviderAddress,
  { request, config, withheld }: ProviderRecord,
): ProviderGoal {
  const restore = async (): Promise<Value> => {
    const schema = (await host.schema(request)).config;
    const lack = `${formatProvider(address)} is no longer declared, and the state does not keep its secrets: ${withheld.join(", ")}.`;
    const remedy = "Declare the provider again until its objects are destroyed.";
    if (withheld.some((name) => schema.attributes.get(name)?.required || schema.blocks.get(name)?.minItems)) {
      fail("Provider configuration not present", `${lack} ${remedy}`);
    }
    if (withheld.length > 0) {
      const detail = `${lack} It runs with whatever credentials its environment gives it. If those are for another account, stop here. ${remedy}`;
      host.report(warning("Provider runs without its secrets", detail));
    }
    return coerce(impliedFromJsonText(config), schema);
  };
  return { address, request, dependencies: [], config: restore };
}

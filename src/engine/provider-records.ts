// What the state keeps of a provider, so that its objects can be destroyed after the source has dropped it.

import { isDeepStrictEqual } from "node:util";
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { requestIdentity } from "../providers/request-name.ts";
import { coerce } from "../providers/schema-values.ts";
import type { ProviderRecord, ProviderRecords, State } from "../state/state.ts";
import { impliedFromJsonText, toJson } from "../values/json.ts";
import { unmarkDeep } from "../values/marks.ts";
import { children, EPHEMERAL, isSequence, objectValue, type Value } from "../values/value.ts";
import type { Host, ProviderGoal } from "./source.ts";

/** The arguments that are set. */
export function givenArguments(config: Value): [string, Value][] {
  const isSet = (value: Value): boolean => value.kind !== "null" && !(isSequence(value) && value.items.length === 0);
  return [...children(config)].flatMap(([name, value]) => (isSet(value) ? [[String(name), value]] : []));
}

/** The records once a provider has been configured; undefined if they stay as they are. */
export function withRecord(state: State, goal: ProviderGoal, config: Value): ProviderRecords | undefined {
  if (config.hasUnknown) return undefined;
  const { address, request } = goal;
  const records = state.providers;
  const given = givenArguments(config);
  // No schema and no name tells every secret, so only a state that is encrypted gets any value.
  const isKept = state.isEncrypted && given.length > 0 && (config.deepMarks & EPHEMERAL) === 0;
  const confidential = isKept ? toJson(unmarkDeep(objectValue(given))) : undefined;
  const record = { request, config: "{}", withheld: given.map(([name]) => name), confidential };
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
  const comparable = ({ request, config, withheld, confidential }: ProviderRecord): unknown => [
    requestIdentity(request),
    config,
    withheld,
    confidential,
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
  { request, config, withheld, confidential }: ProviderRecord,
): ProviderGoal {
  const restore = async (): Promise<Value> => {
    if (confidential === undefined && withheld.length > 0) {
      const detail =
        `${formatProvider(address)} is no longer declared, and the state does not keep its arguments: ` +
        `${withheld.join(", ")}. Without them it could act on another account. Declare and configure it again until ` +
        'its objects are destroyed, or forget them with "tufa state rm".';
      fail("Provider configuration not present", detail);
    }
    return coerce(impliedFromJsonText(confidential ?? config), (await host.schema(request)).config);
  };
  return { address, request, dependencies: [], config: restore };
}

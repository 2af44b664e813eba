// The calls that find out what exists.

import type { InstanceAddress } from "../../addresses/resource.ts";
import { TufaError } from "../../diagnostics/diagnostic.ts";
import type { ObjectAnswer, RemoteObject } from "../../providers/provider.ts";
import { markSensitive } from "../../providers/schema-values.ts";
import { restoreMarks } from "../../state/decode.ts";
import type { StateObject } from "../../state/state.ts";
import { toJson } from "../../values/json.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { nullValue, type Value } from "../../values/value.ts";
import type { ObjectClient } from "../object-client.ts";
import type { ImportId } from "../source.ts";
import { completeBlocks } from "./complete-blocks.ts";
import { conformIdentity } from "./given-identity.ts";
import { proposeUnread } from "./propose.ts";

/** Brings a stored object to the current schema, converting it if it was moved from another type. */
export async function load(client: ObjectClient, stored: StateObject, from?: InstanceAddress): Promise<RemoteObject> {
  const { provider, call, schema } = client;
  const changesType = from !== undefined && from.type !== client.address.type;
  if (!changesType && stored.schemaVersion > schema.version) {
    client.fail(
      "Resource instance managed by newer provider version",
      `${client.name} is stored under schema version ${stored.schemaVersion}, and the selected provider knows only ` +
        `version ${schema.version}. Select a newer version of the provider.`,
    );
  }
  const answer = changesType
    ? client.accept(await provider.move({ ...call, fromSource: stored.provider.source, fromType: from.type, stored }))
    : client.accept(await provider.upgrade({ stored, ...call }));
  requireWhole(client, answer.value, "once upgraded");
  const value = restoreMarks(completeBlocks(schema.block, answer.value), stored);
  const kept = changesType ? answer.private : (answer.private ?? stored.private);
  return client.applyMarks({ value, private: kept, identity: answer.identity }, nullValue());
}

/** A stored object at the current schema, and as it is now. The value of `now` is null if it is gone. */
export interface Observation {
  readonly before: RemoteObject;
  readonly now: RemoteObject;
}

/** What a provider has read, as the engine keeps it. */
export function acceptRead(client: ObjectClient, prior: RemoteObject, answer: ObjectAnswer): RemoteObject {
  client.accept(answer);
  if (answer.value.kind !== "null") requireWhole(client, answer.value, "once refreshed");
  const value = completeBlocks(client.schema.block, answer.value);
  return client.applyMarks(
    { value, private: answer.private, identity: answer.identity ?? prior.identity },
    prior.value,
  );
}

function refresh(client: ObjectClient, prior: RemoteObject): Promise<RemoteObject> {
  const read = async (): Promise<RemoteObject> =>
    acceptRead(client, prior, await client.provider.read({ prior, ...client.call }));
  return client.step("refresh", prior.value, read);
}

export async function importObject(client: ObjectClient, id: ImportId): Promise<RemoteObject> {
  const label = typeof id === "string" ? { key: "id", value: id } : { key: "identity", value: toJson(id) };
  const named = typeof id === "string" ? `id "${id}"` : `identity ${label.value}`;
  const found = await client.step("import", nullValue(), () => findObject(client, id, named), label);
  const object = found.value.kind === "null" ? found : await refresh(client, found);
  if (object.value.kind !== "null") return object;
  return client.fail(
    "Cannot import non-existent remote object",
    `The provider found no object with the ${named} for ${client.name}. Check the ${label.key}, and the provider's region or endpoint.`,
  );
}

async function findObject(client: ObjectClient, id: ImportId, named: string): Promise<RemoteObject> {
  const wanted = typeof id === "string" ? { id } : { id: "", identity: await conformIdentity(client, id) };
  const { objects } = client.accept(await client.provider.import({ ...client.call, ...wanted }));
  const [found, ...others] = objects.filter((object) => object.type === client.address.type);
  if (others.length === 0) return found ? client.applyMarks(found, nullValue()) : client.absent;
  return client.fail(
    "Multiple import states not supported",
    `The ${named} names more than one object for ${client.name}.`,
  );
}

export interface Reading extends RemoteObject {
  /** Why a check's data source could not be read. */
  readonly problem?: string;
}

/** For a data source that serves a check, the provider's errors become warnings, and a problem for the check to record. */
export async function readData(client: ObjectClient, config: Value, checkable: string | undefined): Promise<Reading> {
  try {
    if (!client.hasAccepted(config)) await client.validateAndRemember(config);
    return await client.step("read", markSensitive(config, client.schema.block), async () => {
      const answer = client.accept(await client.provider.readData({ ...client.call, config }));
      requireWhole(client, answer.value, "once read");
      return client.applyMarks(answer, config);
    });
  } catch (cause) {
    if (checkable === undefined || !(cause instanceof TufaError)) throw cause;
    for (const diagnostic of cause.diagnostics) {
      client.runtime.report({ ...diagnostic, severity: "warning", checkable });
    }
    return { value: unread(client, config), problem: cause.message };
  }
}

/** What is known of an object from its configuration alone. */
export function unread(client: ObjectClient, config: Value): Value {
  return client.applyMarks({ value: proposeUnread(client.schema.block, unmarkDeep(config)) }, config).value;
}

export function requireWhole(client: ObjectClient, value: Value, when: string): void {
  if (value.kind !== "null" && !value.hasUnknown) return;
  const problem = `is ${value.kind === "null" ? "null" : "partly unknown"} ${when}`;
  client.holdTo("Provider produced invalid object", [{ path: [], problem }]);
}

// The record of what arguments read, as a saved plan holds it. Many places read the same, so each list is written once.

import { parseInstance } from "../../addresses/parse.ts";
import { formatInstance } from "../../addresses/resource.ts";
import { isAttributeRead, type Read, type ReadRecord } from "../../engine/provenance/reads.ts";
import type { Fields } from "../../state/fields.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { pathOf } from "./path-format.ts";

export function readsJson(record: ReadRecord): JsonInput {
  const lists = new Map<readonly Read[], number>([[[], 0]]);
  const positionOf = (reads: readonly Read[]): number => {
    if (reads.length > 0 && !lists.has(reads)) lists.set(reads, lists.size);
    return lists.get(reads) ?? 0;
  };
  const instances = [...record].map(([address, { places, repetition, triggers, provider }]) => ({
    address,
    places: places.map(({ path, reads, replay }) => ({ path, reads: reads && positionOf(reads), replay })),
    repetition: positionOf(repetition),
    triggers: positionOf(triggers),
    provider: positionOf(provider),
  }));
  return { instances, lists: [...lists.keys()].map((reads) => reads.map(readJson)) };
}

function readJson(read: Read): JsonInput {
  return read.kind === "attribute" ? { ...read, address: formatInstance(read.address) } : { ...read };
}

export function parseReads(fields: Fields): ReadRecord {
  const lists = fields.objectLists("lists").map((list) => list.map(parseRead));
  const listIn = (holder: Fields, name: string): Read[] =>
    lists[holder.count(name)] ?? holder.invalid(name, "names no list");
  return new Map(
    fields.objects("instances").map((instance) => [
      instance.string("address"),
      {
        places: instance.objects("places").map((place) => ({
          path: place.converted("path", pathOf),
          reads: place.has("reads") ? listIn(place, "reads") : undefined,
          replay: place.has("replay") ? place.oneOf("replay", ["stored", "planned", "other"]) : undefined,
        })),
        repetition: listIn(instance, "repetition"),
        triggers: listIn(instance, "triggers").filter(isAttributeRead),
        provider: listIn(instance, "provider"),
      },
    ]),
  );
}

function parseRead(fields: Fields): Read {
  const kind = fields.oneOf("kind", ["attribute", "variable", "other"]);
  const isIndirect = fields.flag("isIndirect");
  if (kind !== "attribute") return { kind, name: fields.string("name"), isIndirect };
  return {
    kind,
    address: fields.parsed("address", parseInstance),
    path: fields.converted("path", pathOf),
    isOfEveryInstance: fields.flag("isOfEveryInstance"),
    isOfExistence: fields.flag("isOfExistence"),
    isIndirect,
  };
}

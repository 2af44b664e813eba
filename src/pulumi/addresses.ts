// A URN as an address. Both tell resources apart by name, type and the types of their ancestors, and by nothing else.

import type { ProviderAddress } from "../addresses/provider.ts";
import type { InstanceAddress } from "../addresses/resource.ts";
import { sha256 } from "../support/sha256.ts";
import type { PluginRecord } from "./provider/record.ts";
import { parseUrn, type Urn } from "./urn.ts";

/** Every resource has an address of its own, without a key, since dependencies are recorded without keys. */
export function addressOf({ parents, type, name }: Urn): InstanceAddress {
  return {
    module: parents.map((parent) => ({ name: typeName(parent), key: undefined })),
    mode: "managed",
    type: typeName(type),
    name: identifier(name),
    key: undefined,
  };
}

export function providerAddress({ urn, request }: PluginRecord): ProviderAddress {
  return { module: [], source: request.source, alias: identifier(parseUrn(urn).name) };
}

function typeName(type: string): string {
  return identifier(type.replace(/[:/.]/g, "_"));
}

/** A name that an address cannot hold is made into one, and keeps apart from others by a digest. */
function identifier(name: string): string {
  if (/^[A-Za-z_][\w-]*$/.test(name)) return name;
  return `${name.replace(/[^\w-]+/g, "_").replace(/^(?=[\d-]|$)/, "_")}-${sha256(name).slice(0, 8)}`;
}

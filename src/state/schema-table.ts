import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import type { ResourceAddress } from "../addresses/resource.ts";
import type { ResourceSchema } from "../providers/schema.ts";

interface Described {
  readonly provider: ProviderAddress;
  readonly address: Pick<ResourceAddress, "mode" | "type">;
}

/** The schemas of the objects in a state or a plan. Keyed by provider configuration, since versions may differ. */
export class SchemaTable {
  readonly entries: Map<string, ResourceSchema>;

  constructor(entries: Iterable<readonly [string, ResourceSchema]> = []) {
    this.entries = new Map(entries);
  }

  get(object: Described): ResourceSchema | undefined {
    return this.entries.get(keyOf(object));
  }

  set(object: Described, schema: ResourceSchema): void {
    this.entries.set(keyOf(object), schema);
  }
}

function keyOf({ provider, address }: Described): string {
  return `${formatProvider({ ...provider, key: undefined })} ${address.mode} ${address.type}`;
}

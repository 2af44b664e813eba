import { isDeepStrictEqual } from "node:util";
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { formatModuleNames, type ResourceAddress } from "../addresses/resource.ts";
import type { ResourceSchema } from "../providers/schema.ts";

interface Described {
  readonly provider: ProviderAddress;
  readonly address: Pick<ResourceAddress, "module" | "mode" | "type">;
}

/**
 * The schemas of the objects in a state or a plan. Keyed by provider configuration, since versions may differ, and
 * by module too where one runs a shared configuration in a version of its own.
 */
export class SchemaTable {
  readonly entries: Map<string, ResourceSchema>;
  private readonly known = new Set<string>();

  constructor(entries: Iterable<readonly [string, ResourceSchema]> = []) {
    this.entries = new Map(entries);
  }

  get(object: Described): ResourceSchema | undefined {
    return this.entries.get(moduleKeyOf(object)) ?? this.entries.get(keyOf(object));
  }

  /** Whether a schema has been set for the object's own module. */
  knows(object: Described): boolean {
    return this.known.has(moduleKeyOf(object));
  }

  set(object: Described, schema: ResourceSchema): void {
    if (this.knows(object)) return;
    this.known.add(moduleKeyOf(object));
    const shared = this.entries.get(keyOf(object));
    if (!shared) this.entries.set(keyOf(object), schema);
    else if (!isDeepStrictEqual(shared, schema)) this.entries.set(moduleKeyOf(object), schema);
  }
}

function keyOf({ provider, address }: Described): string {
  return `${formatProvider({ ...provider, key: undefined })} ${address.mode} ${address.type}`;
}

function moduleKeyOf(object: Described): string {
  return `${keyOf(object)} in ${formatModuleNames(object.address.module.map(({ name }) => name)) || "the root module"}`;
}

import type { ResourceMode } from "../../addresses/resource.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { compareStrings } from "../../values/order.ts";
import type { BlockSchema, FunctionSchema, IdentitySchema, ProviderSchema, ResourceSchema } from "../schema.ts";
import { identitySchemasResponse, type Protocol, schemaResponse } from "./messages.ts";
import { decodeActionSchema, decodeFunction, decodeIdentitySchema, decodeSchema } from "./schema-messages.ts";

/** Named messages that stay encoded until somebody asks for one. */
class LazyTable<T> {
  private readonly encoded: ReadonlyMap<string, Uint8Array>;
  private readonly decoded = new Map<string, T>();

  constructor(
    private readonly source: string,
    entries: readonly { key?: string; value?: Uint8Array }[],
    private readonly decode: (encoded: Uint8Array) => T,
  ) {
    this.encoded = new Map(entries.map(({ key = "", value = new Uint8Array() }) => [key, value]));
  }

  get(name: string): T | undefined {
    const known = this.decoded.get(name);
    const encoded = this.encoded.get(name);
    if (known || !encoded) return known;
    try {
      const decoded = this.decode(encoded);
      this.decoded.set(name, decoded);
      return decoded;
    } catch (cause) {
      return fail(
        "Provider has an invalid schema",
        `The provider ${this.source} describes "${name}" in a way that cannot be read: ${messageOf(cause)}.`,
      );
    }
  }

  names(): string[] {
    return [...this.encoded.keys()].sort(compareStrings);
  }
}

/** A provider's answer to GetProviderSchema, indexed but not decoded. */
export class Catalog implements ProviderSchema {
  readonly config: BlockSchema;
  readonly meta: BlockSchema | undefined;
  readonly plansDeletions: boolean;
  readonly movesState: boolean;
  /** Whether a process of this provider works without having been asked for its schema. */
  readonly isOptional: boolean;
  private readonly resources: Readonly<Record<ResourceMode, LazyTable<ResourceSchema>>>;
  private readonly functions: LazyTable<FunctionSchema>;
  private readonly actions: LazyTable<BlockSchema>;
  private readonly lists: LazyTable<ResourceSchema>;

  constructor(source: string, protocol: Protocol, encoded: Uint8Array) {
    const response = schemaResponse.decode(encoded);
    if (!response.provider) throw new RangeError("it lacks the schema of the provider's own configuration");
    const decode = (schema: Uint8Array): ResourceSchema => decodeSchema(schema, protocol);
    this.config = decode(response.provider).block;
    this.meta = response.meta?.length ? decode(response.meta).block : undefined;
    this.plansDeletions = response.capabilities?.planDestroy ?? false;
    this.movesState = response.capabilities?.moveState ?? false;
    this.isOptional = response.capabilities?.schemaOptional ?? false;
    this.resources = {
      managed: new LazyTable(source, response.managed ?? [], decode),
      data: new LazyTable(source, response.data ?? [], decode),
      ephemeral: new LazyTable(source, response.ephemeral ?? [], decode),
    };
    this.functions = new LazyTable(source, response.functions ?? [], decodeFunction);
    this.actions = new LazyTable(source, response.actions ?? [], (schema) => decodeActionSchema(schema, protocol));
    this.lists = new LazyTable(source, response.lists ?? [], decode);
  }

  resource(mode: ResourceMode, type: string): ResourceSchema | undefined {
    return this.resources[mode].get(type);
  }

  resourceTypes(mode: ResourceMode): readonly string[] {
    return this.resources[mode].names();
  }

  function(name: string): FunctionSchema | undefined {
    return this.functions.get(name);
  }

  functionNames(): readonly string[] {
    return this.functions.names();
  }

  action(type: string): BlockSchema | undefined {
    return this.actions.get(type);
  }

  actionTypes(): readonly string[] {
    return this.actions.names();
  }

  list(type: string): ResourceSchema | undefined {
    return this.lists.get(type);
  }

  listTypes(): readonly string[] {
    return this.lists.names();
  }
}

export type IdentityCatalog = LazyTable<IdentitySchema>;

export function identityCatalog(source: string, encoded: Uint8Array): IdentityCatalog {
  return new LazyTable(source, identitySchemasResponse.decode(encoded).schemas ?? [], decodeIdentitySchema);
}

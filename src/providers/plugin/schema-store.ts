import { hasErrors, TufaError } from "../../diagnostics/diagnostic.ts";
import { Catalog, type IdentityCatalog, identityCatalog } from "./catalog.ts";
import type { PluginConnection } from "./connection.ts";
import type { CacheEntry } from "./disk-cache.ts";
import { schemaResponse } from "./messages.ts";
import { decodeDiagnostics } from "./wire-values.ts";

/** Gives the package's cache entry of that kind, or nothing where it must not be cached. */
export type OpenCache = (kind: string) => Promise<CacheEntry | undefined>;

/** The schemas of one package, each fetched at most once, from the disk cache or else from a process. */
export class SchemaStore {
  private loadedCatalog: Promise<Catalog> | undefined;
  private loadedIdentities: Promise<IdentityCatalog> | undefined;
  private asked: PluginConnection | undefined;

  constructor(
    private readonly source: string,
    private readonly openCache: OpenCache,
  ) {}

  catalog(connect: () => Promise<PluginConnection>): Promise<Catalog> {
    this.loadedCatalog ??= this.loadCatalog(connect);
    return this.loadedCatalog;
  }

  identities(connection: PluginConnection): Promise<IdentityCatalog> {
    this.loadedIdentities ??= this.loadIdentities(connection);
    return this.loadedIdentities;
  }

  /** Older providers set themselves up while they answer this call, so each of their processes must get it. */
  async prepare(connection: PluginConnection, catalog: Catalog): Promise<void> {
    if (!catalog.isOptional && connection !== this.asked) await connection.fetch(connection.service.schema.path);
  }

  private async loadCatalog(connect: () => Promise<PluginConnection>): Promise<Catalog> {
    const cache = await this.openCache("schemas");
    const cached = await cache?.read();
    if (cached) return new Catalog(this.source, cached[0] === 5 ? 5 : 6, cached.subarray(1));

    const connection = await connect();
    this.asked = connection;
    const encoded = await connection.fetch(connection.service.schema.path);
    const diagnostics = decodeDiagnostics(connection.interpret(() => schemaResponse.decode(encoded)).diagnostics);
    if (hasErrors(diagnostics)) {
      const prefix = `The provider ${this.source} could not describe itself. `;
      throw new TufaError(diagnostics.map((diagnostic) => ({ ...diagnostic, detail: prefix + diagnostic.detail })));
    }
    const catalog = connection.interpret(() => new Catalog(this.source, connection.protocol, encoded));
    if (isWorthCaching(catalog)) await cache?.write(Buffer.concat([Uint8Array.of(connection.protocol), encoded]));
    return catalog;
  }

  private async loadIdentities(connection: PluginConnection): Promise<IdentityCatalog> {
    const cache = await this.openCache("identities");
    const cached = await cache?.read();
    if (cached) return identityCatalog(this.source, cached);
    const encoded = await connection.fetch(connection.service.identitySchemas.path, { optional: true });
    const identities = connection.interpret(() => identityCatalog(this.source, encoded));
    if (identities.names().length > 0) await cache?.write(encoded);
    return identities;
  }
}

/**
 * A provider that has to be asked anyway is better believed afresh. So is one that requires an argument: it may find a
 * default next time, in a file of credentials.
 */
function isWorthCaching({ isOptional, config }: Catalog): boolean {
  return isOptional && ![...config.attributes.values()].some(({ required }) => required);
}

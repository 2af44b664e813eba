import type { Provider, ProviderPackage } from "../provider.ts";
import type { ProviderSchema } from "../schema.ts";
import { packageChecksum } from "./checksum.ts";
import type { PluginConnection } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";
import { type LaunchOptions, launch, type SecretsListener } from "./launch.ts";
import { schemaCacheEntry } from "./schema-cache.ts";
import type { OpenCache, SchemaStore } from "./schema-store.ts";

export interface PluginOptions extends LaunchOptions {
  /** False for a package that Tufa does not manage, such as a development override: no checksum, and no cache. */
  readonly cacheable: boolean;
  /** Abandons a process that has yet to finish starting. */
  readonly signal?: AbortSignal;
}

/** An unpacked provider package, run as child processes. */
export function pluginPackage(options: PluginOptions): ProviderPackage {
  const { source, directory, env, cacheable } = options;
  let pending: Promise<string> | undefined;
  const checksum = async (): Promise<string | undefined> => {
    if (cacheable) pending ??= packageChecksum(directory, env);
    return pending;
  };
  return new RemotePackage({
    source,
    signal: options.signal,
    secrets: options.secrets,
    checksum,
    async openCache(kind) {
      const key = env.TUFA_NO_SCHEMA_CACHE ? undefined : await checksum();
      return key === undefined ? undefined : schemaCacheEntry(env, kind, key);
    },
    async connect(signal) {
      // The transport loads while the process starts.
      const [launched, { PluginConnection }] = await Promise.all([launch(options, signal), import("./connection.ts")]);
      return PluginConnection.open(source, launched.endpoint, launched);
    },
  });
}

/** A provider server that somebody else started, and that Tufa leaves running. */
export function reattachedPackage({ source, endpoint }: { source: string; endpoint: Endpoint }): ProviderPackage {
  return new RemotePackage({
    source,
    checksum: async () => undefined,
    openCache: async () => undefined,
    connect: async () => (await import("./connection.ts")).PluginConnection.open(source, endpoint),
  });
}

interface Origin {
  readonly source: string;
  readonly signal?: AbortSignal;
  readonly secrets?: SecretsListener;
  readonly openCache: OpenCache;
  checksum(): Promise<string | undefined>;
  connect(signal: AbortSignal): Promise<PluginConnection>;
}

class RemotePackage implements ProviderPackage {
  private readonly closed = new AbortController();
  private store: Promise<SchemaStore> | undefined;
  /** Answers for the schema if no cache does, and becomes the first provider. */
  private first: Promise<PluginConnection> | undefined;
  private firstIsTaken = false;

  constructor(private readonly origin: Origin) {}

  async schema(): Promise<ProviderSchema> {
    return (await this.openStore()).catalog(() => this.firstConnection());
  }

  async start(): Promise<Provider> {
    const connecting = this.firstIsTaken ? this.connect() : this.firstConnection();
    this.firstIsTaken = true;
    const loading = this.openStore().then((store) => store.catalog(() => this.firstConnection()));
    try {
      const [connection, catalog, store, { PluginProvider }] = await Promise.all([
        connecting,
        loading,
        this.openStore(),
        import("./provider.ts"),
      ]);
      await store.prepare(connection, catalog);
      const [log, secrets] = [connection.launched?.output.log, this.origin.secrets];
      if (!log || !secrets) return new PluginProvider(connection, catalog, store);
      const { LoggedProvider } = await import("./logged-provider.ts");
      return new LoggedProvider(connection, catalog, store, log, secrets);
    } catch (cause) {
      await closeWhenOpen(connecting);
      throw cause;
    }
  }

  checksum(): Promise<string | undefined> {
    return this.origin.checksum();
  }

  async close(): Promise<void> {
    this.closed.abort();
    if (this.first && !this.firstIsTaken) await closeWhenOpen(this.first);
  }

  private openStore(): Promise<SchemaStore> {
    const { source, openCache } = this.origin;
    this.store ??= import("./schema-store.ts").then(({ SchemaStore }) => new SchemaStore(source, openCache));
    return this.store;
  }

  private firstConnection(): Promise<PluginConnection> {
    this.first ??= this.connect();
    return this.first;
  }

  private connect(): Promise<PluginConnection> {
    const { signal } = this.origin;
    return this.origin.connect(AbortSignal.any(signal ? [this.closed.signal, signal] : [this.closed.signal]));
  }
}

/** A connection that never opened has already been reported to whoever asked for it. */
async function closeWhenOpen(connecting: Promise<PluginConnection>): Promise<void> {
  const connection = await connecting.catch(() => undefined);
  await connection?.close();
}

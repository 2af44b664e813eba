import pg from "pg";
import { codeOf } from "../../diagnostics/causes.ts";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { Outage } from "../../net/outage.ts";

export type Query = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => Promise<Row[]>;

const QUERY_LIMIT_MS = 120_000;
/** The connection failed, or the server is starting, stopping or full. */
const OUTAGE_STATES = /^(08|57P0[123]|53300)/;

/** One connection, since a lock lasts as long as the connection that took it. It is made again when lost. */
export class PgConnection {
  private readonly config: pg.ClientConfig;
  private client: pg.Client | undefined;
  private previous: Promise<unknown> = Promise.resolve();
  /** Runs on each new connection before anything else does. */
  restore: ((query: Query) => Promise<void>) | undefined;

  constructor(config: pg.ClientConfig) {
    this.config = { ...config, keepAlive: true, query_timeout: QUERY_LIMIT_MS };
  }

  get connected(): boolean {
    return this.client !== undefined;
  }

  readonly query: Query = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => {
    const rows = this.previous.then(async () => this.run<Row>(this.client ?? (await this.connect()), text, values));
    this.previous = rows.catch(() => undefined);
    return rows;
  };

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client(this.config);
    client.on("error", () => this.drop(client));
    try {
      await client.connect().catch((cause) => Promise.reject(classified(cause)));
      await this.restore?.((text, values) => this.run(client, text, values));
    } catch (cause) {
      this.drop(client);
      throw cause;
    }
    this.client = client;
    return client;
  }

  private async run<Row extends pg.QueryResultRow>(
    client: pg.Client,
    text: string,
    values?: unknown[],
  ): Promise<Row[]> {
    try {
      return (await client.query<Row>(text, values)).rows;
    } catch (cause) {
      const failure = classified(cause);
      if (failure instanceof Outage) this.drop(client);
      throw failure;
    }
  }

  private drop(client: pg.Client): void {
    if (this.client === client) this.client = undefined;
    client.end().catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.previous;
    await this.client?.end();
    this.client = undefined;
  }
}

/** Whatever is not the server's own verdict on a statement counts as an outage. */
function classified(cause: unknown): unknown {
  if (cause instanceof pg.DatabaseError && !OUTAGE_STATES.test(codeOf(cause))) return cause;
  return new Outage(messageOf(cause) || codeOf(cause));
}

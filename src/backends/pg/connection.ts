import pg from "pg";
import { codeOf } from "../../diagnostics/causes.ts";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { SILENCE_LIMIT_MS } from "../../net/http-client.ts";
import { Denied, Outage } from "../../net/outage.ts";

export type Query = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => Promise<Row[]>;

/** Gateways drop a connection that has been idle for a few minutes, and the lock with it. */
const KEEP_ALIVE_MS = 30_000;
/** The driver tells nothing of a statement's progress, so a state is given the time to travel at this rate. */
const SLOWEST_BYTES_PER_MS = 500;
/** The role lacks a privilege, or the server is a replica. */
const DENIED_STATES = ["42501", "25006"];
/** The connection failed, or the server is starting, stopping or full. */
const OUTAGE_STATES = /^(08|57P0[123]|53300)/;

/** One connection, since a lock lasts as long as the connection that took it. It is made again when lost. */
export class PgConnection {
  /** Of the largest value that is expected to travel. */
  expectedBytes = 0;
  private heartbeat: NodeJS.Timeout | undefined;
  private client: pg.Client | undefined;
  private previous: Promise<unknown> = Promise.resolve();
  /** Runs on each new connection before anything else does. */
  restore: ((query: Query) => Promise<void>) | undefined;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly log: (line: string) => void,
  ) {}

  get connected(): boolean {
    return this.client !== undefined;
  }

  readonly query: Query = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => {
    const rows = this.previous.then(async () => this.run<Row>(this.client ?? (await this.connect()), text, values));
    this.previous = rows.catch(() => undefined);
    return rows;
  };

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, keepAlive: true, keepAliveInitialDelayMillis: KEEP_ALIVE_MS });
    client.on("error", () => this.drop(client));
    try {
      await this.logged("connect", client.connect());
      await this.restore?.((text, values) => this.run(client, text, values));
    } catch (cause) {
      this.drop(client);
      throw cause;
    }
    this.client = client;
    // Probes do not count as activity for a pooler, or for the server's own idle_session_timeout.
    this.heartbeat ??= setInterval(
      () => this.client && this.query("SELECT 1").catch(() => undefined),
      KEEP_ALIVE_MS,
    ).unref();
    return client;
  }

  private async run<Row extends pg.QueryResultRow>(
    client: pg.Client,
    text: string,
    values?: unknown[],
  ): Promise<Row[]> {
    const query = { text, values, query_timeout: SILENCE_LIMIT_MS + this.expectedBytes / SLOWEST_BYTES_PER_MS };
    try {
      return (await this.logged(text.trim().replace(/\s.*/s, ""), client.query<Row>(query))).rows;
    } catch (cause) {
      if (cause instanceof Outage) this.drop(client);
      throw cause;
    }
  }

  private async logged<T>(request: string, answer: Promise<T>): Promise<T> {
    try {
      const result = await answer;
      this.log(`${request}: done`);
      return result;
    } catch (cause) {
      this.log(`${request}: failed with ${codeOf(cause) || "no code"}`);
      throw classified(cause);
    }
  }

  private drop(client: pg.Client): void {
    if (this.client === client) this.client = undefined;
    client.end().catch(() => undefined);
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.previous;
    await this.client?.end();
    this.client = undefined;
  }
}

function classified(cause: unknown): unknown {
  const [code, message] = [codeOf(cause), messageOf(cause)];
  if (DENIED_STATES.includes(code)) return new Denied(message);
  const isVerdict =
    cause instanceof pg.DatabaseError ? !OUTAGE_STATES.test(code) : /SSL|certificate|password/i.test(message);
  return isVerdict ? cause : new Outage(message || code);
}

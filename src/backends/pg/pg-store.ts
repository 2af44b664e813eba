import { setTimeout as sleep } from "node:timers/promises";
import { Outage } from "../../net/outage.ts";
import type { StateStore } from "../backend.ts";
import { checkLockId, LockHeld, type LockInfo, type StateLock } from "../lock.ts";
import type { PgConnection, Query } from "./connection.ts";
import { PgJournal } from "./pg-journal.ts";

export interface Tables {
  /** Quoted and qualified, like `journal`. */
  readonly states: string;
  /** Absent where the table does not exist or may not be used. */
  readonly journal?: string;
  /** The advisory lock that stands for every workspace that has no row yet. Others are locked by their row's id. */
  readonly creationLock: number;
}

/** Every run that locks holds the creation lock for a moment, which is no reason to fail. */
const CREATION_LOCK_ATTEMPTS = 4;
const CREATION_LOCK_PAUSE_MS = 25;

const HOLDER = `
  SELECT l.pid::text AS "ID", concat(a.usename, '@', host(a.client_addr)) AS "Who", a.backend_start::text AS "Created",
    concat('PostgreSQL connection of ', nullif(a.application_name, '')) AS "Info"
  FROM pg_locks l JOIN pg_stat_activity a USING (pid)
  WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1 AND a.datname = current_database()
    AND (l.classid::bigint << 32 | l.objid::bigint) = $1`;

export class PgStore implements StateStore, StateLock {
  readonly lock: StateLock = this;
  readonly journal: PgJournal | undefined;
  /** What the row may hold if nobody else has written: the last text read or written, and any attempted since. */
  private expected: (string | undefined)[] = [];
  private holdsCreationLock = false;

  constructor(
    private readonly connection: PgConnection,
    private readonly tables: Tables,
    private readonly name: string,
    readonly location: string,
  ) {
    this.journal = tables.journal ? new PgJournal(connection.query, tables.journal, name) : undefined;
  }

  private async column(query: Query, column: "id" | "data"): Promise<string | undefined> {
    const rows = await query<{ value: string | null }>(
      `SELECT ${column} AS value FROM ${this.tables.states} WHERE name = $1`,
      [this.name],
    );
    return rows[0]?.value ?? undefined;
  }

  async read(): Promise<Uint8Array | undefined> {
    const text = await this.column(this.connection.query, "data");
    this.expected = [text];
    return text === undefined ? undefined : Buffer.from(text);
  }

  async write(data: Uint8Array): Promise<void> {
    const { query } = this.connection;
    const text = Buffer.from(data).toString();
    this.expected.push(text);
    await query(
      `INSERT INTO ${this.tables.states} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2`,
      [this.name, text],
    );
    this.expected = [text];
    // Now that there is a row to lock, the other workspaces need not wait any longer.
    if (this.holdsCreationLock) await this.narrowLock(query);
  }

  async acquire(): Promise<void> {
    await this.take(this.connection.query);
    this.connection.restore = (query) => this.regain(query);
  }

  private async take(query: Query): Promise<void> {
    const { creationLock } = this.tables;
    for (let attempt = 1; !(await tryLock(query, creationLock)); attempt++) {
      if (attempt === CREATION_LOCK_ATTEMPTS) throw new LockHeld((await holderOf(query, creationLock)) ?? {});
      await sleep(CREATION_LOCK_PAUSE_MS);
    }
    this.holdsCreationLock = true;
    const contested = await this.narrowLock(query);
    if (contested === undefined) return;
    await this.releaseCreationLock(query);
    throw new LockHeld((await holderOf(query, contested)) ?? {});
  }

  /** Trades the creation lock for the row's, if there is a row. Resolves to its id if somebody else has that lock. */
  private async narrowLock(query: Query): Promise<string | undefined> {
    const id = await this.column(query, "id");
    if (id === undefined || !(await tryLock(query, id))) return id;
    await this.releaseCreationLock(query);
    return undefined;
  }

  private async releaseCreationLock(query: Query): Promise<void> {
    await query("SELECT pg_advisory_unlock($1)", [this.tables.creationLock]);
    this.holdsCreationLock = false;
  }

  /** The lock ended with the old connection, so work goes on only if nobody has used the gap. */
  private async regain(query: Query): Promise<void> {
    await this.take(query).catch((cause) => {
      throw cause instanceof LockHeld ? new Outage("the lock was lost with the connection, and is held again") : cause;
    });
    const rowIntact = this.expected.length === 0 || this.expected.includes(await this.column(query, "data"));
    if (!rowIntact || (await this.journal?.isIntact(query)) === false) {
      throw new Error("another run changed it while the connection was down");
    }
  }

  async release(): Promise<void> {
    this.connection.restore = undefined;
    this.holdsCreationLock = false;
    if (this.connection.connected) await this.connection.query("SELECT pg_advisory_unlock_all()");
  }

  /** The id is that of the server process whose connection holds the lock. */
  async breakOpen(id: string): Promise<void> {
    const { query } = this.connection;
    const row = await this.column(query, "id");
    checkLockId((row && (await holderOf(query, row))) || (await holderOf(query, this.tables.creationLock)), id);
    await query("SELECT pg_terminate_backend($1)", [id]);
  }
}

async function tryLock(query: Query, key: string | number): Promise<boolean> {
  return (await query<{ taken: boolean }>("SELECT pg_try_advisory_lock($1) AS taken", [key]))[0]?.taken === true;
}

async function holderOf(query: Query, key: string | number): Promise<Partial<LockInfo> | undefined> {
  return (await query<Partial<LockInfo>>(HOLDER, [key]))[0];
}

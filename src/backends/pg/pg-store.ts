import { setTimeout as sleep } from "node:timers/promises";
import { Outage } from "../../net/outage.ts";
import type { StateStore } from "../backend.ts";
import { checkLockId, LockBroken, LockHeld, type LockInfo, type StateLock } from "../lock.ts";
import type { PgConnection, Query } from "./connection.ts";
import { type JournalTable, PgJournal } from "./pg-journal.ts";

export interface Tables {
  /** Quoted and qualified. */
  readonly states: string;
  /** Absent where the table does not exist. */
  readonly journal?: JournalTable;
  /** The advisory lock that stands for every workspace that has no row yet. Others are locked by their row's id. */
  readonly creationLock: number;
}

interface Row {
  readonly data: string | null;
  readonly version: string;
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
  /** The row as it was last read or written. Its version changes with any write, and with `force-unlock`. */
  private known: { readonly version: string | undefined } | undefined;
  /** What has been sent since, and may have arrived. */
  private attempted: string[] = [];
  private holdsCreationLock = false;

  constructor(
    private readonly connection: PgConnection,
    private readonly tables: Tables,
    private readonly name: string,
    readonly location: string,
  ) {
    this.journal = tables.journal ? new PgJournal(connection.query, tables.journal, name) : undefined;
  }

  private async idOf(query: Query): Promise<string | undefined> {
    return (await query<{ id: string }>(`SELECT id FROM ${this.tables.states} WHERE name = $1`, [this.name]))[0]?.id;
  }

  private async row(query: Query, locking = ""): Promise<Row | undefined> {
    const statement = `SELECT data, xmin::text AS version FROM ${this.tables.states} WHERE name = $1 ${locking}`;
    return (await query<Row>(statement, [this.name]))[0];
  }

  async read(): Promise<Uint8Array | undefined> {
    const { query } = this.connection;
    const statement = `SELECT octet_length(data) AS size FROM ${this.tables.states} WHERE name = $1`;
    this.connection.expectedBytes = (await query<{ size: number | null }>(statement, [this.name]))[0]?.size ?? 0;
    const row = await this.row(query);
    this.known = { version: row?.version };
    return row?.data ? Buffer.from(row.data) : undefined;
  }

  async write(data: Uint8Array): Promise<void> {
    const { query } = this.connection;
    const text = Buffer.from(data).toString();
    this.attempted.push(text);
    this.connection.expectedBytes = data.length;
    [this.known] = await query<Pick<Row, "version">>(
      `INSERT INTO ${this.tables.states} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2
       RETURNING xmin::text AS version`,
      [this.name, text],
    );
    this.attempted = [];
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
    const id = await this.idOf(query);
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
    // Waits for a `force-unlock` that has ended the old connection but not yet committed.
    const row = this.known && (await this.row(query, "FOR SHARE"));
    const isRowIntact = row?.version === this.known?.version || this.attempted.includes(row?.data ?? "");
    if (!isRowIntact || (await this.journal?.isIntact(query)) === false) throw new LockBroken();
  }

  async release(): Promise<void> {
    this.connection.restore = undefined;
    this.holdsCreationLock = false;
    if (this.connection.connected) await this.connection.query("SELECT pg_advisory_unlock_all()");
  }

  /** The id is that of the server process whose connection holds the lock. */
  async breakOpen(id: string): Promise<void> {
    const { query } = this.connection;
    const row = await this.idOf(query);
    checkLockId((row && (await holderOf(query, row))) || (await holderOf(query, this.tables.creationLock)), id);
    // A new version of the row keeps the holder, if it is alive, from taking the lock again.
    await query(
      `WITH touched AS (
         INSERT INTO ${this.tables.states} AS s (name, data) VALUES ($1, '')
         ON CONFLICT (name) DO UPDATE SET data = s.data RETURNING 1
       ) SELECT pg_terminate_backend($2) FROM touched`,
      [this.name, id],
    );
  }
}

async function tryLock(query: Query, key: string | number): Promise<boolean> {
  return (await query<{ taken: boolean }>("SELECT pg_try_advisory_lock($1) AS taken", [key]))[0]?.taken === true;
}

async function holderOf(query: Query, key: string | number): Promise<Partial<LockInfo> | undefined> {
  return (await query<Partial<LockInfo>>(HOLDER, [key]))[0];
}

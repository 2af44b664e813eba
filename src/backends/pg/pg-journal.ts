import { Denied } from "../../net/outage.ts";
import type { JournalStore } from "../backend.ts";
import type { Query } from "./connection.ts";

export interface JournalTable {
  /** Quoted and qualified. */
  readonly name: string;
  readonly mayRead: boolean;
}

/** One row for each commit. */
export class PgJournal implements JournalStore {
  readonly location: string;
  private readonly table: string;
  private readonly mayRead: boolean;
  private appended = 0;

  constructor(
    private readonly query: Query,
    table: JournalTable,
    private readonly name: string,
  ) {
    this.table = table.name;
    this.mayRead = table.mayRead;
    this.location = `the table ${table.name}`;
  }

  async read(): Promise<string | undefined> {
    if (!this.mayRead) return this.denyUnlessEmpty();
    const rows = await this.query<{ data: string }>(
      `SELECT data FROM ${this.table} WHERE name = $1 ORDER BY position`,
      [this.name],
    );
    return rows.length > 0 ? rows.map((row) => row.data).join("") : undefined;
  }

  /** A state need not name its journal: other tools drop the name. But any role may see the server's count of rows. */
  private async denyUnlessEmpty(): Promise<undefined> {
    const rows = await this.query("SELECT WHERE pg_stat_get_live_tuples(to_regclass($1)) > 0", [this.table]);
    if (rows.length > 0) throw new Denied("the role may not read it");
  }

  async isWritable(): Promise<boolean> {
    const rows = await this.query(
      "SELECT FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS wanted WHERE NOT has_table_privilege($1, wanted)",
      [this.table],
    );
    return rows.length === 0;
  }

  async append(text: string): Promise<void> {
    // An attempt whose answer was lost may have gone through; another run's row must not pass for it.
    const rows = await this.query(
      `INSERT INTO ${this.table} AS j (name, position, data) VALUES ($1, $2, $3)
       ON CONFLICT (name, position) DO UPDATE SET data = j.data WHERE j.data = $3 RETURNING position`,
      [this.name, this.appended, text],
    );
    if (rows.length === 0) throw new Error("another run is writing to its journal");
    this.appended++;
  }

  async keepCopy(name: string, text: string): Promise<string> {
    const row = `${this.name}/${name}`;
    const statement = `INSERT INTO ${this.table} (name, position, data) VALUES ($1, 0, $2) ON CONFLICT DO NOTHING`;
    await this.query(statement, [row, text]);
    return `${this.location}, under the name "${row}"`;
  }

  async isIntact(query: Query): Promise<boolean> {
    if (this.appended === 0) return true;
    const last = await query(`SELECT 1 FROM ${this.table} WHERE name = $1 AND position = $2`, [
      this.name,
      this.appended - 1,
    ]);
    return last.length > 0;
  }

  async clear(): Promise<void> {
    this.appended = 0;
    await this.query(`DELETE FROM ${this.table} WHERE name = $1`, [this.name]);
  }
}

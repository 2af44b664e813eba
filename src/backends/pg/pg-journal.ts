import type { JournalStore } from "../backend.ts";
import type { Query } from "./connection.ts";

/** One row for each commit. */
export class PgJournal implements JournalStore {
  readonly location: string;
  private appended = 0;

  constructor(
    private readonly query: Query,
    private readonly table: string,
    private readonly name: string,
  ) {
    this.location = `the table ${table}`;
  }

  async read(): Promise<string | undefined> {
    const rows = await this.query<{ data: string }>(
      `SELECT data FROM ${this.table} WHERE name = $1 ORDER BY position`,
      [this.name],
    );
    return rows.length > 0 ? rows.map((row) => row.data).join("") : undefined;
  }

  async isWritable(): Promise<boolean> {
    const rows = await this.query(
      "SELECT FROM unnest(ARRAY['INSERT', 'UPDATE', 'DELETE']) AS wanted WHERE NOT has_table_privilege($1, wanted)",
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

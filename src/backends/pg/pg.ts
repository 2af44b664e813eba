import pg from "pg";
import { codeOf } from "../../diagnostics/causes.ts";
import { isDenied } from "../../net/outage.ts";
import type { BackendType } from "../backend.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import { PgConnection, type Query } from "./connection.ts";
import { connectionConfig } from "./connection-string.ts";
import { PgStore, type Tables } from "./pg-store.ts";

const SEQUENCE = "public.global_states_id_seq";
const MAX_IDENTIFIER_BYTES = 63;
/** Another run created the same thing at the same moment. */
const CREATED_MEANWHILE = ["23505", "42P06", "42P07", "42710"];

export const backendType: BackendType = {
  schema: settingsSchema({
    strings: ["conn_str", "schema_name", "table_name", "index_name"],
    bools: ["skip_schema_creation", "skip_table_creation", "skip_index_creation"],
  }),

  async open(settings) {
    const config = connectionConfig(settings);
    const place = `postgres://${config.host}:${config.port}/${config.database ?? config.user}`;
    const credentials = `credentials from ${settings.sourceOf("conn_str", "PG_CONN_STR") ?? "the PG variables"}`;
    const connection = new PgConnection(config, (line) =>
      settings.surroundings.onRequest?.(`${place} ${line}, with ${credentials}`),
    );
    const { query } = connection;
    const tables = await prepareTables(query, settings).catch(async (cause) => {
      await connection.close();
      throw cause;
    });
    return {
      workspaces: {
        list: async () => (await query<{ name: string }>(`SELECT name FROM ${tables.states}`)).map((row) => row.name),
        async delete(name) {
          await query(`DELETE FROM ${tables.states} WHERE name = $1`, [name]);
        },
      },
      store: async (name) => new PgStore(connection, tables, name, `${place} (${tables.states}, row "${name}")`),
      close: () => connection.close(),
    };
  },
};

/** Creates what is missing, and only that, so that a role without the right to create can use what exists. */
async function prepareTables(query: Query, settings: Settings): Promise<Tables> {
  const variableOf = (name: string): string => `PG_${name.toUpperCase()}`;
  const nameOf = (name: string, usual: string): string => settings.string(name, variableOf(name)) ?? usual;
  const mayCreate = (what: string): boolean =>
    !settings.bool(`skip_${what}_creation`, variableOf(`skip_${what}_creation`));
  const [schemaName, tableName] = [nameOf("schema_name", "terraform_remote_state"), nameOf("table_name", "states")];
  const schema = pg.escapeIdentifier(schemaName);
  const index = pg.escapeIdentifier(nameOf("index_name", "states_by_name"));
  const states = `${schema}.${pg.escapeIdentifier(tableName)}`;

  const holds = async (condition: string, name: string): Promise<boolean> =>
    (await query<{ holds: boolean | null }>(`SELECT ${condition} AS holds`, [name]))[0]?.holds === true;
  const ensure = async (name: string, statement: string, isOptional = false): Promise<void> => {
    if (await holds(`${name === schema ? "to_regnamespace" : "to_regclass"}($1) IS NOT NULL`, name)) return;
    await query(statement).catch((cause) => {
      if (!CREATED_MEANWHILE.includes(codeOf(cause)) && !(isOptional && isDenied(cause))) throw cause;
    });
  };

  if (mayCreate("schema")) await ensure(schema, `CREATE SCHEMA ${schema}`);
  if (mayCreate("table")) {
    await ensure(SEQUENCE, `CREATE SEQUENCE ${SEQUENCE} AS bigint`);
    const columns = `id bigint NOT NULL DEFAULT nextval('${SEQUENCE}') PRIMARY KEY, name text UNIQUE, data text`;
    await ensure(states, `CREATE TABLE ${states} (${columns})`);
  }
  if (mayCreate("index")) await ensure(`${schema}.${index}`, `CREATE UNIQUE INDEX ${index} ON ${states} (name)`);

  const creationLock = -fnv1(`${schemaName}\0${tableName}`);
  const journalName = `${tableName}_tufa_journal`;
  // PostgreSQL would cut a longer name short, perhaps to that of another table.
  if (Buffer.byteLength(journalName) > MAX_IDENTIFIER_BYTES) return { states, creationLock };
  const journal = `${schema}.${pg.escapeIdentifier(journalName)}`;
  if (mayCreate("table")) {
    const columns = "name text, position integer, data text NOT NULL, PRIMARY KEY (name, position)";
    await ensure(journal, `CREATE TABLE ${journal} (${columns})`, true);
  }
  const [{ mayRead = null } = {}] = await query<{ mayRead: boolean | null }>(
    `SELECT has_table_privilege(to_regclass($1), 'SELECT') AS "mayRead"`,
    [journal],
  );
  return { states, creationLock, journal: mayRead === null ? undefined : { name: journal, mayRead } };
}

/** The 32-bit FNV-1 hash, from which OpenTofu takes the number of a table's creation lock. */
function fnv1(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0, 0x811c9dc5);
}

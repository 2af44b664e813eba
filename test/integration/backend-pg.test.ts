import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import net from "node:net";
import { it } from "node:test";
import pg from "pg";
import { loadRoot } from "../../src/workspace/config.ts";
import { forceUnlock } from "../../src/workspace/state/state-transfer.ts";
import { backendContract } from "../support/backends/contract.ts";
import { eventually, startPostgres } from "../support/backends/servers.ts";
import { temporaryFolder } from "../support/folder.ts";
import { listen } from "../support/ssh.ts";
import {
  addressesIn,
  contextIn,
  dataObject,
  LOCKED,
  lockIdOf,
  open,
  recordCreation,
  store,
  stored,
} from "../support/states.ts";

const { project, port, server, relay } = backendContract({
  type: "pg",
  start: startPostgres,
  arguments: (name, port) => ({
    conn_str: `postgres://tufa@127.0.0.1:${port}/postgres?sslmode=disable`,
    schema_name: `odd "${name}"; --`,
  }),
  lockDiesWithHolder: true,
});

it("keeps the journal in the database, and yields to a run that took over while it was cut off", async (t) => {
  const { box, context, name } = await project(t);
  const cutOff = await open(context, LOCKED);
  await recordCreation(cutOff, dataObject("done"));
  await cutOff.record({ begins: { action: "create", address: dataObject("in_flight").address } });
  await relay().cut();

  const elsewhere = contextIn(temporaryFolder(t));
  const conn_str = `host=127.0.0.1 port = ${port()} user='tufa' dbname=postgres sslmode=disable search_path=public`;
  const config = JSON.stringify({ conn_str, schema_name: `odd "${name}"; --` });
  const savedBackend = { type: "pg", config, workspace: "default" };
  const successor = await open(elsewhere, { savedBackend, lock: { operation: "test", timeout: 10_000 } });
  await recordCreation(successor, dataObject("later"));
  await successor.close();
  assert.match(elsewhere.warnings[0]?.detail ?? "", /creating terraform_data\.in_flight/);

  await relay().mend();
  await assert.rejects(recordCreation(cutOff, dataObject("late")), /its lock was broken/);
  await assert.rejects(cutOff.close(), /errored\.tfstate/);
  assert.ok(box.exists("errored.tfstate"));
  assert.deepEqual(await stored(context), ["terraform_data.done", "terraform_data.later"]);
});

it("locks only its own workspace once that has a row", async (t) => {
  const { context } = await project(t);
  const holder = await open(context, LOCKED);
  await holder.save();
  await store({ ...context, workspaceName: "other" }, dataObject("a"));
  await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
  await holder.close();
});

it("insists on TLS unless sslmode says otherwise", async (t) => {
  const lacksTls = net.createServer((socket) => socket.once("data", () => socket.end("N")));
  t.after(() => lacksTls.close());
  await assert.rejects(
    project(t, { conn_str: `postgres://tufa:sesame@127.0.0.1:${await listen(lacksTls)}/postgres` }),
    (error: Error) => {
      assert.match(error.message, /SSL/);
      assert.doesNotMatch(error.message, /sesame/);
      return true;
    },
  );
});

it("checks the server's certificate as far as sslmode says", async (t) => {
  const { certificate } = server();
  const connect = async (host: string, parameters: string) => {
    const conn_str = `postgres://tufa@${host}:${port()}/postgres?binary_parameters=yes&sslsni=1&fallback_application_name=ci&${parameters}`;
    assert.deepEqual(await stored((await project(t, { conn_str })).context), []);
  };
  await connect("127.0.0.1", "sslmode=require");
  await assert.rejects(connect("127.0.0.1", "sslmode=verify-ca"), /self-signed/);
  await connect("127.0.0.1", `sslmode=verify-full&sslrootcert=${certificate}`);
  await connect("localhost", `sslmode=verify-ca&sslrootcert=${certificate}`);
  await assert.rejects(connect("localhost", `sslmode=verify-full&sslrootcert=${certificate}`), /altnames/);

  const config = JSON.stringify({ conn_str: `postgres://tufa@127.0.0.1:${port()}/postgres?sslmode=verify-full` });
  const trusting = contextIn(temporaryFolder(t), { SSL_CERT_FILE: certificate });
  await (await open(trusting, { savedBackend: { type: "pg", config, workspace: "default" } })).close();
});

it("goes on under its lock after the server has restarted", async (t) => {
  const { context } = await project(t);
  const holder = await open(context, LOCKED);
  await recordCreation(holder, dataObject("before"));
  await Promise.all([server().restart(), recordCreation(holder, dataObject("during"))]);
  await recordCreation(holder, dataObject("after"));
  await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
  await holder.close();
  assert.equal((await stored(context)).length, 3);
});

async function asOwner(statement: string, values?: unknown[]) {
  const owner = new pg.Client(`postgres://tufa@127.0.0.1:${port()}/postgres`);
  await owner.connect();
  return (await owner.query(statement, values).finally(() => owner.end())).rows;
}

/** How to open the states of a schema as a new role, which has these rights on their table. */
async function asRole(schema: string, rights: string) {
  await asOwner(`CREATE ROLE ${schema} LOGIN; GRANT USAGE ON SCHEMA ${schema} TO ${schema};
    GRANT ${rights} ON ${schema}.states TO ${schema}; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO ${schema}`);
  const conn_str = `postgres://${schema}@127.0.0.1:${port()}/postgres?sslmode=disable`;
  const config = JSON.stringify({ conn_str, schema_name: schema });
  return { ...LOCKED, savedBackend: { type: "pg", config, workspace: "default" } };
}

it("serves a role that may write only the states, with a snapshot for each result", async (t) => {
  const { context } = await project(t, { schema_name: "limited" });
  const limited = await asRole("limited", "SELECT, INSERT, UPDATE");
  for (const name of ["unseen", "visible"]) {
    const holder = await open(context, limited);
    await recordCreation(holder, dataObject(name));
    assert.equal(holder.remoteWrites, "snapshots");
    assert.ok((await stored(context)).includes(`terraform_data.${name}`));
    await holder.close();
    await asOwner("GRANT SELECT ON limited.states_tufa_journal TO limited");
  }
});

it("refuses a role that may not read the journal, until a dead run's has been recovered", async (t) => {
  const { context } = await project(t, { schema_name: "blind" });
  const blind = { ...(await asRole("blind", "SELECT, INSERT, UPDATE")), lock: { operation: "test", timeout: 10_000 } };
  const dying = await open(context, LOCKED);
  await recordCreation(dying, dataObject("done"));
  await forceUnlock(context, await loadRoot(context), await lockIdOf(context), true);
  await assert.rejects(dying.close(), /errored\.tfstate/);
  await assert.rejects(open(context, blind), /State is not up to date/);
  await (await open(context, { lock: blind.lock })).close();
  const served = await open(context, blind);
  await served.close();
  assert.deepEqual(addressesIn(served.state), ["terraform_data.done"]);
});

it("keeps in the database a journal that OpenTofu has overtaken", async (t) => {
  const { box, context, root } = await project(t, { schema_name: "overtaken" });
  await store(context, dataObject("before"));
  const dying = await open(context, LOCKED);
  await recordCreation(dying, dataObject("done"));
  await forceUnlock(context, root, await lockIdOf(context), true);
  await assert.rejects(dying.close(), /errored\.tfstate/);
  await box.tofu(["taint", "-lock-timeout=10s", "terraform_data.before"]);
  assert.match((await box.tufa(["plan"])).stdout, /Journal does not belong.*default\/unreplayed-/s);
  const [kept, ...others] = await asOwner("SELECT name, data FROM overtaken.states_tufa_journal");
  assert.match(`${kept.name} ${kept.data}`, /^default\/unreplayed-\w{8} .*"id":"done"/s);
  assert.deepEqual(others, []);
});

it("recovers the rows that a killed apply of release 0.1.0 left, and warns a role that may not read them", async (t) => {
  const { box, context } = await project(t, { schema_name: "earlier" });
  const rows = JSON.parse(readFileSync(new URL("../fixtures/formats/release-0.1.0/pg-rows.json", import.meta.url)));
  const insert = (table: string, columns: string, list: object[]) =>
    asOwner(`INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1)`, [
      JSON.stringify(list),
    ]);
  await insert("earlier.states", "name, data", rows.states);
  await insert("earlier.states_tufa_journal", "name, position, data", rows.journal);
  const blind = await asRole("earlier", "SELECT");
  // The server counts rows a moment after their connection has closed.
  await eventually(async () => {
    await (await open(context, blind)).close();
    assert.equal(context.warnings[0]?.summary, "Cannot read the journal");
  });
  assert.match((await box.tufa(["plan"])).stdout, /Recovered from an interrupted run/);
  assert.deepEqual(await asOwner("SELECT FROM earlier.states_tufa_journal"), []);
  const [{ data }] = await asOwner("SELECT data FROM earlier.states");
  const found = JSON.parse(data).resources.map(({ name, instances: [{ status }] }) => [name, status]);
  assert.deepEqual(Object.fromEntries(found), { before: undefined, done: undefined, slow: "tainted" });
  assert.match(data, /89f045fc-28d1-46b5-8694-f3bfb33b8769.*naïve/);
});

import assert from "node:assert/strict";
import { it } from "node:test";
import { backendContract } from "../support/backends/contract.ts";
import { startPostgres } from "../support/backends/servers.ts";
import {
  contextIn,
  dataObject,
  LOCKED,
  open,
  recordCreation,
  store,
  stored,
  temporaryFolder,
} from "../support/states.ts";

const { project, port, relay } = backendContract({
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
  await assert.rejects(recordCreation(cutOff, dataObject("late")), /another run changed it/);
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
  await assert.rejects(
    project(t, { conn_str: `postgres://tufa:sesame@127.0.0.1:${port()}/postgres` }),
    (error: Error) => {
      assert.match(error.message, /SSL/);
      assert.doesNotMatch(error.message, /sesame/);
      return true;
    },
  );
});

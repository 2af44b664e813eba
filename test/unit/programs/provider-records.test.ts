import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench, workspaceInProcess } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const STATE = "terraform.tfstate";
const DROPPED = program("", "providers: {},");
const CONFIGURED = program(
  `const a = item("a");
  ledger.configure("west", { zone: a.id }).resource("ledger_item", "b", { name: "b" });
  providers.books.resource("books_item", "c", { name: "c" });`,
  `providers: {
    ledger: { source: "./ledger.provider.ts", config: { zone: "canary-zone", token: "canary-token" } },
    books: { source: "./ledger.provider.ts", parameterization: { name: "books", version: "1.0.0", value: "books" } } },`,
);
const encryption = (state) => `key_provider "pbkdf2" "k" {
  passphrase = "correct horse battery staple"
  iterations = 200000
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
method "unencrypted" "none" {}
state {\n${state}\n}`;
const ENCRYPTED = { TF_ENCRYPTION: encryption("method = method.aes_gcm.m") };

async function applied(t, env = {}) {
  const bench = await programBench(t, { [MAIN]: CONFIGURED }, { env });
  await bench.apply();
  bench.operations();
  return bench;
}

test("an unencrypted state keeps no argument of a provider, so one that had any cannot simply be dropped", async (t) => {
  const bench = await applied(t);
  assert.doesNotMatch(bench.read(STATE), /canary/);
  bench.write(MAIN, DROPPED);
  const refusal =
    /Provider configuration not present.*does not keep its arguments: (token, )?zone.*Declare and configure/;
  assert.match(await failureOf(bench.apply()), refusal);
  assert.match(await failureOf(bench.workspace.destroy()), refusal);
  assert.deepEqual(bench.operations(), []);

  await bench.workspace.state.remove("ledger_item.a");
  await bench.workspace.state.remove("ledger_item.b");
  await bench.apply();
  assert.deepEqual(bench.operations(), ["delete c"]);
  assert.deepEqual(JSON.parse(bench.read(STATE)).resources, []);
});

test("an encrypted state serves a dropped provider, and loses its arguments with its encryption", async (t) => {
  const bench = await applied(t, ENCRYPTED);
  const [encrypted, pulled] = [bench.read(STATE), await bench.workspace.state.pull()];
  bench.write(MAIN, DROPPED);
  await bench.apply();
  assert.deepEqual(bench.operations().sort(), ["delete a canary-zone canary-token", "delete b id-a", "delete c"]);

  bench.write(STATE, encrypted);
  const env = { TF_ENCRYPTION: encryption("method = method.unencrypted.none\nfallback { method = method.aes_gcm.m }") };
  const { state } = workspaceInProcess({ dir: bench.dir, env });
  for (const write of [() => state.taint("ledger_item.a"), () => state.push(pulled, { force: true })]) {
    await write();
    assert.match(bench.read(STATE), /tufa_provider_requests/);
    assert.doesNotMatch(bench.read(STATE), /canary/);
  }
});

test("a record of release 0.1 serves its orphans unless it withheld something, and is emptied at the next apply", async (t) => {
  const declared = program(
    `item("a");`,
    `providers: { ledger: { source: "./ledger.provider.ts", config: { zone: "z" } } },`,
  );
  const bench = await programBench(t, { [MAIN]: declared });
  await bench.apply();
  const current = bench.read(STATE);
  const storeOld = (withheld) => {
    const state = JSON.parse(current);
    const { config } = state.resources.find(({ mode }) => mode === "data").instances[0].attributes;
    const records = JSON.parse(config.value);
    Object.assign(records.providers[0], { config: '{"zone":"canary"}', withheld });
    config.value = JSON.stringify(records);
    bench.write(STATE, JSON.stringify(state));
  };
  storeOld([]);
  await bench.apply();
  assert.doesNotMatch(bench.read(STATE), /canary/);

  bench.write(MAIN, DROPPED);
  storeOld(["token"]);
  assert.match(await failureOf(bench.apply()), /does not keep its arguments: token/);
  storeOld([]);
  await bench.apply();
  assert.deepEqual(bench.operations(), ["create a z", "delete a canary"]);
});

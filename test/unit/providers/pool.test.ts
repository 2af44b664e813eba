import assert from "node:assert/strict";
import { test } from "node:test";
import { ProviderPool } from "../../../src/providers/pool.ts";
import { fromPlain } from "../../../src/values/plain.ts";

function openPool() {
  const agree = async () => ({ diagnostics: [] });
  const pool = new ProviderPool(async () => ({ start: async () => ({ validateConfig: agree, configure: agree }) }));
  const configure = async () => (await pool.configure("vault", { source: "vault" }, fromPlain({}), false)).provider;
  return { pool, configure };
}

test("a configured provider is used again only while it is seconds old", async (t) => {
  t.mock.timers.enable({ apis: ["Date"] });
  const { configure } = openPool();
  const first = await configure();
  t.mock.timers.tick(2000);
  assert.equal(await configure(), first);
  t.mock.timers.tick(9000);
  assert.notEqual(await configure(), first);
});

test("a configured provider is not used again after a prompt", async () => {
  const { pool, configure } = openPool();
  const first = await configure();
  pool.expire();
  assert.notEqual(await configure(), first);
});

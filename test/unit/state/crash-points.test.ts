import assert from "node:assert/strict";
import fs, { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { parseState } from "../../../src/state/format.ts";
import { loadRoot } from "../../../src/workspace/config.ts";
import { initBackend } from "../../../src/workspace/state/backend-init.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { contextIn, dataObject, LOCKED, open, recordCreation, store, stored } from "../../support/states.ts";

type Files = Record<string, string>;

function filesIn(dir: string): Files {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(path.join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(path.join(dir, name), "utf8")]));
}

/** Each different content that the folder has between two changes to its files, with the last note taken of it. */
async function crashPoints<Note>(t: TestContext, dir: string, action: () => Promise<unknown>, note?: () => Note) {
  const points = new Map<string, { files: Files; note?: Note }>();
  const probe = await fs.promises.open(dir);
  await probe.close();
  const watched = [
    [fs.promises, ["open", "link", "rename", "rm", "writeFile"]],
    [Object.getPrototypeOf(probe), ["write", "writeFile", "truncate", "datasync"]],
  ] as const;
  for (const [owner, names] of watched) {
    for (const name of names) {
      const actual = owner[name];
      t.mock.method(owner, name, function (this: unknown, ...args: unknown[]) {
        const files = filesIn(dir);
        points.set(JSON.stringify(files), { files, note: note?.() });
        return actual.apply(this, args);
      });
    }
  }
  syncBuiltinESMExports();
  await action().finally(() => {
    t.mock.restoreAll();
    syncBuiltinESMExports();
  });
  assert.ok(points.size > 8);
  return [...points.values()];
}

it("loses nothing that was recorded, wherever a run dies", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("a", "shrinks".repeat(100)));
  const recorded = ["terraform_data.a"];
  async function run() {
    const session = await open(context, LOCKED);
    await recordCreation(session, dataObject("a"));
    for (const name of ["b", "c"]) {
      await recordCreation(session, dataObject(name));
      recorded.push(`terraform_data.${name}`);
      await session.save();
    }
    await session.close();
  }
  for (const { files, note = [] } of await crashPoints(t, context.dir, run, () => [...recorded])) {
    assert.ok(parseState(files["terraform.tfstate"] ?? "", "what OpenTofu reads").serial > 0);
    const next = contextIn(temporaryFolder(t, files));
    await store(next, dataObject("z"));
    assert.deepEqual((await stored(next)).slice(0, note.length), note);
    assert.ok(next.warnings.every(({ summary }) => /^Recovered from|unfinished operations$/.test(summary)));
    assert.deepEqual(readdirSync(next.dir).sort(), ["terraform.tfstate", "terraform.tfstate.backup"]);
  }
});

it("loses nothing, and still names what was in flight, wherever a recovery dies", async (t) => {
  const running = contextIn(temporaryFolder(t));
  await store(running, dataObject("a"));
  const before = filesIn(running.dir);
  const session = await open(running, LOCKED);
  await recordCreation(session, dataObject("b"));
  await session.record({ begins: { action: "create", address: dataObject("in_flight").address } });
  const context = contextIn(temporaryFolder(t, { ...filesIn(running.dir), ...before }));
  await session.close();
  for (const { files } of await crashPoints(t, context.dir, () => store(context))) {
    const next = contextIn(temporaryFolder(t, files));
    await store(next);
    assert.deepEqual(await stored(next), ["terraform_data.a", "terraform_data.b"]);
    assert.match(next.warnings[0]?.detail ?? "", /in_flight/);
  }
});

it("finishes a migration, wherever it died", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("a"));
  writeFileSync(path.join(context.dir, "main.tf"), 'terraform {\n backend "local" { path = "moved.json" }\n}');
  const migrate = async (where = context) => initBackend(where, await loadRoot(where), { forceCopy: true });
  for (const { files } of await crashPoints(t, context.dir, migrate)) {
    const next = contextIn(temporaryFolder(t, files));
    await migrate(next);
    assert.deepEqual(await stored(next), ["terraform_data.a"]);
  }
});

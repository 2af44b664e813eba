import assert from "node:assert/strict";
import {
  copyFileSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { crc32 } from "node:zlib";
import fc from "fast-check";
import { formatState } from "../../../src/state/format.ts";
import { indentState } from "../../../src/state/indent.ts";
import { State } from "../../../src/state/state.ts";
import { temporaryFolder } from "../../support/folder.ts";
import {
  addressesIn,
  contextIn,
  dataObject,
  LOCKED,
  open,
  recordCreation,
  store,
  stored,
} from "../../support/states.ts";

const STATE = "terraform.tfstate";
const JOURNAL = ".terraform.tfstate.journal";
const FIXTURES = new URL("../../fixtures/formats/", import.meta.url);

/** A folder as a crash leaves it: `before` is in the snapshot, `done` only in the journal, `begun` in flight. */
async function crashed(t: TestContext) {
  const running = contextIn(temporaryFolder(t));
  await store(running, dataObject("before"));
  const snapshot = readFileSync(path.join(running.dir, STATE));
  const session = await open(running, LOCKED);
  await recordCreation(session, dataObject("done"));
  await session.record({ begins: { action: "create", address: dataObject("begun").address } });
  const context = contextIn(temporaryFolder(t));
  const file = (name: string) => path.join(context.dir, name);
  copyFileSync(path.join(running.dir, JOURNAL), file(JOURNAL));
  writeFileSync(file(STATE), snapshot);
  await session.close();
  return { context, file };
}

it("shows readers what the journal holds, and changes nothing for them", async (t) => {
  const { context, file } = await crashed(t);
  assert.deepEqual(await stored(context), ["terraform_data.before", "terraform_data.done"]);
  assert.doesNotMatch(readFileSync(file(STATE), "utf8"), /done/);
  assert.match(context.warnings[0]?.detail ?? "", /creating terraform_data\.begun/);
});

it("recovers under the lock, at the serial that readers saw, and names what was in flight", async (t) => {
  const { context, file } = await crashed(t);
  const reader = await open(contextIn(context.dir));
  await (await open(context, LOCKED)).close();
  assert.equal(readFileSync(file(STATE), "utf8"), indentState(formatState(reader)));
  assert.deepEqual(readdirSync(context.dir).sort(), [STATE, `${STATE}.backup`]);
  assert.equal(context.warnings.length, 1);
  assert.match(context.warnings[0]?.detail ?? "", /creating terraform_data\.begun: .*import it/);
  assert.doesNotMatch(context.warnings[0]?.detail ?? "", /terraform_data\.done/);
});

it("keeps recovered changes when the next run does not lock", async (t) => {
  const { context } = await crashed(t);
  const session = await open(context, { lock: false });
  await recordCreation(session, dataObject("next"));
  const all = ["terraform_data.before", "terraform_data.done", "terraform_data.next"];
  assert.deepEqual(await stored(context), all);
  await session.close();
  assert.deepEqual(await stored(context), all);
});

it("opens a journal that is cut anywhere, with every whole record before the cut", async (t) => {
  const { context, file } = await crashed(t);
  const journal = readFileSync(file(JOURNAL));
  const doneAt = journal.indexOf("\n", journal.indexOf('"ends"'));
  const property = fc.asyncProperty(fc.nat(journal.length), async (length) => {
    writeFileSync(file(JOURNAL), journal.subarray(0, length));
    assert.equal((await stored(context)).length, length >= doneAt ? 2 : 1);
  });
  await fc.assert(property, { seed: 1, numRuns: 50, examples: [[0], [doneAt - 1], [doneAt]] });
});

it("refuses a journal that is damaged before its end, or of a newer format", async (t) => {
  const { context, file } = await crashed(t);
  writeFileSync(file(JOURNAL), readFileSync(file(JOURNAL), "utf8").replace("done", "dome"));
  await assert.rejects(open(context, LOCKED), /Damaged journal: Line 2/);
  const header = '{"tufa_journal":2}';
  writeFileSync(file(JOURNAL), `${crc32(header).toString(16).padStart(8, "0")} ${header}\n`);
  await assert.rejects(open(context, LOCKED), /Unsupported journal format/);
});

for (const change of [{ serial: 2 }, { lineage: "another" }]) {
  it(`sets a journal aside, with a warning, when the ${Object.keys(change)} of the state is not its own`, async (t) => {
    const { context, file } = await crashed(t);
    const journal = readFileSync(file(JOURNAL), "utf8");
    writeFileSync(file(STATE), JSON.stringify({ ...JSON.parse(readFileSync(file(STATE), "utf8")), ...change }));
    const session = await open(context, LOCKED);
    await session.close();
    assert.deepEqual(addressesIn(session.state), ["terraform_data.before"]);
    const [, kept = ""] = /kept in (\S+),[\s\S]*terraform_data\.done/.exec(context.warnings[0]?.detail ?? "") ?? [];
    assert.equal(readFileSync(file(kept), "utf8"), journal);
  });
}

it("opens the journal of format 1, from its start and from its checkpoint", async (t) => {
  for (const snapshot of [undefined, "journal-1.checkpoint.tfstate"]) {
    const context = contextIn(temporaryFolder(t));
    cpSync(new URL("journal-1.journal", FIXTURES), path.join(context.dir, JOURNAL));
    if (snapshot) cpSync(new URL(snapshot, FIXTURES), path.join(context.dir, STATE));
    const session = await open(context, LOCKED);
    await session.close();
    assert.deepEqual(addressesIn(session.state), ["terraform_data.first", 'terraform_data.second["ü"]']);
    assert.deepEqual([...session.state.outputs.keys()], ["greeting"]);
    assert.equal(session.state.checks[0]?.address, "check.up");
    assert.match(context.warnings[0]?.detail ?? "", /updating terraform_data\.first/);
  }
});

it("commits in groups, and writes bytes in proportion to the changes", async (t) => {
  const context = contextIn(temporaryFolder(t));
  const session = await open(context, LOCKED);
  await Promise.all(Array.from({ length: 500 }, (_, index) => recordCreation(session, dataObject(`a[${index}]`))));
  const journal = readFileSync(path.join(context.dir, JOURNAL), "utf8");
  await session.close();
  assert.ok(journal.split("\n").length < 10);
  assert.ok(journal.length < 500 * 1000);
});

it("keeps the state, its backup and the journal private, and writes through a link", async (t) => {
  const context = contextIn(temporaryFolder(t));
  const file = (name: string) => path.join(context.dir, name);
  writeFileSync(file("real"), formatState({ state: new State(), lineage: "x", serial: 1 }), { mode: 0o644 });
  symlinkSync("real", file(STATE));
  const session = await open(context, LOCKED);
  await recordCreation(session, dataObject("a"));
  const journalMode = statSync(file(".real.journal")).mode;
  await session.close();
  const modes = [journalMode, statSync(file("real")).mode, statSync(file(`${STATE}.backup`)).mode];
  assert.deepEqual(new Set(modes.map((mode) => mode & 0o777)), new Set([0o600]));
  assert.match(readFileSync(file("real"), "utf8"), /terraform_data/);
});

it("warns of an empty state file beside a backup, but not of a missing one", async (t) => {
  const context = contextIn(temporaryFolder(t));
  writeFileSync(path.join(context.dir, `${STATE}.backup`), "{}");
  await (await open(context, LOCKED)).close();
  assert.equal(context.warnings.length, 0);
  writeFileSync(path.join(context.dir, STATE), "");
  await (await open(context, LOCKED)).close();
  assert.match(context.warnings[0]?.summary ?? "", /empty, but its backup is not/);
});

it("leaves errored.tfstate, and the old state whole, when the new one cannot be written", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("before"));
  const session = await open(context, LOCKED);
  await recordCreation(session, dataObject("after"));
  mkdirSync(path.join(context.dir, `.${STATE}.new`));
  await assert.rejects(session.close(), /tufa state push errored\.tfstate/);
  assert.match(readFileSync(path.join(context.dir, "errored.tfstate"), "utf8"), /"after"/);
  assert.equal(JSON.parse(readFileSync(path.join(context.dir, STATE), "utf8")).resources.length, 1);
  assert.deepEqual(await stored(context), ["terraform_data.after", "terraform_data.before"]);
});

it("stops a run whose journal cannot be written, and still saves what it knows", async (t) => {
  const context = contextIn(temporaryFolder(t));
  const session = await open(context, LOCKED);
  mkdirSync(path.join(context.dir, JOURNAL));
  await assert.rejects(session.record({ edits: [{ kind: "put", object: dataObject("a") }] }), /Failed to record/);
  await session.close();
  assert.match(readFileSync(path.join(context.dir, STATE), "utf8"), /terraform_data/);
});

it("writes a state that is unchanged when it is to go to another file", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("a"));
  const session = await open(context, { ...LOCKED, stateOutPath: "out.json" });
  await session.save();
  await session.close();
  assert.match(readFileSync(path.join(context.dir, "out.json"), "utf8"), /terraform_data/);
});

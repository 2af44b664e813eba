import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs, {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { replaceFile } from "../../../src/backends/local/files.ts";
import { loadRoot } from "../../../src/workspace/config.ts";
import { givenStateFile, pushState } from "../../../src/workspace/state/state-transfer.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { contextIn, dataObject, LOCKED, open, recordCreation, store, stored } from "../../support/states.ts";

const STATE = "terraform.tfstate";

function folder(t: TestContext) {
  const context = contextIn(temporaryFolder(t));
  return { context, file: (name: string) => path.join(context.dir, name) };
}

function putInPlaceOf(file: string, content: string | Buffer) {
  writeFileSync(`${file}.saving`, content);
  renameSync(`${file}.saving`, file);
}

for (const [event, disturb] of [
  ["replaced with a copy", (file: string) => putInPlaceOf(file, readFileSync(file))],
  ["deleted", (file: string) => rmSync(file)],
] as const) {
  it(`keeps the state and the lock when the file is ${event} during a run`, async (t) => {
    const { context, file } = folder(t);
    await store(context, dataObject("before"));
    const session = await open(context, LOCKED);
    disturb(file(STATE));
    await recordCreation(session, dataObject("after"));
    await session.save();
    await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
    await session.close();
    assert.deepEqual(await stored(context), ["terraform_data.after", "terraform_data.before"]);
  });
}

it("overwrites neither another state that took the file's place during a run, nor an earlier errored.tfstate", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("before"));
  const theirs = readFileSync(file(STATE), "utf8").replaceAll("before", "theirs").replace('"serial": 1', '"serial": 2');
  writeFileSync(file("errored.tfstate"), "earlier");
  const session = await open(context, LOCKED);
  putInPlaceOf(file(STATE), theirs);
  await session.record({ edits: [{ kind: "put", object: dataObject("ours") }] });
  await assert.rejects(session.close(), /other content has taken its place/);

  const errored = await givenStateFile(context, "errored.tfstate");
  assert.match(errored.data.toString(), /"ours"/);
  await assert.rejects(pushState(context, await loadRoot(context), errored, LOCKED), /has the same serial/);
  assert.equal(readFileSync(file(STATE), "utf8"), theirs);
  const kept = readdirSync(context.dir).filter((name) => name.startsWith("errored.tfstate."));
  assert.deepEqual(
    kept.map((name) => readFileSync(file(name), "utf8")),
    ["earlier"],
  );
});

it("takes the errored.tfstate of the first release over what an incomplete journal recovers", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("before"));
  const session = await open(context, LOCKED);
  mkdirSync(file(`.${STATE}.new`));
  await recordCreation(session, dataObject("journalled"));
  for (const name of ["only_in_memory", "in_flight"]) {
    await session.record({ begins: { action: "create", address: dataObject(name).address } });
  }
  session.state.put(dataObject("only_in_memory"));
  await assert.rejects(session.close(), /errored\.tfstate/);
  rmSync(file(`.${STATE}.new`), { recursive: true });
  const { tufa_unfinished, ...asItWrote } = JSON.parse(readFileSync(file("errored.tfstate"), "utf8"));
  writeFileSync(file("errored.tfstate"), JSON.stringify(asItWrote));
  await pushState(context, await loadRoot(context), await givenStateFile(context, "errored.tfstate"), LOCKED);
  assert.equal((await stored(context)).length, 3);
  assert.deepEqual(context.warnings.at(-1)?.detail.match(/creating \S+/g), ["creating terraform_data.in_flight:"]);
});

it("shares one state and journal between folders that link to it, even before it exists", async (t) => {
  const [first, second, shared] = [folder(t), folder(t), folder(t)];
  for (const { file } of [first, second]) symlinkSync(shared.file("state"), file(STATE));
  await (await open(first.context, LOCKED)).close();
  assert.ok(lstatSync(first.file(STATE)).isSymbolicLink());
  const session = await open(first.context, LOCKED);
  await session.record({ begins: { action: "create", address: dataObject("a").address } });
  await stored(second.context);
  await session.close();
  assert.match(second.context.warnings[0]?.detail ?? "", /creating terraform_data\.a/);
});

it("spoils a file that only carried the lock, for a tool that opened it in order to wait", async (t) => {
  const { context, file } = folder(t);
  const session = await open(context, LOCKED);
  const waiting = await fs.promises.open(file(STATE));
  t.after(() => waiting.close());
  await session.close();
  assert.match(await waiting.readFile("utf8"), /Run the command again/);
  assert.deepEqual(readdirSync(context.dir), []);
});

it("writes through a link or a pipe rather than replacing it, and keeps no state in a pipe", async (t) => {
  const { context, file } = folder(t);
  symlinkSync("target", file("link"));
  await replaceFile(file("link"), "linked");
  assert.equal(readFileSync(file("target"), "utf8"), "linked");
  execFileSync("mkfifo", [file("pipe")]);
  const [piped] = await Promise.all([readFile(file("pipe"), "utf8"), replaceFile(file("pipe"), "piped")]);
  assert.equal(piped, "piped");
  await assert.rejects(open(context, { ...LOCKED, stateOutPath: "pipe" }), /not an ordinary file/);
  assert.ok(lstatSync(file("pipe")).isFIFO());
});

it("writes in place to a file that is mounted by itself", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("before"));
  const rename = t.mock.method(fs.promises, "rename", () => Promise.reject({ code: "EBUSY" }));
  syncBuiltinESMExports();
  await store(context, dataObject("after")).finally(() => {
    rename.mock.restore();
    syncBuiltinESMExports();
  });
  assert.deepEqual(await stored(context), ["terraform_data.after", "terraform_data.before"]);
  assert.match(readFileSync(file(`${STATE}.backup`), "utf8"), /"before"/);
  assert.deepEqual(readdirSync(context.dir).sort(), [STATE, `${STATE}.backup`]);
});

/** Makes this process pass for Windows, where a file that is open cannot be renamed over. */
function asWindows(t: TestContext, rename: (from: string, to: string) => Promise<void>) {
  const platform = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { value: "win32" });
  t.mock.method(fs.promises, "rename", rename);
  syncBuiltinESMExports();
  t.after(() => {
    Object.defineProperty(process, "platform", platform);
    t.mock.restoreAll();
    syncBuiltinESMExports();
  });
}

it("on Windows, writes through the locked handle, and outwaits a scanner that blocks a rename", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("before"));
  let blocks = 2;
  asWindows(t, async (from, to) => {
    if (to === file(STATE) || blocks-- > 0) throw Object.assign(new Error("blocked"), { code: "EPERM" });
    renameSync(from, to);
  });
  const { ino } = lstatSync(file(STATE));
  const session = await open(context, LOCKED);
  await assert.rejects(open(context, LOCKED), /Error acquiring the state lock/);
  await recordCreation(session, dataObject("after"));
  await session.close();
  assert.deepEqual(await stored(context), ["terraform_data.after", "terraform_data.before"]);
  assert.equal(lstatSync(file(STATE)).ino, ino);
  assert.match(readFileSync(file(`${STATE}.backup`), "utf8"), /"before"/);
  assert.deepEqual(readdirSync(context.dir).sort(), [STATE, `${STATE}.backup`]);
});

it("mends a state that a crash tore while it was written in place", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("a"));
  const whole = readFileSync(file(STATE));
  for (const length of [0, 100]) {
    writeFileSync(file(`.${STATE}.new`), whole);
    writeFileSync(file(STATE), whole.subarray(0, length));
    assert.deepEqual(await stored(context), ["terraform_data.a"]);
    await store(context, dataObject("b"));
    assert.deepEqual(await stored(context), ["terraform_data.a", "terraform_data.b"]);
    assert.deepEqual(readFileSync(file(`${STATE}.backup`)), whole);
  }
});

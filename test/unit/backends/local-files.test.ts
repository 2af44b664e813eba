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
import { tryLock } from "fs-native-extensions";
import { replaceFile } from "../../../src/backends/local/files.ts";
import { untorn, writeInPlace } from "../../../src/backends/local/in-place.ts";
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

it("does not delete what a waiting tool stored in the original file, after a kill had left that without its name", async (t) => {
  const { context, file } = folder(t);
  await store(context, dataObject("before"));
  const aside = file(`.${STATE}.old`);
  const theirs = readFileSync(file(STATE), "utf8").replaceAll("before", "theirs");
  writeFileSync(aside, "");
  const working = await fs.promises.open(aside, "r+");
  assert.ok(tryLock(working.fd));
  await assert.rejects(open(context, LOCKED), /Another run holds the lock/);
  await working.writeFile(theirs).finally(() => working.close());
  await assert.rejects(open(context, LOCKED), /another tool stored its state in .+\.old/);
  for (const write of [
    (unlocked) => recordCreation(unlocked, dataObject("unlocked")),
    (unlocked) =>
      unlocked.record({ edits: [{ kind: "put", object: dataObject("imported") }] }).then(() => unlocked.save()),
  ]) {
    await assert.rejects(open(context).then(write), /another tool stored its state/);
  }
  assert.equal(readFileSync(aside, "utf8"), theirs);
  renameSync(aside, file(STATE));
  await store(context, dataObject("after"));
  assert.deepEqual(await stored(context), ["terraform_data.after", "terraform_data.imported", "terraform_data.theirs"]);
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

it("writes in place to a file that cannot be renamed over", async (t) => {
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

it("keeps results and creates in flight in a file that is mounted by itself, whose folder is thrown away", async (t) => {
  const { context, file } = folder(t);
  // What Linux answers for a link to a mount point. To mount one takes privileges.
  const link = t.mock.method(fs, "linkSync", () => assert.fail(Object.assign(new Error(), { code: "EXDEV" })));
  syncBuiltinESMExports();
  t.after(() => {
    link.mock.restore();
    syncBuiltinESMExports();
  });
  const session = await open(context, LOCKED);
  const { ino } = lstatSync(file(STATE));
  await recordCreation(session, dataObject("done"));
  await session.record({ begins: { action: "create", address: dataObject("in_flight").address } });
  const next = contextIn(temporaryFolder(t, { [STATE]: readFileSync(file(STATE), "utf8") }));
  assert.deepEqual(readdirSync(context.dir).sort(), [`.${STATE}.lock.info`, STATE]);
  await session.close();
  assert.equal(lstatSync(file(STATE)).ino, ino);
  assert.deepEqual(await stored(next), ["terraform_data.done"]);
  assert.match(next.warnings[0]?.detail ?? "", /creating terraform_data\.in_flight/);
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

it("finds the old or the new state at every byte at which a write in place can be cut short", async () => {
  const texts = ["", '{"a":1}', '{"a":22}\n', `{"long":"${"x".repeat(40)}"}`].map((text) => Buffer.from(text));
  async function tornBy(before: Buffer, data: Buffer): Promise<Buffer[]> {
    const contents = [before];
    const handle = {
      stat: async () => ({ size: before.length }),
      datasync: async () => {},
      truncate: async (length) => contents.push(contents.at(-1).subarray(0, length)),
      async write(bytes, offset, _length, position) {
        const last = contents.at(-1);
        contents.push(
          Buffer.concat([last.subarray(0, position), Buffer.of(bytes[offset]), last.subarray(position + 1)]),
        );
        return { bytesWritten: 1 };
      },
    };
    await writeInPlace(handle, data);
    assert.deepEqual(contents.at(-1), data);
    return contents;
  }
  for (const before of [...texts, Buffer.from('\ufeff{"name":"Việt"}\r\n', "utf16le")]) {
    for (const data of texts.slice(1)) {
      for (const torn of await tornBy(before, data)) {
        const found = untorn(torn);
        assert.ok(found.equals(before) || found.equals(data), JSON.stringify(String(torn)));
        if (found === torn || !found.equals(data)) continue;
        for (const again of await tornBy(torn, found)) assert.ok(untorn(again).equals(data));
      }
    }
  }
});

it("reads a state that a crash tore while it was written in place, and mends it under the lock", async (t) => {
  const { context, file } = folder(t);
  const torn = readFileSync(new URL("../../fixtures/formats/torn.tfstate", import.meta.url));
  writeFileSync(file(STATE), torn);
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
  assert.deepEqual(readFileSync(file(STATE)), torn);
  await (await open(context, LOCKED)).close();
  assert.equal(JSON.parse(readFileSync(file(STATE), "utf8")).resources[0].name, "a");
});

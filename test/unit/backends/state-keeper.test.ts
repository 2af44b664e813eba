// The journal and snapshots over a store in memory, which can refuse, fail and be frozen as a crash leaves it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { it, type TestContext } from "node:test";
import { OPENTOFU } from "../../../src/addresses/dialect.ts";
import { ReliableStore } from "../../../src/backends/reliable-store.ts";
import { Retrier } from "../../../src/backends/retrier.ts";
import { StateKeeper } from "../../../src/backends/state-keeper.ts";
import { EnvelopeCipher } from "../../../src/encryption/envelope.ts";
import { HttpError, Outage } from "../../../src/net/outage.ts";
import { formatState, parseState } from "../../../src/state/format.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { addressesIn, contextIn, dataObject, recordCreation } from "../../support/states.ts";

const QUICK = { patienceMs: 100, firstPauseMs: 1 };
const DENIED = new HttpError("denied", 403);
const names = (...list: string[]) => list.map((name) => `terraform_data.${name}`);
const begins = (name: string) => ({ begins: { action: "create", address: dataObject(name).address } }) as const;
const unfinishedIn = (keeper: StateKeeper) => keeper.unfinished.operations().map(({ address }) => address.name);

function remote(t: TestContext, { hasObjects = true, data = new Map<string, Uint8Array>(), ...options } = {}) {
  const surroundings = contextIn(temporaryFolder(t));
  const server = { data, calls: [] as string[], before: (_call: string) => {}, after: (_call: string) => {} };
  async function call<T>(name: string, act: () => T): Promise<T> {
    server.calls.push(name);
    await server.before(name);
    const result = act();
    await server.after(name);
    return result;
  }
  const objects = {
    location: "the journal's place",
    maxBytes: 400,
    list: () => call("list", () => [...data.keys()].filter((name) => name !== "state")),
    get: (name) => call(data.has(name) ? "get" : "get absent", () => data.get(name)),
    put: (name, content) => call("put", () => void data.set(name, content)),
    delete: (name) => call("delete", () => void data.delete(name)),
  };
  const store = {
    location: "the server",
    objects: hasObjects ? objects : undefined,
    read: () => call("read", () => data.get("state")),
    write: (content) => call("write", () => void data.set("state", content)),
    ...options,
  };
  function open(locked = true, needsAll = locked) {
    const reliable = new ReliableStore(store, new Retrier(), QUICK, QUICK);
    const unlock = locked ? async () => undefined : undefined;
    return StateKeeper.open({
      store: reliable,
      cipher: new EnvelopeCipher("state"),
      dialect: OPENTOFU,
      surroundings,
      needsAll,
      unlock,
    });
  }
  function fail(calls: RegExp, cause: Error) {
    server.before = (name) => (calls.test(name) ? Promise.reject(cause) : undefined);
  }
  const uploaded = () => parseState(data.get("state") ?? "", "the upload");
  const count = (name: string) => server.calls.filter((made) => made === name).length;
  /** Another runner, on what is stored at this moment. */
  const elsewhere = (copy = new Map(data)) => remote(t, { hasObjects, data: copy });
  return { server, open, fail, uploaded, count, elsewhere, ...surroundings };
}

/** What a runner leaves that dies with `done` only in the journal, and `begun` in flight. */
async function crashed(t: TestContext) {
  const dying = remote(t);
  const keeper = await dying.open();
  await recordCreation(keeper, dataObject("done"));
  await keeper.record(begins("begun"));
  const next = dying.elsewhere();
  await keeper.close();
  return next;
}

for (const hasObjects of [true, false]) {
  const kind = hasObjects ? "with a journal" : "without a journal";

  it(`loses no result and no operation in flight, wherever a run or a recovery dies ${kind}`, async (t) => {
    const { server, open, elsewhere } = remote(t, { hasObjects });
    const [started, reported, points] = [[], [], []];
    server.after = () => void points.push([new Map(server.data), [...started], [...reported]]);
    const keeper = await open();
    for (const name of ["a", "b", "c"]) {
      await keeper.record(begins(name));
      started.push(name);
      await keeper.record({ edits: [{ kind: "put", object: dataObject(name) }], ends: begins(name).begins });
      reported.push(name);
    }
    await keeper.close();
    assert.deepEqual([...server.data.keys()], ["state"]);
    const ofRun = points.length;
    for (const [index, [data, begun, done]] of points.entries()) {
      const unlisted = elsewhere(new Map(data));
      unlisted.fail(/list|get absent/, DENIED);
      assert.deepEqual(addressesIn((await unlisted.open(false, true)).state).slice(0, done.length), names(...done));
      const next = elsewhere(data);
      if (index < ofRun) next.server.after = () => void points.push([new Map(data), begun, done]);
      const found = await next.open();
      await found.close();
      const kept = addressesIn(found.state);
      assert.deepEqual(kept.slice(0, done.length), names(...done));
      assert.deepEqual([...kept, ...names(...unfinishedIn(found))].slice(0, begun.length), names(...begun));
      assert.ok(next.warnings.every(({ summary }) => !/does not belong/.test(summary)));
    }
  });

  it(`refuses a state that cannot be written before anything starts, ${kind}`, async (t) => {
    const { open, fail, server, dir } = remote(t, { hasObjects });
    const first = await open();
    await first.save();
    const keeper = await open();
    fail(/write/, DENIED);
    await assert.rejects(keeper.record(begins("a")), /Failed to record a change: the server: denied/);
    await keeper.close();
    assert.deepEqual([[...server.data.keys()], readdirSync(dir)], [["state"], []]);
  });

  it(`gives up on a server that stays away, and takes errored.tfstate without a warning, ${kind}`, async (t) => {
    const { open, fail, uploaded, dir } = remote(t, { hasObjects });
    const keeper = await open();
    await recordCreation(keeper, dataObject("before"));
    await Promise.all(["during", "failed"].map((name) => keeper.record(begins(name))));
    fail(/./, new Outage("no answer"));
    const result = { edits: [{ kind: "put", object: dataObject("during") }], ends: begins("during").begins };
    await assert.rejects(keeper.record(result), /Failed to record a change: the server: no answer/);
    await assert.rejects(keeper.record({ ends: begins("failed").begins }));
    await assert.rejects(keeper.record(begins("after")));
    await assert.rejects(keeper.close(), /errored\.tfstate/);

    fail(/none/, DENIED);
    const pusher = await open();
    await pusher.replace(parseState(readFileSync(path.join(dir, "errored.tfstate")), "errored"));
    assert.deepEqual(addressesIn(uploaded().state), names("before", "during"));
    assert.equal(uploaded().unfinished, undefined);
  });
}

it("writes the state twice in a run that has a journal, however many changes it makes", async (t) => {
  const { open, count } = remote(t);
  const keeper = await open();
  for (let index = 0; index < 30; index++) await recordCreation(keeper, dataObject(`a[${index}]`));
  await keeper.close();
  assert.equal(count("write"), 2);
});

for (const refused of ["list", "put", "delete"]) {
  it(`stores each result in a snapshot, at any size, where the credentials may not ${refused} beside it`, async (t) => {
    const { server, open, fail, uploaded, count } = remote(t);
    fail(new RegExp(refused), DENIED);
    const keeper = await open();
    await recordCreation(keeper, dataObject("large", "x".repeat(1_000_000)));
    await Promise.all(["a", "b", "c"].map((name) => recordCreation(keeper, dataObject(name))));
    assert.deepEqual(addressesIn(uploaded().state), names("a", "b", "c", "large"));
    await keeper.close();
    assert.deepEqual([count("write"), [...server.data.keys()]], [4, ["state"]]);
  });
}

it("reads back a write that was answered with an error, and does not repeat it", async (t) => {
  const { server, open, count } = remote(t, { hasObjects: false });
  const keeper = await open();
  server.after = (call) => (call === "write" ? Promise.reject(new HttpError("bad gateway", 502)) : undefined);
  await recordCreation(keeper, dataObject("a"));
  await keeper.close();
  assert.equal(count("write"), 2);
});

it("does not write over what another run stored during an outage", async (t) => {
  const { server, open, uploaded } = remote(t, { hasObjects: false });
  const keeper = await open();
  server.before = (call) => {
    if (call !== "write") return;
    server.data.set("state", Buffer.from('{"version":4,"serial":1,"lineage":"theirs"}'));
    throw new Outage("no answer");
  };
  await assert.rejects(keeper.record(begins("a")), /another run has changed it/);
  assert.equal(uploaded().lineage, "theirs");
});

it("leaves the store's interval between two writes of the state", async (t) => {
  const { server, open } = remote(t, { hasObjects: false, writeIntervalMs: 50 });
  const times: number[] = [];
  server.before = (call) => void (call === "write" && times.push(performance.now()));
  const keeper = await open();
  for (const name of ["a", "b"]) await recordCreation(keeper, dataObject(name));
  await keeper.close();
  assert.equal(times.length, 4);
  for (const [index, time] of times.slice(1).entries()) assert.ok(time - times[index] >= 48);
});

it("keeps an interrupted create through a failed attempt, until it is created or imported", async (t) => {
  const object = dataObject("begun");
  for (const ends of [begins("begun").begins, undefined]) {
    const { open } = await crashed(t);
    const failing = await open();
    await failing.record(begins("begun"));
    await failing.record({ edits: [], ends: begins("begun").begins });
    await failing.close();
    const settling = await open();
    assert.deepEqual(unfinishedIn(settling), ["begun"]);
    await settling.record({ edits: [{ kind: "put", object }], ends });
    await settling.close();
    assert.deepEqual(unfinishedIn(await open()), []);
  }
});

it("lets credentials that may lock but not write see a dead run's results", async (t) => {
  const { open, fail, warnings } = await crashed(t);
  fail(/write|put|delete/, DENIED);
  const keeper = await open();
  await keeper.close();
  assert.deepEqual(addressesIn(keeper.state), names("done"));
  assert.match(warnings[0].detail, /creating terraform_data\.begun/);
});

it("finds a dead run's results without listing, where an absent object is forbidden as on S3", async (t) => {
  const { open, fail, server } = await crashed(t);
  fail(/list|get absent/, DENIED);
  const keeper = await open();
  await keeper.close();
  assert.deepEqual([addressesIn(keeper.state), unfinishedIn(keeper)], [names("done"), ["begun"]]);
  assert.deepEqual([...server.data.keys()], ["state"]);
});

it("does not take credentials that expire while it reads for the end of the journal", async (t) => {
  const { open, server, count } = await crashed(t);
  server.before = (call) => (/list|get/.test(call) && count("get") !== 1 ? Promise.reject(DENIED) : undefined);
  await assert.rejects(open(), /State is not up to date/);
});

for (const [situation, arrange] of Object.entries({
  "may be listed but not read": ({ fail }) => fail(/get/, DENIED),
  "may be neither listed nor read": ({ fail }) => fail(/list|get|put|delete/, DENIED),
  "has been deleted": ({ server: { data } }) => [...data.keys()].map((name) => name === "state" || data.delete(name)),
})) {
  it(`only shows the state, or replaces it, while a dead run's journal ${situation}`, async (t) => {
    const runner = await crashed(t);
    const { open, warnings, count, dir } = runner;
    arrange(runner);
    await assert.rejects(open(), /State is not up to date.*-refresh-only.*state push -force/s);
    const reader = await open(false);
    assert.equal(warnings[0].summary, "State is not up to date");
    await assert.rejects(reader.record(begins("done")), /not up to date/);
    await assert.rejects(reader.save(), /not up to date/);
    assert.deepEqual([count("write"), readdirSync(dir)], [0, []]);
    await reader.replace(parseState(formatState(reader), "pulled"));
    await (await open()).close();
  });
}

it("serves credentials for the state alone, in silence, once the journal has been recovered", async (t) => {
  const owner = await crashed(t);
  await (await owner.open()).close();
  const { open, fail, uploaded } = owner.elsewhere();
  fail(/list|get|put|delete/, DENIED);
  const keeper = await open();
  await recordCreation(keeper, dataObject("begun"));
  await keeper.close();
  assert.deepEqual(addressesIn(uploaded().state), names("begun", "done"));
});

it("names a new journal for the changes that follow a save", async (t) => {
  const { open, elsewhere } = remote(t);
  const keeper = await open();
  await recordCreation(keeper, dataObject("a"));
  await keeper.save();
  await recordCreation(keeper, dataObject("b"));
  const next = elsewhere();
  await keeper.close();
  next.fail(/list/, DENIED);
  assert.deepEqual(addressesIn((await next.open()).state), names("a", "b"));
});

it("removes in silence the journal of a run that had stored its last snapshot", async (t) => {
  const first = remote(t);
  const keeper = await first.open();
  await recordCreation(keeper, dataObject("a"));
  first.fail(/delete/, DENIED);
  await keeper.close();
  const { open, warnings, server, count } = first.elsewhere();
  await (await open()).close();
  assert.deepEqual([warnings, count("write"), [...server.data.keys()]], [[], 0, ["state"]]);
});

/** The same once another tool has written the state, and dropped the fields that it does not know. */
async function overtaken(t: TestContext) {
  const runner = await crashed(t);
  const { state, lineage } = runner.uploaded();
  state.put(dataObject("theirs"));
  runner.server.data.set("state", Buffer.from(formatState({ state, lineage, serial: 2 })));
  return runner;
}

const copyIn = (data: Map<string, Uint8Array>) =>
  [...data].flatMap(([name, part]) => (name.startsWith("unreplayed-") ? String(part) : [])).join("");

for (const [role, refused] of Object.entries({ "may list": /none/, "may not list": /list|get absent/ })) {
  it(`names and keeps in the store a journal that another tool has overtaken, for a role that ${role}`, async (t) => {
    const { server, open, fail, elsewhere, warnings } = await overtaken(t);
    fail(refused, DENIED);
    await (await open()).close();
    assert.deepEqual(
      warnings.map(({ summary }) => summary),
      ["Journal does not belong to this state", "State has unfinished operations"],
    );
    const next = elsewhere();
    assert.deepEqual(unfinishedIn(await next.open()).sort(), ["begun", "done"]);
    assert.equal(next.warnings.length, 1);
    assert.match(copyIn(server.data), /"id":"done"/);
  });
}

for (const [role, refused] of Object.entries({ "only read it": /put/, "not read it": /list|get|put|delete/ })) {
  it(`leaves an overtaken journal for others, where the role may ${role}`, async (t) => {
    const { open, fail, elsewhere } = await overtaken(t);
    fail(refused, DENIED);
    const keeper = await open();
    await recordCreation(keeper, dataObject("later"));
    await keeper.close();
    const next = elsewhere();
    assert.deepEqual(unfinishedIn(await next.open()).sort(), ["begun", "done"]);
  });
}

it("takes no part of a journal that has ended for a whole one, whichever deletions went through", async (t) => {
  const first = remote(t);
  const keeper = await first.open();
  await recordCreation(keeper, { ...dataObject("a"), tainted: true });
  for (const name of ["a", "b"]) await recordCreation(keeper, dataObject(name));
  const amidRun = first.server.data.get("state");
  first.fail(/delete/, DENIED);
  await keeper.close();
  for (const deleted of [...first.server.data.keys()].filter((name) => name !== "state")) {
    const remains = [...first.server.data].filter(([name]) => name !== deleted);
    const { open, warnings, server } = first.elsewhere(new Map(remains));
    await (await open()).close();
    assert.deepEqual([warnings, [...server.data.keys()]], [[], ["state"]]);

    const reader = first.elsewhere(new Map([...remains, ["state", amidRun]]));
    reader.server.after = () => void reader.server.data.set("state", first.server.data.get("state"));
    assert.deepEqual([addressesIn((await reader.open(false)).state), reader.warnings], [names("a", "b"), []]);
  }
});

it("removes the journal that it set up for changes which never came", async (t) => {
  const { open, server, count } = remote(t);
  const keeper = await open();
  keeper.expectChanges();
  await keeper.close();
  assert.deepEqual([count("put"), count("write"), server.data.size], [2, 0, 0]);
});

it("says what it is waiting for, and why", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const notices: string[] = [];
  await new Retrier((notice) => notices.push(notice)).call("the server", QUICK, async (attempt) => {
    if (attempt === 1) throw new Outage("no answer");
    t.mock.timers.tick(10_000);
  });
  assert.match(notices.join(), /^Still waiting for the server.*\(no answer\)$/);
});

it("tries the state only once more after the journal has failed, although a snapshot had come due", async (t) => {
  const { server, open, count } = remote(t);
  const keeper = await open();
  t.mock.timers.enable({ apis: ["setTimeout"] });
  await recordCreation(keeper, dataObject("a"));
  server.before = () => {
    t.mock.timers.tick(10_000);
    throw new Error("refused");
  };
  await assert.rejects(keeper.record(begins("b")));
  await assert.rejects(keeper.close(), /errored\.tfstate/);
  assert.equal(count("write"), 2);
});

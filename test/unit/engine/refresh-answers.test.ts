import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTarget } from "../../../src/addresses/parse.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { layers, many, SlowCloud } from "../../support/slow-cloud.ts";

async function cloudWith(t, config) {
  const cloud = new SlowCloud(t);
  await cloud.setUp(config);
  return cloud;
}

const item = (name, body = "") => `resource "cloud_item" "${name}" {\n name = "${name}"\n ${body}\n}\n`;
const CHAIN = item("a") + item("b", "note = cloud_item.a.address") + item("c", "note = cloud_item.b.address");
const namesRead = (cloud) => cloud.reads.map(({ name }) => name).sort();

const MISBEHAVIOURS = {
  fails: { fails: true },
  "reports objects as gone": { hides: true },
  "leaves out an argument": { garbles: { name: null } },
  "leaves out what only others use": { garbles: { address: "" } },
};

for (const [what, fate] of Object.entries(MISBEHAVIOURS)) {
  test(`a provider that ${what} under load still gives the right plan`, async (t) => {
    const config = layers(3, 40);
    const cloud = await cloudWith(t, config);
    cloud.items.get("l2-5").note = "drifted";
    cloud.items.delete("l2-6");
    cloud.fate = () => (cloud.open.length > 12 ? fate : {});
    assert.deepEqual((await cloud.plan(config)).actions, { "l2-5": "update", "l2-6": "create" });
    assert.ok(cloud.peak > 12);
  });

  test(`a provider that ${what} until an object's dependency has been read still gives the right plan`, async (t) => {
    const cloud = await cloudWith(t, CHAIN);
    cloud.fate = ({ name }) => (name === "b" && !cloud.readsOf("a").some(({ ended }) => ended) ? fate : {});
    const { actions, drift } = await cloud.plan(CHAIN);
    assert.deepEqual([actions, drift], [{}, []]);
  });
}

test("configurations of one provider that share a quota leave each other room to read again", async (t) => {
  const config = `provider "cloud" { alias = "other" }\n${many("a", 80)}${many("b", 80, "provider = cloud.other")}`;
  const cloud = await cloudWith(t, config);
  cloud.fate = () => ({ hides: cloud.open.length > 10 });
  assert.deepEqual((await cloud.plan(config)).actions, {});
});

test("a count that a hurried read has garbled deletes nothing", async (t) => {
  const config = item("a") + item("b", "note = cloud_item.a.address") + many("c", 'cloud_item.b.address == "" ? 0 : 1');
  const cloud = await cloudWith(t, config);
  cloud.fate = ({ name, began }) => (name === "b" && began === 0 ? { garbles: { address: "" } } : {});
  assert.deepEqual((await cloud.plan(config)).actions, {});
});

test("a hurried read is believed if its drift changes nothing, and a true error is reported once", async (t) => {
  const cloud = await cloudWith(t, CHAIN);
  cloud.items.get("c").address = "elsewhere";
  const { actions, drift } = await cloud.plan(CHAIN);
  assert.deepEqual([actions, drift.length, namesRead(cloud)], [{}, 1, ["a", "b", "c"]]);
  cloud.fate = ({ name }) => ({ fails: name === "c" });
  await assert.rejects(cloud.plan(CHAIN), ({ diagnostics }) => {
    assert.deepEqual(
      diagnostics.map(({ address, summary }) => [address, summary]),
      [["cloud_item.c", "Too many requests"]],
    );
    return true;
  });
});

test("a value that differs on every read does not keep a plan from ending", async (t) => {
  const cloud = await cloudWith(t, CHAIN);
  cloud.fate = ({ name }) => (name === "b" ? { garbles: { address: `at-${cloud.now}` } } : {});
  assert.deepEqual((await cloud.plan(CHAIN)).actions, { c: "update" });
});

test("only what the selection reaches is read", async (t) => {
  const config = CHAIN + many("wide", 2);
  const cloud = await cloudWith(t, config + item("orphan"));
  const readWith = async (selection, options) => {
    cloud.reads = [];
    const [targets = [], excludes = []] = [selection.target, selection.exclude].map(
      (text) => text && [parseTarget(text)],
    );
    await cloud.plan(config, { selection: { targets, excludes }, ...options });
    return namesRead(cloud);
  };
  assert.deepEqual(await readWith({ target: "cloud_item.b" }), ["a", "b"]);
  assert.deepEqual(
    cloud.reads.map(({ began }) => began),
    [0, 0],
  );
  assert.deepEqual(await readWith({ target: "cloud_item.wide[1]" }), ["wide-1"]);
  assert.deepEqual(await readWith({ exclude: "cloud_item.b" }), ["a", "orphan", "wide-0", "wide-1"]);
  assert.deepEqual(await readWith({ target: "cloud_item.c" }, { mode: "destroy" }), ["c"]);
  assert.deepEqual(await readWith({}, { refresh: false }), []);
});

test("an object that is given to another provider configuration is read only through that one", async (t) => {
  const providers = 'provider "cloud" { region = "old" }\nprovider "cloud" {\n alias = "new"\n region = "new"\n}\n';
  const cloud = await cloudWith(t, providers + CHAIN);
  await cloud.plan(providers + CHAIN.replace('name = "c"', 'name = "c"\n provider = cloud.new'));
  assert.deepEqual(
    cloud.readsOf("c").map(({ region }) => region),
    ["new"],
  );
});

test("moved, forgotten and imported objects are each read once", async (t) => {
  const cloud = await cloudWith(t, CHAIN);
  cloud.items.set("d", { name: "d", address: "at-d" });
  const config = `${item("a")}${item("d")}
    resource "cloud_item" "renamed" {\n name = "b"\n note = cloud_item.a.address\n}
    moved {\n from = cloud_item.b\n to = cloud_item.renamed\n}
    removed {\n from = cloud_item.c\n lifecycle { destroy = false }\n}
    import {\n to = cloud_item.d\n id = "d"\n}`;
  assert.deepEqual((await cloud.plan(config)).actions, { c: "forget" });
  assert.deepEqual(namesRead(cloud), ["a", "b", "c", "d"]);
});

test("no read begins after an interrupt, and none is left open", async (t) => {
  const config = layers(10, 20);
  const cloud = await cloudWith(t, config);
  cloud.fate = () => {
    if (cloud.reads.length === 25) cloud.bench.controller.abort();
    return {};
  };
  await assert.rejects(cloud.plan(config), /Interrupted/);
  assert.deepEqual([cloud.reads.length, cloud.open.length], [25, 0]);
});

test("a minimal refresh reads what would change and what that depends on, each once", async (t) => {
  const data = 'data "cloud_item" "d" { name = "wide-0" }\n';
  const rest = `${many("wide", 3)}${data}`;
  const cloud = await cloudWith(t, many("wide", 3));
  await cloud.setUp(CHAIN + rest);
  const idle = await cloud.plan(CHAIN + rest, { minimalRefresh: true });
  assert.deepEqual([idle.actions, idle.unread, namesRead(cloud)], [{}, 6, ["wide-0"]]);

  cloud.reads = [];
  cloud.items.delete("wide-2");
  const edited = CHAIN.replace("cloud_item.a.address", '"${cloud_item.a.address}!"');
  const { actions, unread } = await cloud.plan(edited + rest, { minimalRefresh: true });
  assert.deepEqual([actions, unread, namesRead(cloud)], [{ b: "update" }, 4, ["a", "b", "wide-0"]]);
});

test("a minimal refresh follows the changes that its own findings bring", async (t) => {
  const config = CHAIN + item("other", "note = cloud_item.a.address") + item("apart");
  const cloud = await cloudWith(t, config);
  cloud.items.get("a").address = "moved";
  cloud.items.delete("other");
  const edited = config.replace("cloud_item.b.address", '"${cloud_item.b.address}!"');
  const { actions, unread } = await cloud.plan(edited, { minimalRefresh: true });
  assert.deepEqual([actions, unread], [{ b: "update", c: "update", other: "create" }, 1]);
});

test("a minimal refresh drops a change that was already made outside, and the deletion of what is gone", async (t) => {
  const cloud = await cloudWith(t, item("a") + item("b"));
  cloud.items.get("a").note = "done";
  cloud.items.delete("b");
  const { actions, unread } = await cloud.plan(item("a", 'note = "done"'), { minimalRefresh: true });
  assert.deepEqual([actions, unread], [{}, 0]);
});

test("a large unchanged object still has its attributes and their sensitivity", async (t) => {
  const config = `${item("a", `note = sensitive("${"x".repeat(2000)}")`)}${item("b", "note = cloud_item.a.note")}`;
  const cloud = await cloudWith(t, config);
  const { actions, changes } = await cloud.plan(config);
  assert.deepEqual(actions, {});
  assert.deepEqual(
    changes.map(({ after }) => [toPlain(after).note.length, after.entries.get("note").marks]),
    [
      [2000, 1],
      [2000, 1],
    ],
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { layers, many, SlowCloud } from "../../support/slow-cloud.ts";

async function cloudWith(t, config) {
  const cloud = new SlowCloud(t);
  await cloud.setUp(config);
  return cloud;
}

const lastEnd = (reads) => Math.max(...reads.map(({ ended }) => ended));

/** Gives the time of a read under a quota of so many a second, for a provider that retries. */
function throttled(cloud, perSecond) {
  let free = 0;
  return () => {
    free = Math.max(free, cloud.now) + 1000 / perSecond;
    return { takes: Math.max(100, free - cloud.now) };
  };
}

test("refreshes begin at ten, and widen while latency holds", async (t) => {
  const config = many("a", 400);
  const cloud = await cloudWith(t, config);
  const { actions, took } = await cloud.plan(config);
  assert.deepEqual([actions, cloud.reads.length], [{}, 400]);
  assert.equal(cloud.reads.filter(({ began }) => began === 0).length, 10);
  assert.ok(took <= 600, `${took} ms`);
});

test("a deep graph is read as fast as a wide one, and each object is reported once", async (t) => {
  const config = layers(40, 5);
  const cloud = await cloudWith(t, config);
  const { actions, took } = await cloud.plan(config);
  assert.deepEqual([actions, cloud.reads.length], [{}, 200]);
  assert.ok(took <= 500, `${took} ms`);
  const count = (wanted) => cloud.bench.events.filter(({ type }) => type === wanted).length;
  assert.deepEqual([count("step-start"), count("step-complete")], [200, 200]);
});

test("refreshes back off when latency rises", async (t) => {
  const config = many("a", 400);
  const cloud = await cloudWith(t, config);
  cloud.fate = throttled(cloud, 20);
  await cloud.plan(config);
  const typical = cloud.reads.map(({ among }) => among).sort((a, b) => a - b)[200];
  assert.ok(typical <= 40, `${typical} at once`);
});

test("refreshes back off when reads fail, and seldom try again", async (t) => {
  const config = many("a", 400);
  const cloud = await cloudWith(t, config);
  cloud.fate = () => ({ fails: cloud.open.length > 12 });
  assert.deepEqual((await cloud.plan(config)).actions, {});
  assert.ok(cloud.reads.length < 440, `${cloud.reads.length} reads`);
});

for (const parallelism of [1, 4, 25]) {
  test(`a parallelism of ${parallelism} is a limit on all reads together`, async (t) => {
    const config = `${layers(4, 30)}data "cloud_item" "d" {\n count = 30\n name = cloud_item.l0[0].name\n}`;
    const cloud = await cloudWith(t, config);
    cloud.items.delete("l3-7");
    assert.deepEqual((await cloud.plan(config, { parallelism })).actions, { "l3-7": "create" });
    assert.equal(cloud.peak, parallelism);
  });
}

test("data sources keep their order, and are never read in a crowd", async (t) => {
  const data = 'data "cloud_item" "d" {\n count = 30\n name = cloud_item.l1[0].name\n}';
  const config = layers(10, 30) + data;
  const cloud = await cloudWith(t, config);
  await cloud.plan(config);
  const reads = cloud.reads.filter(({ type }) => type === "data");
  assert.deepEqual([reads.length, Math.max(...reads.map(({ among }) => among))], [30, 10]);
  assert.ok(reads[0].began >= cloud.readsOf("l1-0")[0].ended);
  assert.ok(cloud.peak > 50);
});

test("types of different cost are each judged by their own latency", async (t) => {
  const config = many("cheap", 200) + many("dear", 200, "", "cloud_bucket");
  const cloud = await cloudWith(t, config);
  cloud.fate = ({ type }) => ({ takes: type === "cloud_bucket" ? 1500 : 100 });
  const { took } = await cloud.plan(config);
  assert.ok(took <= 5 * 1500, `${took} ms`);
  assert.ok(lastEnd(cloud.reads.filter(({ type }) => type === "cloud_item")) <= 1000);
});

test("a throttled type does not hold back the others", async (t) => {
  const config = many("record", 100, "", "cloud_record") + many("a", 400);
  const cloud = await cloudWith(t, config);
  const slowly = throttled(cloud, 5);
  cloud.fate = ({ type }) => (type === "cloud_record" ? slowly() : {});
  await cloud.plan(config);
  assert.ok(lastEnd(cloud.reads.filter(({ type }) => type === "cloud_item")) <= 1000);
});

test("a throttled provider configuration does not hold back another", async (t) => {
  const providers = 'provider "cloud" { region = "slow" }\nprovider "cloud" {\n alias = "fast"\n region = "fast"\n}\n';
  const config = providers + many("slow", 100) + many("fast", 400, "provider = cloud.fast");
  const cloud = await cloudWith(t, config);
  const slowly = throttled(cloud, 5);
  cloud.fate = ({ region }) => (region === "slow" ? slowly() : {});
  const { took } = await cloud.plan(config);
  assert.ok(lastEnd(cloud.reads.filter(({ region }) => region === "fast")) <= 600);
  assert.ok(took <= 20_500, `${took} ms`);
});

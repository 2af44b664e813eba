import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep, setImmediate as tick } from "node:timers/promises";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { objectValue, stringValue } from "../../../src/values/value.ts";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const COUNT = 200;
const WIDE = `resource "cloud_thing" "wide" {\n count = ${COUNT}\n label = count.index\n}`;

/** Plans the wide configuration, and from then on watches the provider. Time passes only as `takes` says for each change. */
async function watched(
  t,
  { parallelism, takes = () => 0, waitsFor = () => undefined, alter = (answer) => answer } = {},
) {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const cloud = new StrictCloud();
  const open = { plan: 0, apply: 0 };
  const most = { plan: 0, apply: 0, together: 0, intents: 0 };
  const intents = new Set();
  const plannedAt = new Map();
  const ages = [];
  let isApplying = false;

  async function occupy(kind) {
    most[kind] = Math.max(most[kind], ++open[kind]);
    most.together = Math.max(most.together, open.plan + open.apply);
    await tick();
    await tick();
    open[kind]--;
  }
  async function plan(request) {
    if (!isApplying) return cloud.provider.plan(request);
    const { label } = toPlain(request.config);
    const isCrowded = open.plan + open.apply >= 10;
    plannedAt.set(label, now);
    await occupy("plan");
    return alter(await cloud.provider.plan(request), { label, isCrowded });
  }
  async function apply(request) {
    const { label } = toPlain(request.config);
    ages.push(now - plannedAt.get(label));
    await occupy("apply");
    await waitsFor(label);
    now += takes(label);
    return cloud.provider.apply(request);
  }
  const bench = new Bench(cloud.package({ plan, apply }));
  const record = bench.record.bind(bench);
  bench.record = (entry) => {
    if (entry.begins) intents.add(entry.begins.address.key);
    if (entry.ends) intents.delete(entry.ends.address.key);
    most.intents = Math.max(most.intents, intents.size);
    return record(entry);
  };
  const planned = await bench.plan(WIDE, { parallelism });
  isApplying = true;
  return { apply: planned.apply, bench, cloud, most, ages, intents };
}

test("quick changes are planned as they wait, and no more than ten are made at once", async (t) => {
  const { apply, cloud, most } = await watched(t);
  await apply();
  assert.equal(cloud.things.size, COUNT);
  assert.ok(most.together > 10);
  assert.equal(most.apply, 10);
});

test("the intents of quick changes are recorded ahead, up to a bound", async (t) => {
  const { apply, most } = await watched(t);
  await apply();
  assert.ok(most.intents > 20 && most.intents <= 60, `${most.intents} intents were open`);
});

test("an intent that was recorded ahead is taken back if its change is not made", async (t) => {
  const takes = (label) => {
    if (label === "120") bench.controller.abort();
    return 0;
  };
  const { apply, bench, cloud, intents } = await watched(t, { takes });
  await assert.rejects(apply(), /Interrupted/);
  assert.ok(cloud.things.size <= 130);
  assert.deepEqual([...intents], []);
});

test("an intent that was recorded ahead is taken back while slow changes hold every slot", async (t) => {
  let resume = () => {};
  const stalled = new Promise((resolve) => (resume = resolve));
  const waitsFor = (label) => Number(label) >= 100 && stalled;
  const { apply, cloud, intents } = await watched(t, { waitsFor });
  const applying = apply();
  while (cloud.things.size < 100 || intents.size > 10) await sleep(20);
  assert.deepEqual([...intents], [100, 101, 102, 103, 104, 105, 106, 107, 108, 109]);
  resume();
  await applying;
  assert.equal(cloud.things.size, COUNT);
});

test("a change that waits for an API is planned in its slot", async (t) => {
  const { apply, most } = await watched(t, { takes: () => 100 });
  await apply();
  assert.equal(most.together, 10);
});

test("a parallelism that was given holds for final plans", async (t) => {
  const { apply, most } = await watched(t, { parallelism: 10 });
  await apply();
  assert.equal(most.together, 10);
});

test("a final plan that has waited for long is made again", async (t) => {
  const { apply, ages } = await watched(t, { takes: (label) => (label === "120" ? 60_000 : 0) });
  await apply();
  // Only those that held a slot meanwhile can have been planned before the slow change.
  assert.ok(ages.filter((age) => age > 0).length < 10);
});

test("a final plan that fails ahead of its slot is made again there", async (t) => {
  const refused = new Set();
  const alter = (answer, { label, isCrowded }) => {
    if (!isCrowded || refused.has(label) || Number(label) < 100) return answer;
    refused.add(label);
    return { ...answer, diagnostics: [error("Too many requests", "")] };
  };
  const { apply, cloud } = await watched(t, { alter });
  await apply();
  assert.ok(refused.size > 0);
  assert.equal(cloud.things.size, COUNT);
});

test("a change whose early final plan contradicts the approved one is not made", async (t) => {
  const alter = (answer, { label }) => {
    if (label !== "150") return answer;
    const value = objectValue([...answer.value.entries, ["label", stringValue("other")]]);
    return { ...answer, value, legacyTypeSystem: true };
  };
  const { apply, cloud } = await watched(t, { alter });
  await assert.rejects(apply(), /inconsistent final plan/);
  assert.equal(cloud.things.size, COUNT - 1);
});

/** Plans the wide configuration with a provider that takes this long, and refuses more than `bears` plans at once. */
async function planning(t, { parallelism, takes = 0, bears = Number.POSITIVE_INFINITY } = {}) {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const cloud = new StrictCloud();
  let open = 0;
  let most = 0;
  async function plan(request) {
    most = Math.max(most, ++open);
    const isRefused = open > bears;
    await tick();
    await tick();
    now += takes;
    open--;
    const answer = await cloud.provider.plan(request);
    return isRefused ? { ...answer, diagnostics: [error("Too many requests", "")] } : answer;
  }
  const { plan: made } = await new Bench(cloud.package({ plan })).plan(WIDE, { parallelism });
  assert.equal(made.changes.filter(({ action }) => action === "create").length, COUNT);
  return most;
}

test("up to fifty quick objects are planned at once", async (t) => {
  const most = await planning(t);
  assert.ok(most > 10 && most <= 50, `${most} at once`);
});

test("ten objects are planned at once if they wait for an API, or the parallelism was given", async (t) => {
  assert.equal(await planning(t, { takes: 100 }), 10);
  assert.equal(await planning(t, { parallelism: 10 }), 10);
});

test("a provider that refuses a crowd of quick plans still gives the whole plan", async (t) => {
  assert.ok((await planning(t, { bears: 10 })) > 10);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { objectValue, stringValue } from "../../../src/values/value.ts";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const COUNT = 200;
const WIDE = `resource "cloud_thing" "wide" {\n count = ${COUNT}\n label = count.index\n}`;

/** Plans the wide configuration, and from then on watches the provider. Time passes only as `takes` says for each change. */
async function watched(t, { parallelism, takes = () => 0, alter = (answer) => answer } = {}) {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const cloud = new StrictCloud();
  const open = { plan: 0, apply: 0 };
  const most = { plan: 0, apply: 0, together: 0 };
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
    now += takes(label);
    return cloud.provider.apply(request);
  }
  const planned = await new Bench(cloud.package({ plan, apply })).plan(WIDE, { parallelism });
  isApplying = true;
  return { apply: planned.apply, cloud, most, ages };
}

test("quick changes are planned as they wait, and no more than ten are made at once", async (t) => {
  const { apply, cloud, most } = await watched(t);
  await apply();
  assert.equal(cloud.things.size, COUNT);
  assert.ok(most.together > 10);
  assert.equal(most.apply, 10);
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

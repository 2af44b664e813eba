import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { error, TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { ConcurrencyLimiter } from "../../../src/engine/concurrency-limiter.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";
import { StrictCloud, THING } from "../../support/strict-cloud.ts";

test("a failure does not abandon the instances that are still waiting to be evaluated", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  const modules = {
    ".": `
      resource "cloud_thing" "seed" {}
      output "broken" { value = tonumber(cloud_thing.seed.id) }
      resource "cloud_thing" "wide" { count = 200 }
      module "many" {
        source = "./child"
        count  = 300
      }`,
    child: 'resource "cloud_thing" "one" {}',
  };
  await assert.rejects(bench.apply(modules), /Invalid function argument/);
  assert.equal(bench.state.objects().length, 501);
});

test("an interrupt ends an apply whose instances are mostly still waiting", async () => {
  const cloud = new StrictCloud();
  const apply = (request) => {
    bench.controller.abort();
    return cloud.provider.apply(request);
  };
  const bench = new Bench(cloud.package({ apply }));
  const text = 'resource "cloud_thing" "wide" { count = 200 }';
  await assert.rejects(bench.apply(text, { parallelism: 1 }), /Interrupted/);
  assert.equal(bench.state.objects().length, 1);
});

const WIDE = 'resource "cloud_thing" "wide" {\n count = 100\n label = count.index\n}';

/** A bench with a hundred objects, whose provider counts its calls from then on. Reads are slow. */
async function crowded(objection = () => []) {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(WIDE);
  const calls = { validate: 0, upgrade: 0, read: 0, plan: 0 };
  const load = { now: 0, most: 0, reads: 0, mostReads: 0 };
  const answers = { ...cloud.provider, validate: async (request) => ({ diagnostics: objection(request) }) };
  const counting = (name) => async (request) => {
    calls[name]++;
    load.most = Math.max(load.most, ++load.now);
    if (name === "read") load.mostReads = Math.max(load.mostReads, ++load.reads);
    for (let turn = name === "read" ? 5 : 1; turn > 0; turn--) await tick();
    load.now--;
    if (name === "read") load.reads--;
    return answers[name](request);
  };
  bench.package = cloud.package(Object.fromEntries(Object.keys(calls).map((name) => [name, counting(name)])));
  return { bench, calls, load };
}

test("no call is made twice, and a parallelism that was given holds for reads", async () => {
  const { bench, calls, load } = await crowded();
  const { plan } = await bench.plan(WIDE, { parallelism: 10 });
  assert.deepEqual([...new Set(plan.changes.map(({ action }) => action))], ["no-op"]);
  // One validation is that of the block, before planning.
  assert.deepEqual(calls, { validate: 101, upgrade: 100, read: 100, plan: 100 });
  assert.ok(load.mostReads <= 10);
});

test("no call is made ahead of a slot when the parallelism has been lowered", async () => {
  const { bench, load } = await crowded();
  await bench.plan(WIDE, { parallelism: 3 });
  assert.equal(load.most, 3);
});

test("an objection that comes ahead of a slot is reported for its own instance", async () => {
  const { bench } = await crowded(({ config }) => (toPlain(config).label === "57" ? [error("Bad label", "")] : []));
  await assert.rejects(bench.plan(WIDE), ({ diagnostics }) => {
    assert.deepEqual(
      diagnostics.map(({ summary, address }) => [summary, address]),
      [["Bad label", "cloud_thing.wide[57]"]],
    );
    return true;
  });
});

/** Applies one thing, after `disturb` has met its final plan. */
async function disturbedApply(disturb, failure) {
  const cloud = new StrictCloud();
  let plans = 0;
  const plan = async (request) => {
    if (++plans === 2) disturb(bench);
    return cloud.provider.plan(request);
  };
  const bench = new Bench(cloud.package({ plan }));
  await assert.rejects(bench.apply('resource "cloud_thing" "a" {}'), failure);
  assert.equal(cloud.things.size, 0);
  return bench.entries.filter(({ begins, ends }) => begins ?? ends).map((entry) => Object.keys(entry).join());
}

test("an intent is taken back when the final plan fails", async () => {
  const crash = () => {
    throw new TufaError([error("Provider crashed", "")]);
  };
  assert.deepEqual(await disturbedApply(crash, /Provider crashed/), ["begins", "ends"]);
});

test("an interrupt during the final plan leaves the change unmade", async () => {
  assert.deepEqual(await disturbedApply((bench) => bench.controller.abort(), /Interrupted/), ["begins", "ends"]);
});

test("a change whose intent cannot be recorded is not made", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  bench.record = async ({ begins }) => {
    if (begins) throw new TufaError([error("Disk full", "")]);
  };
  await assert.rejects(bench.apply('resource "cloud_thing" "a" {}'), /Disk full/);
  assert.equal(cloud.things.size, 0);
});

test("changes do not outrun a store that is slow to take their results", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  const record = bench.record.bind(bench);
  let stored = 0;
  let mostUnstored = 0;
  // Entries become durable in order, as with any recorder.
  let durable = Promise.resolve();
  bench.record = async (entry) => {
    const earlier = durable;
    const recorded = record(entry);
    durable = Promise.all([earlier, recorded]).then(async () => {
      if (!entry.ends) return;
      for (let turn = 0; turn < 20; turn++) await tick();
      mostUnstored = Math.max(mostUnstored, cloud.things.size - stored++);
    });
    await durable;
  };
  await bench.apply(WIDE, { parallelism: 4 });
  assert.equal(mostUnstored, 4);
});

test("no instance is planned when the resources of many modules go past the limit", async () => {
  const cloud = new StrictCloud();
  let plans = 0;
  const plan = (request) => {
    plans++;
    return cloud.provider.plan(request);
  };
  const modules = {
    ".": 'module "many" {\n source = "./child"\n count = 16000\n}',
    child: 'resource "cloud_thing" "ten" { count = 10 }',
  };
  await assert.rejects(new Bench(cloud.package({ plan })).plan(modules), /Limit exceeded/);
  assert.equal(plans, 0);
});

/** A bench whose provider notes each endpoint that it is asked to check, and refuses "bad". */
function checking() {
  const checked = [];
  const validateConfig = async (config) => {
    const { endpoint } = toPlain(config);
    checked.push(endpoint);
    return { diagnostics: endpoint === "bad" ? [error("Bad endpoint", "Not this one.")] : [] };
  };
  const types = { "managed cloud_thing": { version: 0, block: THING } };
  const config = blockOf({ endpoint: { type: stringType, optional: true } });
  return { checked, bench: new Bench(packageOf(types, { ...new StrictCloud().provider, validateConfig }, config)) };
}

const withEndpoint = (expression) => `
  variable "endpoint" { default = "" }
  provider "cloud" { endpoint = ${expression} }
  resource "cloud_thing" "a" {}`;

test("a provider checks one configuration once", async () => {
  const { bench, checked } = checking();
  await bench.apply(withEndpoint('"here"'));
  assert.deepEqual(checked, ["here"]);
});

test("a provider checks its configuration again when more of it is known", async () => {
  const { bench, checked } = checking();
  await assert.rejects(bench.plan(withEndpoint("var.endpoint"), { variables: { endpoint: "bad" } }), /Bad endpoint/);
  assert.deepEqual(checked, [undefined, "bad"]);
});

test("work still begins when all that was prepared before it fails without taking a slot", async () => {
  const limiter = new ConcurrencyLimiter(10);
  const preparing = Array.from({ length: 300 }, () => limiter.room());
  let hasBegun = false;
  limiter.pace().then(() => {
    hasBegun = true;
  });
  await Promise.all(preparing);
  await tick();
  assert.ok(hasBegun);
});

test("a plan ends when hundreds of instances fail before they have a slot", async () => {
  const text = 'resource "cloud_thing" "wide" {\n count = 500\n label = ["a"][count.index]\n}';
  await assert.rejects(new Bench(new StrictCloud().package()).plan(text), /Invalid index/);
});

test("a configured provider validates what it accepted before it was configured, and only once", async () => {
  const cloud = new StrictCloud();
  let validations = 0;
  const validate = async () => {
    validations++;
    return { diagnostics: [] };
  };
  await new Bench(cloud.package({ validate })).apply('resource "cloud_thing" "a" { label = "x" }');
  assert.equal(validations, 2);
});

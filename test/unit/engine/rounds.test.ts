import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseInstance, parseTarget } from "../../../src/addresses/parse.ts";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { requireProgress } from "../../../src/engine/deferral/progress.ts";
import { deferredLine } from "../../../src/render/deferred.ts";
import { fromPlain } from "../../../src/values/plain.ts";
import { Bench } from "../../support/engine.ts";
import { program, programBench, requireLedger } from "../../support/program-bench.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const DEFER = { allowDeferral: true };
const held = ({ state }) =>
  state
    .objects()
    .map(({ address }) => formatInstance(address))
    .sort();
const waiting = ({ deferred }) => deferred.map(deferredLine);

async function applyInRounds(bench, modules) {
  const plans = [];
  do {
    const { plan, apply } = await bench.plan(modules, DEFER);
    requireProgress(plan, plans);
    await apply();
    plans.push(plan);
  } while (plans.at(-1).deferred.length > 0);
  return plans;
}

const SEED = 'resource "cloud_thing" "seed" {}\n';

test("without deferral, the error names the flag and follows the value to its origin", async () => {
  const modules = {
    ".": 'module "m" { source = "./m" }\nlocals { keys = [module.m.id] }\nresource "cloud_thing" "a" { for_each = toset(local.keys) }',
    m: `${SEED}output "id" { value = cloud_thing.seed.id }`,
  };
  await assert.rejects(
    new Bench(new StrictCloud().package()).plan(modules),
    /module\.m\.cloud_thing\.seed\.id.*-allow-deferral/s,
  );
});

test("what follows a deferred module is deferred, even through an output that no resource is behind", async () => {
  const bench = new Bench(new StrictCloud().package());
  const plans = await applyInRounds(bench, {
    ".": `${SEED}
      module "m" {
        source = "./m"
        count  = length(cloud_thing.seed.id) > 0 ? 1 : 0
      }
      resource "cloud_thing" "after" { label = module.m[0].constant }
      resource "cloud_thing" "apart" {}`,
    m: 'output "constant" { value = "x" }',
  });
  assert.deepEqual(waiting(plans[0]), [
    "cloud_thing.after waits for module.m, which is deferred",
    "module.m waits for cloud_thing.seed.id",
  ]);
  assert.equal(plans.length, 2);
  assert.deepEqual(held(bench), ["cloud_thing.after", "cloud_thing.apart", "cloud_thing.seed"]);
  assert.deepEqual(bench.state.objects().find(({ address }) => address.name === "after").dependencies, [
    "cloud_thing.seed",
  ]);
});

test("one instance of a module does not wait for what another defers", async () => {
  const bench = new Bench(new StrictCloud().package());
  const { plan } = await bench.plan(
    {
      ".": `${SEED}module "m" {\n source = "./m"\n for_each = { known = "k", late = cloud_thing.seed.id }\n key = each.value\n}`,
      m: 'variable "key" {}\nresource "cloud_thing" "a" { for_each = toset([var.key]) }\nresource "cloud_thing" "b" { depends_on = [cloud_thing.a] }',
    },
    DEFER,
  );
  assert.deepEqual(
    waiting(plan).map((line) => line.split(" ")[0]),
    ['module.m["late"].cloud_thing.a', 'module.m["late"].cloud_thing.b'],
  );
});

test("deferred objects, what they use and the outputs made of them all stay", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  const output = 'output "apps" { value = keys(cloud_thing.app) }';
  await bench.apply(
    `resource "cloud_thing" "net" {}\nresource "cloud_thing" "app" {\n for_each = toset(["a"])\n parents = [cloud_thing.net.id]\n}\n${output}`,
  );
  const next = `${SEED}resource "cloud_thing" "app" { for_each = toset([cloud_thing.seed.id]) }\n${output}`;
  await bench.apply(next, DEFER);
  assert.deepEqual(held(bench), ['cloud_thing.app["a"]', "cloud_thing.net", "cloud_thing.seed"]);
  assert.equal(bench.state.outputs.get("apps").value.items[0].value, "a");
  await applyInRounds(bench, next);
  assert.deepEqual(held(bench), ['cloud_thing.app["thing-3"]', "cloud_thing.seed"]);
  assert.deepEqual(cloud.refusals, []);
});

test("a resource waits for its import, and is not created meanwhile", async () => {
  const cloud = new StrictCloud();
  cloud.things.set("old", { id: "old" });
  const found = async ({ id }) => ({
    diagnostics: [],
    objects: [{ type: "cloud_thing", ...(await cloud.provider.read({ prior: { value: fromPlain({ id }) } })) }],
  });
  const bench = new Bench(cloud.package({ import: found }));
  const plans = await applyInRounds(
    bench,
    `${SEED}resource "cloud_thing" "db" {}
    import {
      for_each = cloud_thing.seed.id != "" ? ["old"] : []
      to       = cloud_thing.db
      id       = each.value
    }`,
  );
  assert.deepEqual(waiting(plans[0]), ["cloud_thing.db waits for cloud_thing.seed.id"]);
  assert.equal(cloud.things.size, 2);
});

test("what a provider defers waits a round, and is an error without deferral", async () => {
  const cloud = new StrictCloud();
  const plan = async (call) => ({
    ...(await cloud.provider.plan(call)),
    deferral: call.address.key === 1 && cloud.things.size === 0 ? "absent_prereq" : undefined,
  });
  const config =
    'resource "cloud_thing" "a" { count = 2 }\nresource "cloud_thing" "b" { links = cloud_thing.a[*].id }\noutput "second" { value = cloud_thing.a[1].id }';
  const bench = new Bench(cloud.package({ plan }));
  await assert.rejects(bench.plan(config), /Provider deferred its answer.*-allow-deferral/s);
  const [first] = await applyInRounds(bench, config);
  assert.deepEqual(
    first.deferred.map(({ reason }) => reason),
    ["absent_prereq", "deferred_prereq"],
  );
  assert.equal(cloud.things.size, 3);
});

test("rounds that get no nearer end in an error that names the unknown", async () => {
  const never = 'resource "cloud_thing" "a" { for_each = toset([uuid()]) }';
  await assert.rejects(
    applyInRounds(new Bench(new StrictCloud().package()), never),
    /no progress.*cloud_thing\.a waits for the result of a function/s,
  );
  const circling =
    'resource "cloud_thing" "seed" { generation = length(uuid()) }\nresource "cloud_thing" "a" { for_each = toset([cloud_thing.seed.id]) }';
  await assert.rejects(
    applyInRounds(new Bench(new StrictCloud().package()), circling),
    /deferred again.*cloud_thing\.seed\.id/s,
  );
});

test("a program waits for a plain variable and for what it reads, and drops nothing meanwhile", async (t) => {
  const inner = program(
    'item("inner", { note: vars.key }); return { key: vars.key };',
    'variables: { key: { type: "string" } },',
    "..",
  );
  const root = (seed) =>
    program(
      `const seed = item("${seed}");
       const called = modules.inner.call("inner", { key: seed.id });
       item("follower", { note: called.key });
       item("last", {}, { key: await read(seed.id) });`,
      'modules: { inner: { source: "./inner" } },',
    ).replace("{ all,", "{ read, all,");
  const bench = await programBench(t, { "main.tufa.ts": root("one"), "inner/main.tufa.ts": inner });
  const first = await bench.workspace.plan(DEFER);
  assert.deepEqual(
    first.deferred.map(({ address }) => address),
    ["", "ledger_item.follower", "module.inner"],
  );
  assert.equal((await bench.workspace.apply(first)).complete, false);
  assert.equal((await bench.apply(DEFER)).complete, true);
  bench.operations();

  bench.write("main.tufa.ts", root("two"));
  await bench.apply(DEFER);
  assert.deepEqual(bench.operations(), ["create two"]);
  await bench.apply(DEFER);
  assert.deepEqual(await bench.actions(), {});
});

test("HCL waits for a program that it calls", async (t) => {
  const bench = await programBench(t, {
    "main.tf": `${requireLedger(".")}
      resource "ledger_item" "seed" { name = "seed" }
      module "p" {
        source = "./p"
        key    = ledger_item.seed.id
      }
      resource "ledger_item" "after" { name = module.p.key }`,
    "p/main.tufa.ts": program(
      'item("inner"); return { key: vars.key };',
      'variables: { key: { type: "string" } },',
      "..",
    ),
  });
  await bench.apply(DEFER);
  assert.deepEqual(bench.operations(), ["create seed"]);
  await bench.apply(DEFER);
  assert.deepEqual(bench.operations().sort(), ["create id-seed", "create inner"]);
});

const graphs = fc.array(
  fc.record({
    sizedBy: fc.option(fc.nat()),
    parent: fc.option(fc.nat()),
    generation: fc.nat(1),
    isDropped: fc.nat(5).map((n) => n === 0),
  }),
  { minLength: 2, maxLength: 6 },
);

/** Each resource may take its count from the ids of an earlier one. */
function configOf(nodes) {
  const blocks = nodes.map(({ sizedBy, parent, generation, isDropped }, index) => {
    const ids = (other) =>
      other === null || index === 0 || nodes[other % index].isDropped ? "[]" : `cloud_thing.r${other % index}[*].id`;
    const count = `length(join("", ${ids(sizedBy)})) > 0 ? 2 : 1`;
    return isDropped
      ? ""
      : `resource "cloud_thing" "r${index}" {\n count = ${count}\n label = "r${index}"\n generation = ${generation}\n parents = ${ids(parent)}\n}`;
  });
  return blocks.join("\n");
}

/**
 * Excludes each block that is refused until the rest can be applied, and then starts again. A round lets a replacement
 * go ahead of its deferred users, which by hand takes -replace.
 */
async function applyByHand(bench, config) {
  const replace = [];
  for (let excludes = []; ; ) {
    const refusal = await bench.apply(config, { selection: { targets: [], excludes }, replace }).then(
      () => undefined,
      (cause) => cause,
    );
    if (!refusal && excludes.length === 0) return;
    if (/^Replaced objects are in use/.test(refusal?.message)) {
      const [replaced] = refusal.diagnostics[0].detail.split("\n\n");
      replace.push(...replaced.match(/cloud_thing\S+/g).map((text) => parseInstance(text)));
      continue;
    }
    if (!refusal) replace.length = 0;
    assert.ok(!refusal || /Invalid count/.test(refusal.message), refusal);
    const refused = refusal?.diagnostics.map(
      ({ range }) => [...config.slice(0, range.start).matchAll(/"(r\d)" \{/g)].at(-1)[1],
    );
    excludes = refused ? [...excludes, ...refused.map((name) => parseTarget(`cloud_thing.${name}`))] : [];
  }
}

test("rounds reach the state that applying by hand with -exclude does", async () => {
  const property = fc.asyncProperty(fc.array(graphs, { minLength: 2, maxLength: 3 }), async (versions) => {
    const [inRounds, byHand] = [new StrictCloud(), new StrictCloud()].map((cloud) =>
      Object.assign(new Bench(cloud.package()), { cloud }),
    );
    const shapeOf = ({ cloud: { things } }) =>
      [...things.values()]
        .map(({ label, generation, parents }) => `${label} ${generation} ${parents.map((id) => things.get(id)?.label)}`)
        .sort();
    for (const config of versions.map(configOf)) {
      const failures = await Promise.all(
        [applyInRounds(inRounds, config), applyByHand(byHand, config)].map((work) =>
          work.then(
            () => false,
            (cause) => cause,
          ),
        ),
      );
      // The cloud refuses a replacement that deletes first while a deferred object still uses it, by hand just the same.
      for (const failure of failures) assert.ok(!failure || /Refused/.test(failure.message), failure);
      assert.equal(Boolean(failures[0]), Boolean(failures[1]));
      if (failures[0]) return;
      assert.deepEqual([held(inRounds), shapeOf(inRounds)], [held(byHand), shapeOf(byHand)]);
      assert.ok((await inRounds.plan(config)).plan.changes.every(({ action }) => action === "no-op"));
    }
  });
  await fc.assert(property, { seed: 21, numRuns: 60, endOnFailure: true });
});

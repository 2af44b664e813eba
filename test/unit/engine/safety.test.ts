import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTarget } from "../../../src/addresses/parse.ts";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { SchemaTable } from "../../../src/state/schema-table.ts";
import { stringType } from "../../../src/values/type.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";
import { StrictCloud, THING } from "../../support/strict-cloud.ts";

const LOOKUP = blockOf({
  name: { type: stringType, optional: true, sensitive: true },
  query: { type: stringType, optional: true },
});

function benchWithLookup() {
  const types = {
    "managed cloud_thing": { version: 0, block: THING },
    "data cloud_lookup": { version: 0, block: LOOKUP },
  };
  const readData = async ({ config }) => ({ diagnostics: [], value: config });
  return new Bench(packageOf(types, { ...new StrictCloud().provider, readData }));
}

const SECRET = 'variable "secret" {\n ephemeral = true\n default = "hush"\n}\n';

test("an ephemeral value is refused in a data source that is left for the apply", async () => {
  const config = `${SECRET}
    resource "cloud_thing" "a" {}
    data "cloud_lookup" "x" {
      for_each   = { one = var.secret }
      query      = each.value
      depends_on = [cloud_thing.a]
    }`;
  await assert.rejects(benchWithLookup().plan(config), /Ephemeral value used in non-ephemeral context/);
});

test("an ephemeral value is refused in the data source of a check", async () => {
  const config = `${SECRET}
    variable "choice" { default = "one" }
    check "up" {
      data "cloud_lookup" "x" { query = [for key in [var.choice] : var.secret if key == "one"][0] }
      assert {
        condition     = data.cloud_lookup.x.name == null
        error_message = "Down."
      }
    }`;
  await assert.rejects(benchWithLookup().plan(config), /Ephemeral value used in non-ephemeral context/);
});

test("no event names a data source by an argument that its schema calls sensitive", async () => {
  const bench = benchWithLookup();
  await bench.plan('data "cloud_lookup" "x" { name = "hush" }');
  assert.equal(bench.events.filter(({ step }) => step === "read").length, 2);
  assert.doesNotMatch(JSON.stringify(bench.events), /hush/);
});

test("an object that state cannot hold as it is stays on record, tainted", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await assert.rejects(bench.apply('resource "cloud_thing" "a" { generation = 1 / 0 }'), /generation is infinite/);
  const stored = bench.state.objects().map(({ attributes, tainted }) => [JSON.parse(attributes).id, tainted]);
  assert.deepEqual([stored, cloud.things.size], [[["thing-1", true]], 1]);
});

test("a failed update keeps hidden what was sensitive before it", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply('resource "cloud_thing" "a" { label = sensitive("hush") }');
  cloud.fate = () => ({ turns: 0, fails: "before" });
  await assert.rejects(bench.apply('resource "cloud_thing" "a" { label = "plain" }'), /Injected/);
  assert.deepEqual(bench.state.objects()[0].sensitivePaths, [[{ kind: "attribute", key: "label" }]]);
});

test("an import that fails ends its step", async () => {
  const refuse = async () => ({ diagnostics: [error("Denied", "")], objects: [] });
  const bench = new Bench(new StrictCloud().package({ import: refuse }));
  await assert.rejects(
    bench.plan('resource "cloud_thing" "a" {}\nimport {\n to = cloud_thing.a\n id = "x"\n}'),
    /Denied/,
  );
  assert.deepEqual(
    bench.events.filter(({ step }) => step === "import").map(({ type }) => type),
    ["step-start", "step-failed"],
  );
});

for (const [replaceBy, remaining] of [
  ["create-then-delete", ["thing-2"]],
  ["forget-then-create", ["thing-1", "thing-2"]],
]) {
  test(`a provider that asks for ${replaceBy} gets it`, async () => {
    const cloud = new StrictCloud();
    const plan = async (request) => ({ ...(await cloud.provider.plan(request)), replaceBy });
    const bench = new Bench(cloud.package({ plan }));
    for (const generation of [1, 2]) await bench.apply(`resource "cloud_thing" "a" { generation = ${generation} }`);
    assert.deepEqual([[...cloud.things.keys()], bench.state.objects().length], [remaining, 1]);
  });
}

test("a plan tells apart the schemas of modules that run one provider configuration in different versions", async () => {
  const cloud = new StrictCloud();
  const newer = blockOf({ ...Object.fromEntries(THING.attributes), extra: { type: stringType, optional: true } });
  const bench = new Bench(cloud.package());
  bench.versions.set("next", packageOf({ "managed cloud_thing": { version: 1, block: newer } }, cloud.provider));
  const thing = 'resource "cloud_thing" "a" {}';
  const { plan } = await bench.plan({ ".": `${thing}\nmodule "next" { source = "./next" }`, next: thing });
  const saved = new SchemaTable(plan.schemas.entries);
  assert.deepEqual(
    plan.changes.map((change) => saved.get(change).version),
    [0, 1],
  );
});

test("an apply ends when its order would loop through the output of another instance of a module", async () => {
  const child = `
    variable "generation" {}
    variable "label" {}
    resource "cloud_thing" "a" { generation = var.generation }
    resource "cloud_thing" "b" { label = var.label == "" ? "alone" : "joined" }
    output "a" { value = cloud_thing.a.id }`;
  const call = (generation, label) =>
    `module "m" {\n source = "./child"\n count = 2\n generation = ${generation}\n label = ${label}\n}\n`;
  const user =
    'resource "cloud_thing" "user" {\n depends_on = [module.m]\n lifecycle { create_before_destroy = true }\n}';
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply({ ".": call("1", '""') + user, child });
  await bench.apply({ ".": call("2 - count.index", 'count.index == 0 ? "" : module.m[0].a'), child });
  const things = [...cloud.things.values()].map(({ generation, label }) => String(label ?? generation));
  assert.deepEqual(things.sort(), ["1", "2", "alone", "joined"]);
});

test("an object cannot move to another type while the selection leaves it alone", async () => {
  const types = {
    "managed cloud_thing": { version: 0, block: THING },
    "managed cloud_item": { version: 0, block: THING },
  };
  const bench = new Bench(packageOf(types, new StrictCloud().provider));
  await bench.apply('resource "cloud_thing" "a" {}');
  const config = `
    resource "cloud_thing" "base" {}
    resource "cloud_item" "a" { depends_on = [cloud_thing.base] }
    moved {
      from = cloud_thing.a
      to   = cloud_item.a
    }`;
  const selection = { targets: [], excludes: [parseTarget("cloud_thing.base")] };
  await assert.rejects(bench.plan(config, { selection }), /moved to another type.*cloud_item\.a/s);
});

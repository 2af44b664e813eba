import assert from "node:assert/strict";
import { test } from "node:test";
import { parseInstance, parseTarget } from "../../../src/addresses/parse.ts";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const targeting = (...texts) => ({ selection: { targets: texts.map((text) => parseTarget(text)), excludes: [] } });
const excluding = (...texts) => ({ selection: { targets: [], excludes: texts.map((text) => parseTarget(text)) } });
const actionsOf = ({ changes }) =>
  changes
    .filter(({ action }) => action !== "no-op")
    .map(({ action, address }) => `${action} ${formatInstance(address)}`);
const held = ({ state }) =>
  state
    .objects()
    .map(({ address, deposed }) => formatInstance(address) + (deposed ? " deposed" : ""))
    .sort();
const warned = ({ warnings }) => warnings.map(({ summary }) => summary);

const sites = (...names) => `
  resource "cloud_thing" "net" { for_each = toset(${JSON.stringify(names)}) }
  resource "cloud_thing" "app" {
    for_each = toset(${JSON.stringify(names)})
    links    = [cloud_thing.net[each.key].id]
  }`;

test("a target spares the dropped instances of its dependency for as long as others use them", async () => {
  const bench = new Bench(new StrictCloud().package());
  await bench.apply(sites("east"));
  const first = await bench.apply(sites("west"), targeting('cloud_thing.app["west"]'));
  assert.deepEqual(actionsOf(first), ['create cloud_thing.app["west"]', 'create cloud_thing.net["west"]']);
  assert.deepEqual(warned(bench), ["Objects in use are not deleted"]);
  const second = await bench.apply(sites("west"), targeting("cloud_thing.app"));
  assert.deepEqual(actionsOf(second), ['delete cloud_thing.app["east"]', 'delete cloud_thing.net["east"]']);
});

test("an exclusion spares what the excluded object uses, although its block is gone", async () => {
  const bench = new Bench(new StrictCloud().package());
  await bench.apply(`${sites("east")}\nresource "cloud_thing" "spare" {}`);
  const plan = await bench.apply("", excluding("cloud_thing.app"));
  assert.deepEqual(actionsOf(plan), ["delete cloud_thing.spare"]);
});

test("a target that names a used object deletes it, and says who is left without it", async () => {
  const bench = new Bench(new StrictCloud().package());
  await bench.apply(sites("east"));
  const { plan } = await bench.plan(sites(), targeting("cloud_thing.net"));
  assert.deepEqual(actionsOf(plan), ['delete cloud_thing.net["east"]']);
  assert.match(bench.warnings[0].detail, /cloud_thing\.app\["east"\]/);
});

for (const partial of [excluding("cloud_thing.app[1]"), targeting("cloud_thing.app[0]")]) {
  test(`the old object of a replacement outlives a user that ${partial.selection.targets.length ? "no target names" : "is excluded"}`, async () => {
    const cloud = new StrictCloud();
    const bench = new Bench(cloud.package());
    const config = (generation) => `
      resource "cloud_thing" "net" {
        generation = ${generation}
        lifecycle { create_before_destroy = true }
      }
      resource "cloud_thing" "app" {
        count = 2
        links = [cloud_thing.net.id]
      }`;
    await bench.apply(config(1));
    for (const _ of ["replaces", "finds it deposed"]) {
      await bench.apply(config(2), partial);
      assert.deepEqual(held(bench), [
        "cloud_thing.app[0]",
        "cloud_thing.app[1]",
        "cloud_thing.net",
        "cloud_thing.net deposed",
      ]);
    }
    await bench.apply(config(2));
    assert.equal(cloud.things.size, 3);
    assert.deepEqual(cloud.refusals, []);
  });
}

test("a targeted destroy follows only the dependencies that both state and configuration have", async () => {
  const bench = new Bench(new StrictCloud().package());
  const config = (dependsOn) => `
    resource "cloud_thing" "cache" {}
    resource "cloud_thing" "app" { links = [cloud_thing.cache.id] }
    resource "cloud_thing" "db" { depends_on = [${dependsOn}] }`;
  await bench.apply(
    `${config("cloud_thing.cache")}\nresource "cloud_thing" "dropped" { links = [cloud_thing.cache.id] }`,
  );
  const { plan } = await bench.plan(config(""), { mode: "destroy", ...targeting("cloud_thing.cache") });
  assert.deepEqual(actionsOf(plan), [
    "delete cloud_thing.app",
    "delete cloud_thing.cache",
    "delete cloud_thing.dropped",
  ]);
});

const shared = (generation, users = 2) => `
  resource "cloud_thing" "net" { generation = ${generation} }
  resource "cloud_thing" "app" {
    count = ${users}
    links = [cloud_thing.net.id]
  }`;
const isReplacingNet = ({ plan }) => actionsOf(plan).includes("delete-then-create cloud_thing.net");

test("a replacement that deletes first is refused while a user is outside the selection", async () => {
  const bench = new Bench(new StrictCloud().package());
  await bench.apply(shared(1));
  for (const partial of [excluding("cloud_thing.app[1]"), targeting("cloud_thing.app[0]")]) {
    await assert.rejects(bench.plan(shared(2), partial), ({ diagnostics: [{ detail }] }) => {
      assert.deepEqual(detail.match(/cloud_thing\S+/g), ["cloud_thing.net", "cloud_thing.app[1]"]);
      return detail.includes("-replace");
    });
    assert.equal(bench.lastPlan.errored, true);
    assert.ok(isReplacingNet(await bench.plan(shared(2), { ...partial, replace: [parseInstance("cloud_thing.net")] })));
  }
  assert.ok(isReplacingNet(await bench.plan(shared(2), targeting("cloud_thing.net"))));
  assert.ok(isReplacingNet(await bench.plan(shared(2), targeting("cloud_thing.app"))));
});

test("a user that the same plan deletes, or finds gone, does not hold such a replacement back", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(shared(1));
  const both = targeting("cloud_thing.app[0]", "cloud_thing.app[1]");
  assert.ok(isReplacingNet(await bench.plan(shared(2, 1), both)));
  const { attributes } = bench.state.get({ address: parseInstance("cloud_thing.app[1]") });
  assert.ok(cloud.things.delete(JSON.parse(attributes).id));
  assert.ok(isReplacingNet(await bench.plan(shared(2, 1), both)));
});

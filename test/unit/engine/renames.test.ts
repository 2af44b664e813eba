import assert from "node:assert/strict";
import { test } from "node:test";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { Bench } from "../../support/engine.ts";
import { program, programBench } from "../../support/program-bench.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

/** Deletions are slow, so that a create which does not wait for one overtakes it. */
function loggingBench() {
  const cloud = new StrictCloud();
  const log = [];
  const apply = async (call) => {
    const isDelete = call.planned.value.kind === "null";
    cloud.fate = () => ({ turns: isDelete ? 20 : 0 });
    const answer = await cloud.provider.apply(call);
    log.push(`${isDelete ? "-" : "+"}${(isDelete ? call.prior : call.planned.value).entries.get("label").value}`);
    return answer;
  };
  return { bench: new Bench(cloud.package({ apply })), log, cloud };
}

test("a dropped block or key is deleted before a create of its type", async () => {
  const { bench, log } = loggingBench();
  await bench.apply(
    'resource "cloud_thing" "a" { label = "a" }\nresource "cloud_thing" "k" {\n for_each = { x = 1 }\n label = "k"\n}',
  );
  log.length = 0;
  await bench.apply(
    'resource "cloud_thing" "b" { label = "a" }\nresource "cloud_thing" "k" {\n for_each = { y = 1 }\n label = "k"\n}',
  );
  assert.deepEqual(
    log.map(([sign]) => sign),
    ["-", "-", "+", "+"],
  );
});

test("create_before_destroy turns that around, and only for its own object", async () => {
  const { bench, log, cloud } = loggingBench();
  const config = (suffix) => `
    resource "cloud_thing" "cert${suffix}" {
      label = "cert${suffix}"
      lifecycle { create_before_destroy = true }
    }
    resource "cloud_thing" "site" {
      label = "site"
      links = [cloud_thing.cert${suffix}.id]
    }
    resource "cloud_thing" "queue${suffix}" { label = "queue${suffix}" }`;
  await bench.apply(config(1));
  log.length = 0;
  await bench.apply(config(2));
  assert.deepEqual(
    log.filter((line) => line !== "+queue2"),
    ["-queue1", "+cert2", "+site", "-cert1"],
  );
  assert.ok(log.indexOf("+queue2") > log.indexOf("-queue1"));
  assert.deepEqual(cloud.refusals, []);
});

test("a program's rename deletes first too", async (t) => {
  const declare = (name) => program(`ledger.resource("ledger_item", "${name}", { name: "orders" });`);
  const bench = await programBench(t, { "main.tufa.ts": declare("old") });
  await bench.apply();
  bench.operations();
  bench.write("main.tufa.ts", declare("new"));
  await bench.apply();
  assert.deepEqual(
    bench.operations().map((line) => line.split(" ")[0]),
    ["delete", "create"],
  );
});

test("recorded dependencies follow a move, also those of deposed objects and of a split resource", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(
    'resource "cloud_thing" "net" { count = 2 }\nresource "cloud_thing" "vm" { links = cloud_thing.net[*].id }',
  );
  const vm = bench.state.objects().find(({ address }) => address.name === "vm");
  bench.state.remove(vm);
  bench.state.put({ ...vm, deposed: "00000001" });
  const { plan } = await bench.plan(`
    resource "cloud_thing" "net" { count = 1 }
    resource "cloud_thing" "backup" {}
    moved {
      from = cloud_thing.net[1]
      to   = cloud_thing.backup
    }`);
  const user = plan.priorState.objects().find(({ address }) => formatInstance(address) === "cloud_thing.vm");
  assert.deepEqual(user.dependencies, ["cloud_thing.backup", "cloud_thing.net"]);
});

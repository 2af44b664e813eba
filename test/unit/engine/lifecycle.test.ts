import assert from "node:assert/strict";
import { test } from "node:test";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const newBench = () => new Bench(new StrictCloud().package());

test("prevent_destroy may come from a variable", async () => {
  const bench = newBench();
  const config = `
    variable "protect" { type = bool }
    variable "size" { default = 1 }
    resource "cloud_thing" "db" {
      count = var.size
      lifecycle { prevent_destroy = var.protect }
    }`;
  await bench.apply(config, { variables: { protect: true } });
  for (const request of [{ mode: "destroy", variables: {} }, { variables: { size: 0 } }]) {
    const planWith = (protect) => bench.plan(config, { ...request, variables: { ...request.variables, protect } });
    await assert.rejects(planWith(true), /Instance cannot be destroyed/);
    assert.deepEqual(
      (await planWith(false)).plan.changes.map(({ action }) => action),
      ["delete"],
    );
  }
});

test("prevent_destroy holds in a module instance that has gone", async () => {
  const bench = newBench();
  const modules = (count) => ({
    ".": `module "m" {\n source = "./m"\n count = ${count}\n protect = true\n}`,
    m: 'variable "protect" {}\nresource "cloud_thing" "db" {\n lifecycle { prevent_destroy = var.protect }\n}',
  });
  await bench.apply(modules(1));
  await assert.rejects(bench.plan(modules(0)), /Instance cannot be destroyed/);
});

test("prevent_destroy that is not known while planning is an error", async () => {
  const config = `
    resource "cloud_thing" "seed" {}
    resource "cloud_thing" "db" {
      lifecycle { prevent_destroy = cloud_thing.seed.id == "x" }
    }`;
  await assert.rejects(newBench().plan(config), /must be known while planning/);
});

test("an attribute that does not exist in replace_triggered_by is an error", async () => {
  const config = `
    resource "cloud_thing" "source" {}
    resource "cloud_thing" "a" {
      lifecycle { replace_triggered_by = [cloud_thing.source.lable] }
    }`;
  await assert.rejects(newBench().plan(config), /no argument, block or attribute "lable"\. Did you mean "label"\?/);
});

test("a plan that fails proposes no deletion", async () => {
  const bench = newBench();
  await bench.apply('resource "cloud_thing" "db" {}\nresource "cloud_thing" "dropped" {}');
  const broken = `
    variable "n" { default = "x" }
    resource "cloud_thing" "db" { count = var.n }
    resource "cloud_thing" "added" {}`;
  await assert.rejects(bench.plan(broken), /Invalid count argument/);
  const { errored, changes } = bench.lastPlan;
  assert.equal(errored, true);
  assert.deepEqual(
    changes.map(({ address, action }) => [address.name, action]),
    [["added", "create"]],
  );
});

test("a cycle is named", async () => {
  const config = 'locals { a = cloud_thing.b.id }\nresource "cloud_thing" "b" { label = local.a }';
  await assert.rejects(newBench().plan(config), /Cycle: local\.a, cloud_thing\.b/);
});

test("a chain of 20,000 locals is evaluated without running out of stack", async () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => `l${index} = local.l${index + 1} + 1`).join("\n");
  const { plan } = await newBench().plan(`locals {\n${chain}\nl20000 = 0\n}\noutput "n" { value = local.l0 }`);
  assert.equal(plan.outputs[0].after.value, 20_000);
});

test("a moved resource is still deleted after what records its old name", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(
    'resource "cloud_thing" "old" {}\nresource "cloud_thing" "user" { parents = [cloud_thing.old.id] }',
  );
  cloud.fate = () => ({ turns: 2 });
  await bench.apply("moved {\n from = cloud_thing.old\n to = cloud_thing.new\n}");
  assert.deepEqual([cloud.things.size, cloud.refusals], [0, []]);
});

test("an ephemeral count is refused", async () => {
  const config = 'variable "n" {\n ephemeral = true\n default = 1\n}\nresource "cloud_thing" "a" { count = var.n }';
  await assert.rejects(newBench().plan(config), /The value of count is ephemeral/);
});

test("a plan says when create_before_destroy will skip a destroy provisioner, also where it has spread", async () => {
  const bench = newBench();
  const config = (generation) => `
    resource "cloud_thing" "node" {
      generation = ${generation}
      provisioner "local-exec" {
        when    = destroy
        command = "drain"
      }
    }
    resource "cloud_thing" "pool" {
      links = [cloud_thing.node.id]
      lifecycle { create_before_destroy = true }
    }`;
  await bench.apply(config(1));
  assert.deepEqual(bench.warnings, []);
  await bench.plan(config(2));
  assert.match(bench.warnings[0].detail, /cloud_thing\.node is deleted without running its destroy provisioners/);
});

test("the delete of a replacement gets the new plan's private data, and with it the new timeouts", async () => {
  const cloud = new StrictCloud();
  const given = [];
  const withPrivate = (answer, value) => ({
    ...answer,
    private: Buffer.from(String(value.entries?.get("label").value)),
  });
  const bench = new Bench(
    cloud.package({
      plan: async (call) => withPrivate(await cloud.provider.plan(call), call.proposed),
      async apply(call) {
        if (call.planned.value.kind === "null") given.push(String(call.planned.private));
        return withPrivate(await cloud.provider.apply(call), call.planned.value);
      },
    }),
  );
  for (const n of [1, 2]) await bench.apply(`resource "cloud_thing" "a" {\n generation = ${n}\n label = "${n}0m"\n}`);
  assert.deepEqual(given, ["20m"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { Bench } from "../../support/engine.ts";
import { StrictCloud } from "../../support/strict-cloud.ts";

const thing = (body) => `resource "cloud_thing" "a" {\n${body}\n}`;
const provisioner = (when) => `provisioner "local-exec" {\n when = ${when}\n command = "true"\n}`;

/** Ways to interrupt an apply at the last moments before a call. */
const MOMENTS = {
  "while its intent is written"(bench) {
    const record = bench.record.bind(bench);
    bench.record = async (entry) => {
      await record(entry);
      if (entry.begins) bench.controller.abort();
    };
  },
  "as its start is reported"(bench) {
    bench.events.push = ({ type, step }) => {
      if (type === "step-start" && step !== "refresh") bench.controller.abort();
    };
  },
};

const CHANGES = {
  create: ["", thing("")],
  update: [thing(""), thing('label = "new"')],
  delete: [thing(""), ""],
  replacement: [thing("generation = 1"), thing("generation = 2")],
};

for (const [name, [before, after]] of Object.entries(CHANGES)) {
  for (const [moment, arrange] of Object.entries(MOMENTS)) {
    test(`a ${name} is not made after an interrupt ${moment}`, async () => {
      const cloud = new StrictCloud();
      const bench = new Bench(cloud.package());
      await bench.apply(before);
      const things = [...cloud.things];
      const objects = bench.state.objects();
      arrange(bench);
      await assert.rejects(bench.apply(after), /Interrupted/);
      assert.deepEqual([[...cloud.things], bench.state.objects()], [things, objects]);
      const count = (key) => bench.entries.filter((entry) => entry[key]).length;
      assert.equal(count("begins"), count("ends"));
    });
  }
}

test("no provisioner starts after an interrupt, and the object that was just created stays tainted", async () => {
  const cloud = new StrictCloud();
  const apply = (request) => {
    bench.controller.abort();
    return cloud.provider.apply(request);
  };
  const bench = new Bench(cloud.package({ apply }));
  await assert.rejects(bench.apply(thing(provisioner("create"))), /Interrupted/);
  assert.deepEqual(
    bench.events.filter(({ type }) => type === "provision-start"),
    [],
  );
  assert.deepEqual(
    bench.state.objects().map(({ tainted }) => tainted),
    [true],
  );
});

test("no destroy provisioner starts after an interrupt", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(thing(provisioner("destroy")));
  const types = [];
  bench.events.push = ({ type, step }) => {
    types.push(type);
    if (step === "delete") bench.controller.abort();
  };
  await assert.rejects(bench.apply(thing(provisioner("destroy")), { mode: "destroy" }), /Interrupted/);
  assert.deepEqual([types.includes("provision-start"), cloud.things.size], [false, 1]);
});

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { APPLY, installPlugin, pulumiSandbox, takeCalls, writeProgram } from "../support/pulumi.ts";

/** Gives a function that applies a program, and returns what the plugin was asked to do. */
async function stack(t: TestContext) {
  const box = await pulumiSandbox(t);
  installPlugin(box);
  return async (body: string) => {
    writeProgram(box, body);
    await box.tufa(APPLY);
    return takeCalls(box);
  };
}

test("a rename deletes first, users before what they use, and spares what a plan cannot see", async (t) => {
  const apply = await stack(t);
  const program = (name: string) => `
    const site = new pulumi.ComponentResource("my:Site", "${name}");
    const queue = thing("${name}-queue", { fixed: "queue" }, { parent: site });
    const reader = new pulumi.CustomResource("cloud:index:Reader", "${name}-reader", { of: queue.id, tag: "${name}" });
    queue.id.apply(() => thing("behind-an-id", { size: 1 }));
    queue.label.apply(() => ("${name}" === "new" && pulumi.runtime.isDryRun()) || thing("newly-hidden", { size: 2 }));
    thing("${name}-alias", { size: 3 }, { aliases: [{ name: "old-alias" }] });`;
  await apply(program("old"));
  assert.deepEqual(await apply(program("new")), [
    "delete old-reader",
    "delete old-queue",
    "create new-queue",
    "create new-reader",
  ]);
});

test("what is still used, read, hooked or deleted with another does not go first", async (t) => {
  const apply = await stack(t);
  const program = (name: string, more: string) => `
    const hook = new pulumi.ResourceHook("farewell", () => {});
    const plain = thing("${name}-plain", { size: 1 });
    const base = thing("${name}-base", { size: 2 });
    thing("user", { on: base.label });
    const hooked = thing("${name}-hooked", { size: 3 }, { hooks: { beforeDelete: [hook] } });
    const database = thing("${name}-database", { size: 4 });
    thing("${name}-table", { size: 5 }, { deletedWith: database });
    ${more}`;
  await apply(program("old", 'thing("archive", { size: 6, fixed: "archive" });'));
  const reading = 'plain.id.apply(() => thing("read", {}, { id: "archive" })); thing("next", { size: 7 });';
  const calls = await apply(program("new", reading));
  assert.equal(calls[0], "delete old-plain");
  assert.deepEqual(calls.slice(-3).sort(), ["delete old-base", "delete old-database", "delete old-hooked"]);
  assert.equal(calls.filter((call) => call.startsWith("delete")).length, 4);
});

test("while another value is unknown, a rename creates first, and an object found again is not deleted", async (t) => {
  const apply = await stack(t);
  await apply('thing("old", { fixed: "queue" }); thing("hidden");');
  const calls = await apply(
    'thing("new", { fixed: "queue" }); new pulumi.CustomResource("cloud:index:Key", "key").id.apply(() => thing("hidden"));',
  );
  assert.deepEqual(calls.sort(), ["create key", "create new"]);
});

test("a resource that no preview shows is not taken for the predecessor of a create", async (t) => {
  const apply = await stack(t);
  const hiding = (first: string) => `${first}.id.apply(() => pulumi.runtime.isDryRun() || thing("unseen"));`;
  await apply(hiding('new pulumi.CustomResource("cloud:index:Key", "key")'));
  assert.deepEqual(await apply(hiding('thing("new")')), ["create new", "delete key"]);
});

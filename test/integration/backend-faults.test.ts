// Whole applies on a bucket that is slow, or that refuses.
import assert from "node:assert/strict";
import { it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type Gate, startMemoryBucket } from "../support/backends/memory-bucket.ts";
import { sandbox } from "../support/sandbox.ts";

const APPLY = ["apply", "-auto-approve", "-no-color"];
const items = (count: number, body = "") => `resource "terraform_data" "item" {\n count = ${count}\n ${body}\n}`;
const countOf = (pattern: RegExp, text: string) => text.match(pattern)?.length ?? 0;

async function project(t: TestContext, configuration: string, gate?: Gate, settings = {}) {
  const bucket = await startMemoryBucket(gate);
  t.after(bucket.stop);
  const box = await sandbox(t, { ...bucket.backendFile(settings), "main.tf": configuration });
  await box.tufa(["init"]);
  return { bucket, box };
}

it("shares each write among many creates, and sends a few times the final state", async (t) => {
  const slowWrites: Gate = (method) => (method === "PUT" ? sleep(150, undefined) : undefined);
  const { bucket, box } = await project(t, items(400, 'input = format("%0350d", count.index)'), slowWrites);
  await box.tufa(APPLY);
  assert.deepEqual([...bucket.objects.keys()], ["main.tfstate"]);
  assert.ok(bucket.totals.bytesSent < 6 * bucket.objects.get("main.tfstate").length);
});

it("waits for six writes in turn in an apply, and sends the others beside those", async (t) => {
  const turns = [
    ["DELETE journal", "PUT lock"],
    ["PUT journal", "PUT journal"],
    ["PUT state"],
    ["PUT journal"],
    ["PUT state"],
    ["DELETE journal", "DELETE journal", "DELETE journal", "DELETE lock"],
  ];
  // No write is answered before all of its turn have come, so one that waited for another would hang the apply.
  let seen: string[][] | undefined;
  const waiting: [string, () => void][] = [];
  const gate: Gate = (method, key) => {
    if (!seen || method === "GET") return undefined;
    const kind = key.includes(".journal/") ? "journal" : key.endsWith(".tflock") ? "lock" : "state";
    return new Promise((answer) => {
      waiting.push([`${method} ${kind}`, () => answer(undefined)]);
      if (waiting.length < turns[seen.length]?.length) return;
      seen.push(waiting.map(([call]) => call).sort());
      for (const [, release] of waiting.splice(0)) release();
    });
  };
  const { box } = await project(t, 'resource "terraform_data" "before" {}', gate);
  await box.tufa(APPLY);
  // What planning finds, such as this move, takes no write of its own.
  const move = "moved {\n from = terraform_data.before\n to = terraform_data.after\n}";
  box.write({ "main.tf": `${items(1)}\nresource "terraform_data" "after" {}\n${move}` });
  seen = [];
  await box.tufa(APPLY);
  assert.deepEqual(seen, turns);
});

for (const [kind, bound] of [
  ["journal", 100],
  ["state", 50],
] as const) {
  it(`starts at most ${bound} changes once the ${kind} cannot be written, and loses none of them`, async (t) => {
    let [writes, isRefusing] = [0, true];
    const { box } = await project(t, items(300), (method, key) => {
      if (kind === "state" && key.includes(".journal/")) return 403;
      return method === "PUT" && !key.endsWith(".tflock") && ++writes > (kind === "journal" ? 3 : 2) && isRefusing
        ? 400
        : undefined;
    });
    const { stdout, stderr } = await box.tufa(APPLY, { status: 1 });
    assert.match(stderr, /Failed to record a change/);
    const started = countOf(/: Creating/g, stdout);
    assert.ok(started > 0 && started - countOf(/: Creation complete/g, stdout) <= bound);
    isRefusing = false;
    const pushed = await box.tufa(["state", "push", "errored.tfstate"]);
    const listed = await box.tufa(["state", "list"]);
    assert.equal(countOf(/\n/g, listed.stdout), started);
    assert.doesNotMatch(pushed.stdout + pushed.stderr + listed.stderr, /Warning/);
  });
}

it("names in force-unlock, and in a targeted apply, the create that a dead runner had in flight", async (t) => {
  let [isFrozen, journalWrites] = [true, 0];
  const { box, bucket } = await project(t, `${items(1)}\nresource "terraform_data" "other" {}`, (method, key) =>
    isFrozen && method === "PUT" && key.includes(".journal/") && ++journalWrites > 2
      ? new Promise(() => {})
      : undefined,
  );
  const apply = box.start("tufa", [...APPLY, "-target=terraform_data.item"]);
  await apply.waitFor(/Creating/);
  await apply.stop();
  isFrozen = false;
  const named = /creating terraform_data\.item\[0\]/;
  const id = JSON.parse(String(bucket.objects.get("main.tfstate.tflock"))).ID;
  assert.match((await box.tufa(["force-unlock", "-force", id])).stdout, named);
  assert.match((await box.tufa([...APPLY, "-target=terraform_data.other"])).stdout, named);
  assert.match((await box.tufa(["import", "terraform_data.item[0]", "found"])).stdout, named);
  assert.doesNotMatch((await box.tufa(["plan"])).stdout, named);
});

it("lets a role for the state's key alone plan nothing until a dead runner's journal is recovered", async (t) => {
  let isKeyOnly = false;
  const held = `${items(2)}
    resource "terraform_data" "last" {
      input = terraform_data.item[*].id
      provisioner "local-exec" { command = "sleep 100" }
    }`;
  const gate: Gate = (_, key) => (isKeyOnly && key !== "main.tfstate" ? 403 : undefined);
  const { box } = await project(t, held, gate, { use_lockfile: false });
  const apply = box.start("tufa", APPLY);
  await apply.waitFor(/last: Creating/);
  await apply.stop();
  box.write({ "main.tf": items(2) });

  isKeyOnly = true;
  for (const command of [["plan", "-lock=false"], APPLY]) {
    const { stderr } = await box.tufa(command, { status: 1 });
    assert.match(stderr, /State is not up to date.*\.main\.tfstate\.journal/s);
  }
  assert.match((await box.tufa(["init"])).stdout, /State is not up to date/);
  isKeyOnly = false;
  await box.tufa([...APPLY, "-refresh-only"]);
  isKeyOnly = true;
  assert.match((await box.tufa(APPLY)).stdout, /Resources: 0 added/);
});

it("keeps a key as it is written, and logs each request with the source of its credentials", async (t) => {
  const { box, bucket } = await project(t, items(1), undefined, {
    key: "../live/./main.tfstate",
    secret_key: "walnut",
  });
  const { stderr } = await box.tufa(APPLY, { env: { TF_LOG: "debug" } });
  assert.deepEqual([...bucket.objects.keys()], ["../live/./main.tfstate"]);
  assert.match(stderr, /PUT http:\S+main\.tfstate: status 200 .* credentials from the argument "access_key"/);
  assert.doesNotMatch(stderr, /walnut|Signature/);
});

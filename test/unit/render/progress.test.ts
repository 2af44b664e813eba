import assert from "node:assert/strict";
import { test } from "node:test";
import { OPENTOFU } from "../../../src/addresses/dialect.ts";
import { EventStream } from "../../../src/render/json/events.ts";
import { TextProgress } from "../../../src/render/progress/text.ts";
import { createStyle } from "../../../src/render/style.ts";

const address = (name) => ({ module: [], mode: "managed", type: "vm", name, key: undefined });
const start = (name) => ({ type: "step-start", step: "create", address: address(name) });
const end = (type, name, more = {}) => ({ ...start(name), type, milliseconds: 65_000, ...more });

function watch(t, options = {}) {
  t.mock.timers.enable({ apis: ["setInterval", "setTimeout", "Date"] });
  const writes = [];
  return {
    writes,
    progress: new TextProgress({ write: (text) => writes.push(text), style: createStyle(false), ...options }),
  };
}

test("each step is reminded of from its own start, also after a time with none running", (t) => {
  const { writes, progress } = watch(t);
  const wait = (seconds) => {
    for (let left = seconds; left > 0; left--) t.mock.timers.tick(1000);
    return writes.splice(0).filter((line) => line.includes("Still"));
  };
  progress.emit(start("a"));
  wait(3);
  progress.emit(start("b"));
  assert.deepEqual(wait(7), ["vm.a: Still creating... [10s elapsed]\n"]);
  assert.deepEqual(wait(3), ["vm.b: Still creating... [10s elapsed]\n"]);
  progress.emit(end("step-complete", "a"));
  assert.deepEqual(wait(10), ["vm.b: Still creating... [20s elapsed]\n"]);
  progress.emit(end("step-complete", "b"));
  assert.deepEqual(wait(25), []);
  progress.emit(start("c"));
  assert.deepEqual(wait(10), ["vm.c: Still creating... [10s elapsed]\n"]);
});

test("a pipe gets plain lines, and a reminder every ten seconds", (t) => {
  const { writes, progress } = watch(t);
  progress.emit(start("a"));
  t.mock.timers.tick(10_000);
  progress.emit(end("step-complete", "a", { label: { key: "id", value: "i-1" } }));
  t.mock.timers.tick(10_000);
  assert.deepEqual(writes, [
    "vm.a: Creating...\n",
    "vm.a: Still creating... [10s elapsed]\n",
    "vm.a: Creation complete after 1m5s [id=i-1]\n",
  ]);
});

test("a terminal shows done of total, what runs and what failed, until the phase closes", (t) => {
  const { writes, progress } = watch(t, { terminal: () => ({ columns: 80, rows: 24 }) });
  const events = [start("a"), start("b"), start("c"), end("step-complete", "a"), end("step-failed", "b")];
  for (const event of [{ type: "apply-start", steps: 5 }, ...events]) progress.emit(event);
  for (let frame = 0; frame < 120; frame++) t.mock.timers.tick(100);
  assert.match(writes[0], /^vm.a: Creating...\n/);
  assert.match(writes.at(-1), /1 of 5 done, 1 running, 1 failed \(12s\)\n +Creating 12s +vm.c\n +Failed +vm.b/);
  progress.close();
  assert.equal(writes.at(-1), "\r\x1b[J");
});

test("the live status is never taller than the terminal", (t) => {
  const { writes, progress } = watch(t, { terminal: () => ({ columns: 40, rows: 8 }), concise: true });
  for (let index = 0; index < 30; index++) progress.emit(start(`n${index}`));
  t.mock.timers.tick(100);
  assert.ok(writes[0].split("\n").length <= 8);
  assert.match(writes[0], /and 26 more/);
  progress.close();
});

test("on a terminal, a provisioner's output cannot move the cursor", (t) => {
  const { writes, progress } = watch(t, { terminal: () => ({ columns: 80, rows: 24 }) });
  const line = "\x1b[3A\x1b[2Kpulling \x1b[32m50%";
  progress.emit({ type: "provision-output", address: address("a"), provisioner: "remote-exec", line });
  progress.close();
  assert.deepEqual(writes, ["vm.a (remote-exec): pulling 50%\n"]);
});

test("the event stream reports the progress of a long step", (t) => {
  t.mock.timers.enable({ apis: ["setInterval", "setTimeout", "Date"] });
  const events = [];
  const stream = new EventStream((line) => events.push(JSON.parse(line)), OPENTOFU);
  stream.emit(start("a"));
  t.mock.timers.tick(10_000);
  stream.close();
  t.mock.timers.tick(10_000);
  assert.deepEqual(
    events.map(({ type, hook }) => [type, hook.elapsed_seconds]),
    [
      ["apply_start", undefined],
      ["apply_progress", 10],
    ],
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { HeldLines } from "../../../src/providers/plugin/held-lines.ts";
import { Embargo } from "../../../src/support/embargo.ts";

function open() {
  const written = [];
  const embargo = new Embargo();
  const log = new HeldLines(
    {
      write: ({ text }) => written.push(text.slice(0, 10)),
      writeOutline: ({ text }) => written.push(`(${text.slice(0, 10)})`),
    },
    embargo,
  );
  const begin = () => {
    let answer = () => undefined;
    const call = log.during(new Promise((resolve) => (answer = resolve)));
    return () => Promise.resolve(answer()).then(() => call.then(() => setImmediate()));
  };
  return { log, written, begin, embargo };
}

test("a line waits for the calls that were open when it was printed, and for no later one", async () => {
  const { log, written, begin } = open();
  log.add("DEBUG", "idle");
  const endFirst = begin();
  log.add("DEBUG", "first");
  const endSecond = begin();
  log.add("DEBUG", "both");
  assert.deepEqual(written, ["idle"]);
  await endFirst();
  assert.deepEqual(written, ["idle", "first"]);
  await endSecond();
  assert.deepEqual(written, ["idle", "first", "both"]);
});

test("a line that waits long is outlined meanwhile, and one that a flood pushes out is only outlined", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const { log, written, begin } = open();
  const end = begin();
  log.add("DEBUG", "stuck");
  t.mock.timers.tick(29_000);
  log.add("DEBUG", "recent");
  assert.deepEqual(written, []);
  t.mock.timers.tick(1000);
  assert.deepEqual(written, ["(stuck)"]);
  await end();
  assert.deepEqual(written.splice(0), ["(stuck)", "stuck", "recent"]);

  const endNext = begin();
  log.add("DEBUG", "early");
  log.add("DEBUG", "x".repeat(128 << 20));
  await endNext();
  assert.deepEqual(written, ["(early)", "xxxxxxxxxx"]);
});

test("a line waits for the last work of an embargo, and is written before that is reported done", async () => {
  const { log, written, embargo } = open();
  const outer = embargo.during(setImmediate().then(() => Promise.reject(new Error("failed"))));
  const inner = embargo.during(Promise.resolve());
  log.add("DEBUG", "held");
  await inner;
  assert.deepEqual(written, []);
  await assert.rejects(outer, /failed/);
  assert.deepEqual(written, ["held"]);
});

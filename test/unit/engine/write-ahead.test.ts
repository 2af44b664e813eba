import assert from "node:assert/strict";
import { it } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Intent } from "../../../src/engine/applying/intent.ts";
import { WriteAhead } from "../../../src/engine/applying/write-ahead.ts";
import { ConcurrencyLimiter } from "../../../src/engine/concurrency-limiter.ts";
import { State } from "../../../src/state/state.ts";
import { Unfinished } from "../../../src/state/unfinished.ts";
import { dataObject } from "../../support/states.ts";

it("records the next changes while the slots are taken, and takes that back if they stay taken", async () => {
  const unfinished = new Unfinished();
  const named = () => unfinished.operations().map(({ address }) => address.name);
  const history: string[] = [];
  const recorder = {
    state: new State(),
    async record(entry) {
      unfinished.apply(entry, recorder.state);
      history.push(named().join(""));
      await nextTurn();
    },
  };
  const limiter = new ConcurrencyLimiter(2);
  const writeAhead = new WriteAhead(recorder, 2, (work) => limiter.take(work));
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const changes = [..."abcdef"].map((name) => {
    const intent = new Intent(recorder, { action: "create", address: dataObject(name).address });
    return writeAhead.run(intent, new AbortController().signal, async (slot) => {
      await intent.record();
      assert.ok(named().includes(name));
      await finished;
      const recording = intent.complete([]);
      slot.release();
      await recording;
    });
  });
  while (!history.includes("abcd") || named().length > 2) await sleep(5);
  assert.deepEqual(named(), ["a", "b"]);
  assert.ok(history.every((names) => !names.includes("e")));
  finish();
  await Promise.all(changes);
  assert.deepEqual(named(), []);
});

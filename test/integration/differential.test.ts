import assert from "node:assert/strict";
import { test } from "node:test";
import { runCase } from "../support/differential/run-case.ts";

for (const seed of [1, 2, 3]) {
  test(`random edits agree with OpenTofu and keep the invariants, with seed ${seed}`, async () => {
    const { problems, compared } = await runCase({ seed, islands: 6, steps: 5 });
    assert.deepEqual(problems, []);
    assert.ok(compared > 0);
  });
}

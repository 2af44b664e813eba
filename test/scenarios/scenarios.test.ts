import assert from "node:assert/strict";
import os from "node:os";
import path from "node:path";
import { describe, it } from "node:test";
import { CLI } from "../support/sandbox.ts";
import { checkScenario, scenarioFiles } from "../support/scenario/scenario.ts";

describe("scenarios recorded from the reference", { concurrency: os.availableParallelism() }, () => {
  for (const file of scenarioFiles(import.meta.dirname)) {
    it(path.relative(import.meta.dirname, file), async () => {
      const mismatches = await checkScenario(file, [process.execPath, CLI]);
      assert.ok(mismatches.length === 0, mismatches.join("\n"));
    });
  }
});

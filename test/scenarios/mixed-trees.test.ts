import assert from "node:assert/strict";
import os from "node:os";
import path from "node:path";
import { describe, it } from "node:test";
import { CLI } from "../support/sandbox.ts";
import { checkScenario, scenarioFiles } from "../support/scenario/scenario.ts";

// It comes installed, since not every scenario runs init.
const EMPTY_PROGRAM = `-- empty-program/main.tufa.ts --
import { defineModule } from "tufa";
export default defineModule({ run: () => ({}) });
-- empty-program.tf --
module "empty_program" { source = "./empty-program" }
-- .terraform/modules/modules.json --
{ "Modules": [{ "Key": "empty_program", "Source": "./empty-program", "Dir": "empty-program" }] }
`;

describe("an empty TypeScript module changes no answer", { concurrency: os.availableParallelism() }, () => {
  const files = ["core", "lifecycle"].flatMap((folder) => scenarioFiles(path.join(import.meta.dirname, folder)));
  // That one is about a folder with no configuration at all.
  for (const file of files.filter((each) => !each.endsWith("refresh-without-configuration.txt"))) {
    it(path.relative(import.meta.dirname, file), async () => {
      const mismatches = await checkScenario(file, [process.execPath, CLI], EMPTY_PROGRAM);
      assert.ok(mismatches.length === 0, mismatches.join("\n"));
    });
  }
});

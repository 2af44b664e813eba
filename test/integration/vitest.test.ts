import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { sandbox } from "../support/sandbox.ts";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

const FILES = {
  "package.json": '{ "type": "module" }',
  "ledger.provider.ts": readFileSync(path.join(REPOSITORY, "test/fixtures/ledger.provider.ts"), "utf8"),
  "main.tufa.ts": `import { defineModule, read } from "tufa";
export default defineModule({
  providers: { ledger: { source: "./ledger.provider.ts" } },
  variables: { name: { type: "string" } },
  async run({ providers: { ledger }, vars }) {
    if (vars.name === "") throw new Error("It needs a name.");
    const item = ledger.resource("ledger_item", "a", { name: vars.name });
    return { id: item.id.apply(async (id) => id.toUpperCase()), name: await read(item.name) };
  },
});`,
  "main.test.ts": `import { openWorkspace, TufaError } from "tufa";
import { expect, onTestFinished, test } from "vitest";
import main from "./main.tufa.ts";
test.each([["the folder", undefined], ["an inline module", main]])("%s", async (_, module) => {
  const workspace = await openWorkspace({ dir: import.meta.dirname, module });
  onTestFinished(() => workspace.close());
  const { outputs } = await workspace.simulate({ variables: { name: "a" }, mocks: { ledger_item: { id: "x" } } });
  expect(outputs).toEqual({ id: "X", name: "a" });
  const failure = await workspace.simulate({ variables: { name: "" } }).catch((cause) => cause);
  expect(failure).toBeInstanceOf(TufaError);
  const [{ range }] = failure.diagnostics;
  expect(range.file.text.slice(range.start, range.end)).toContain("It needs a name.");
});`,
};

test("unit tests run under Vitest, in its default pool and in a context of its making", async (t) => {
  const box = await sandbox(t, FILES);
  // Laid out as an install of the package would be.
  for (const name of ["package.json", "dist"])
    cpSync(path.join(REPOSITORY, name), box.path(`node_modules/tufa/${name}`), { recursive: true });
  for (const name of ["vitest", "esbuild", "fs-native-extensions"])
    symlinkSync(path.join(REPOSITORY, "node_modules", name), box.path(`node_modules/${name}`));
  for (const pool of ["forks", "vmThreads"]) {
    const args = ["node_modules/vitest/vitest.mjs", "run", `--pool=${pool}`, "--testTimeout=0", "--reporter=json"];
    const { numPassedTests, numTotalTests } = JSON.parse((await box.run(process.execPath, args)).stdout);
    assert.deepEqual([numPassedTests, numTotalTests], [2, 2], pool);
  }
});

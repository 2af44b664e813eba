// Runs the tests under the named folders of test/. Node 20 expands no patterns of its own.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import os from "node:os";
import path from "node:path";

function testFiles(suite) {
  const folder = path.join("test", suite);
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".test.ts"));
  return names.sort().map((name) => path.join(folder, name));
}

const files = process.argv.slice(2).flatMap(testFiles);
const options = ["--test", "--test-reporter=spec", `--test-concurrency=${os.availableParallelism()}`];
const { status } = spawnSync(process.execPath, ["--import", "tsx", ...options, ...files], { stdio: "inherit" });
process.exitCode = status ?? 1;

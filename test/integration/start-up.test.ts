import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { pathToFileURL } from "node:url";
import { CLI, sandbox } from "../support/sandbox.ts";

/** A copy of the built product as it is published, without a code cache. */
async function installation(t: TestContext) {
  const box = await sandbox(t);
  cpSync(path.dirname(CLI), box.path("dist"), { recursive: true, filter: (file) => !file.endsWith(".cache") });
  symlinkSync(path.join(CLI, "../../node_modules"), box.path("node_modules"));
  return {
    box,
    help: async (env = {}) => (await box.run(process.execPath, ["dist/cli.js", "-help"], { env })).stdout,
    caches: () => readdirSync(box.path("dist")).filter((name) => name.endsWith(".cache")),
  };
}

test("concurrent first runs leave one code cache, and a corrupt one is replaced", async (t) => {
  const { box, help, caches } = await installation(t);
  const [expected, ...others] = await Promise.all([help(), help(), help()]);
  assert.deepEqual(others, [expected, expected]);
  assert.equal(caches().length, 1);

  const file = box.path(`dist/${caches()[0]}`);
  for (const corrupt of [readFileSync(file).fill(0xff, 1000, 100_000), Buffer.alloc(0)]) {
    writeFileSync(file, corrupt);
    assert.equal(await help(), expected);
    assert.ok(!readFileSync(file).equals(corrupt));
  }
});

test("each command adds to the code cache once, and the next one can use it", async (t) => {
  const { box, caches } = await installation(t);
  box.write({ "main.tf": 'resource "null_resource" "a" {}' });
  const run = (...args: string[]) => box.run(process.execPath, ["dist/cli.js", ...args]);
  const stored = () => readFileSync(box.path(`dist/${caches()[0]}`));
  await run("init");
  const afterInit = stored();
  await run("apply", "-auto-approve");
  const afterApply = stored();
  assert.ok(afterApply.length > afterInit.length);
  // A cache that V8 had refused would be written anew.
  await run("apply", "-auto-approve");
  await run("init");
  assert.ok(stored().equals(afterApply));
});

test("the code cache never hides a change to the code, even one that keeps its length", async (t) => {
  const { box, help } = await installation(t);
  assert.match(await help(), /Show what an apply would change/);
  box.write({ "dist/tufa.js": box.read("dist/tufa.js").replace("Show what an apply", "SHOW what an apply") });
  assert.match(await help(), /SHOW what an apply would change/);
});

test("neither the library nor a run under other V8 flags writes a code cache", async (t) => {
  const { box, help, caches } = await installation(t);
  await help({ NODE_OPTIONS: "--max-old-space-size=500" });
  const library = JSON.stringify(pathToFileURL(box.path("dist/index.js")));
  box.write({ "use.mjs": `import { openWorkspace } from ${library}; console.log(typeof openWorkspace);` });
  assert.equal((await box.run(process.execPath, ["use.mjs"])).stdout, "function\n");
  assert.deepEqual(caches(), []);
});

test("a plan starts one process for each configuration, and showing it starts none", async (t) => {
  const aliased = ["a", "b", "c"].map(
    (alias) =>
      `provider "null" { alias = "${alias}" }\nresource "null_resource" "${alias}" { provider = null.${alias} }\n`,
  );
  const box = await sandbox(t, { "main.tf": aliased.join("") });
  await box.tufa(["init"]);
  let runs = 0;
  async function processesOf(...args: string[]) {
    const log = `run-${runs++}.log`;
    await box.tufa(args, { input: "yes\n", env: { TF_LOG: "trace", TF_LOG_PATH: log, TUFA_NO_SCHEMA_CACHE: "1" } });
    return box.read(log).match(/plugin address/g)?.length ?? 0;
  }
  assert.equal(await processesOf("validate"), 1);
  assert.equal(await processesOf("plan", "-out=saved"), 3);
  assert.equal(await processesOf("show", "saved"), 0);
  assert.equal(await processesOf("show", "-json", "saved"), 0);
  assert.equal(await processesOf("apply"), 6, "none is used again after a prompt");
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inspect } from "node:util";
import { defineModule, openWorkspace } from "../../src/index.ts";
import { startStateServer } from "../support/backends/servers.ts";
import { failureOf, program } from "../support/program-bench.ts";
import { pulumiSandbox, writeProgram } from "../support/pulumi.ts";
import { sandbox } from "../support/sandbox.ts";

const MAIN = "main.tufa.ts";
const LEDGER = readFileSync(new URL("../fixtures/ledger.provider.ts", import.meta.url), "utf8");

async function opened(t, files, options = {}) {
  const box = await sandbox(t, { "ledger.provider.ts": LEDGER, ...files });
  const workspace = await openWorkspace({ dir: box.dir, env: box.env, ...options });
  t.after(() => workspace.close());
  return { box, workspace };
}

test("a program and its provider have the workspace's folder and environment, and nothing of the caller's", async (t) => {
  const seen = `process.cwd() + " " + Object.keys(process.env).join()`;
  const provider = `import { defineProvider } from "tufa";
export default defineProvider({ name: "who", functions: { am: { parameters: {}, returns: "string", call: () => ${seen} } } });`;
  const main = program(
    `return { program: ${seen}, provider: providers.who.call("am") };`,
    `providers: { who: { source: "./who.provider.ts" } },`,
  );
  const { box, workspace } = await opened(t, { [MAIN]: main, "who.provider.ts": provider }, { env: { TOKEN: "t-1" } });
  const plan = await workspace.plan();
  const { outputs } = await workspace.apply(plan);
  assert.deepEqual(outputs, { program: `${box.dir} TOKEN`, provider: `${box.dir} TOKEN` });
  assert.doesNotMatch(inspect(workspace, { depth: 9, showHidden: true }), /t-1/);
});

test("under an inline module, handlers are given the workspace's folder and environment", async (t) => {
  const provider = `import { defineProvider } from "tufa";
const seen = (_, { dir, env }) => ({ seen: dir + " " + Object.keys(env).join() });
const attributes = { seen: { type: "string", computed: true } };
export default defineProvider({ name: "who", dataSources: { who_i: { attributes, read: seen } },
  resources: { who_i: { attributes, create: seen, delete() {} } } });`;
  const module = defineModule({
    providers: { who: { source: "./who.provider.ts" } },
    run: ({ providers: { who } }) => ({ all: [who.data("who_i", "a", {}).seen, who.resource("who_i", "a", {}).seen] }),
  });
  const { box, workspace } = await opened(t, { "who.provider.ts": provider }, { module, env: { TOKEN: "t-1" } });
  const { outputs } = await workspace.apply(await workspace.plan());
  assert.deepEqual(outputs.all, [`${box.dir} TOKEN`, `${box.dir} TOKEN`]);
});

test("the lock that a killed call has left is named by the next, and forceUnlock frees it", async (t) => {
  const server = await startStateServer();
  t.after(server.stop);
  const address = `http://127.0.0.1:${server.port}/ann`;
  const backendConfig = { address, lock_address: address, unlock_address: address };
  const main = program(
    `if (vars.dies) process.kill(process.pid, "SIGKILL"); item("a");`,
    `backend: { type: "http" }, variables: { dies: { default: false } },`,
  );
  const { workspace } = await opened(t, { [MAIN]: main }, { backendConfig });
  assert.match(await failureOf(workspace.plan({ variables: { dies: true } })), /ended by SIGKILL/);
  const { code, message } = await workspace.plan().catch((cause) => cause);
  assert.equal(code, "locked");
  assert.match(await failureOf(workspace.forceUnlock("another")), /Cannot unlock the state/);
  await workspace.forceUnlock(/ID: +(\S+)/.exec(message)[1]);
  assert.equal((await workspace.plan()).summary.add, 1);
});

test("a listener that aborts or throws has stopped the call before anything more begins", async (t) => {
  const { box, workspace } = await opened(t, { [MAIN]: program(`item("b", { note: item("a").id });`) });
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "step-complete" && stop.abort();
  await assert.rejects(workspace.apply(await workspace.plan(), { signal: stop.signal, onEvent }), {
    code: "interrupted",
  });
  assert.equal(box.read("ledger.log"), "create a\n");
  const refuse = () => assert.fail("boom");
  assert.match(await failureOf(workspace.plan({ onEvent: refuse })), /Error in onEvent: boom/);
});

test("however a program ends its process, the caller gets an error and the lock is free", async (t) => {
  const { box, workspace } = await opened(t, {});
  const endings = [
    ["process.exit(0);", /main.tufa.ts:4: .*process.exit cannot be used/],
    ["try { process.exit(0); } catch {}", /Interrupted|process.exit/],
    [`setTimeout(() => { throw new Error("late"); });`, /main.tufa.ts:4: Program failed: late/],
    ["setTimeout(process.exit); await new Promise((go) => setTimeout(go, 60000));", /Uncaught error.*process.exit/],
    ["await new Promise(() => {});", /never resolved/],
    [`process.kill(process.pid, "SIGKILL");`, /ended by SIGKILL/],
  ];
  for (const [body, message] of endings) {
    box.write({ [MAIN]: program(body) });
    assert.match(await failureOf(workspace.plan()), message);
  }
  const missing = await openWorkspace({ dir: box.path("nowhere") });
  assert.match(await failureOf(missing.plan()), /Failed to read module directory/);
});

test("an error that a provider lets slip stops the apply gracefully, and what was made is kept", async (t) => {
  const provider = (slip) => `import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { defineProvider } from "tufa";
const create = async (input, { signal }) => { ${slip}; await once(signal, "abort"); return input; };
export default defineProvider({ name: "p", resources: { p_x: { attributes: {}, create, delete() {} } } });`;
  const main = program(`providers.p.resource("p_x", "a", {});`, `providers: { p: { source: "./p.provider.ts" } },`);
  const slips = [
    [`Promise.reject(new Error("stray"))`, /^p.provider.ts:4: Program failed: stray/],
    [`readFile("absent")`, /Uncaught error in a program or a TypeScript provider: ENOENT/],
  ];
  for (const [slip, message] of slips) {
    const { workspace } = await opened(t, { [MAIN]: main, "p.provider.ts": provider(slip) });
    assert.match(await failureOf(workspace.apply(await workspace.plan())), message);
    assert.deepEqual(await workspace.state.list(), ["p_x.a"]);
  }
});

test("nothing is deleted while an exit listener or a native add-on could declare it", async (t) => {
  const prebuilt = `prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;
  const addOn = readFileSync(new URL(`../../node_modules/fs-native-extensions/${prebuilt}`, import.meta.url));
  const files = {
    [MAIN]: program(`item("a");`),
    "native.node": addOn,
    "node_modules/hook/index.js": 'process.on("exit", () => exports.last?.());',
  };
  const { box, workspace } = await opened(t, files, { env: { TUFA_PROGRAM_TIMEOUT: "1" } });
  await workspace.apply(await workspace.plan());
  const load = `process.dlopen({ exports: {} }, process.cwd() + "/native.node");`;
  const mistakes = [
    [`process.on("exit", () => item("a"));`, /main.tufa.ts:4: Program can still declare: A listener/],
    [`process.once("beforeExit", () => item("a"));`, /main.tufa.ts:4: Program can still declare: A listener/],
    [`(await import("hook")).default.last = () => item("a");`, /Program can still declare: A listener/],
    [`${load} globalThis.callback = () => item("a");`, /Program can still declare: A native add-on/],
  ];
  for (const [body, message] of mistakes) {
    box.write({ [MAIN]: program(body) });
    assert.match(await failureOf(workspace.plan()), message);
  }
  const harmless = [
    `${program(load)}\nprocess.on("exit", () => {});`,
    program(`globalThis.kept = item; process.on("exit", item).off("exit", item);`),
  ];
  for (const text of harmless) {
    box.write({ [MAIN]: text });
    assert.equal((await workspace.plan()).summary.destroy, 1);
  }
});

test("what an exit listener declares fails a plan that deletes nothing, and withdraws its file", async (t) => {
  const { box, workspace } = await opened(t, {});
  const mistakes = [
    `process.on("exit", () => { try { item("a"); } catch {} });`,
    `process.once("beforeExit", async () => { await new Promise((go) => setTimeout(go, 50)); item("a"); });`,
  ];
  for (const body of mistakes) {
    box.write({ [MAIN]: program(body) });
    assert.match(await failureOf(workspace.plan()), /^main.tufa.ts:3: Declaration too late/);
    const { stderr } = await box.tufa(["plan", "-out=plan", "-detailed-exitcode"], { status: 1 });
    assert.match(stderr, /Declaration too late.*main.tufa.ts line 3/s);
    assert.match((await box.tufa(["apply", "plan"], { status: 1 })).stderr, /withdrawn.*main.tufa.ts:3/s);
  }
  const tidy = `process.on("exit", () => process.getBuiltinModule("fs").appendFileSync("ended", "once"));
process.on("beforeExit", () => setTimeout(process.exit)); item("a");`;
  box.write({ [MAIN]: program(tidy) });
  await box.tufa(["plan", "-detailed-exitcode"], { status: 2 });
  assert.equal(box.read("ended"), "once");
});

test("a plan passes between the library and the command line, and a lock is waited for", async (t) => {
  const main = `resource "terraform_data" "a" {
  provisioner "local-exec" { command = "echo begun; until [ -e released ]; do sleep 0.05; done" }
}`;
  const { box, workspace } = await opened(t, { "main.tf": main });
  await (await workspace.plan()).save("saved");
  const loaded = await workspace.loadPlan("saved");
  assert.equal(await loaded.toText(), (await box.tufa(["show", "-no-color", "saved"])).stdout);
  assert.equal(await loaded.toMarkdown(), (await box.tufa(["show", "-markdown", "saved"])).stdout);

  let hear: () => void;
  const begun = new Promise((resolve) => (hear = resolve));
  const applying = workspace.apply(loaded, { onEvent: ({ line }) => line === "begun" && hear() });
  await begun;
  await assert.rejects(workspace.plan(), { code: "locked" });
  const waiting = (await openWorkspace({ dir: box.dir, env: box.env, lockTimeout: 120_000 })).plan();
  box.write({ released: "" });
  await applying;
  assert.deepEqual((await waiting).changes, []);
  await assert.rejects(workspace.apply(loaded), { code: "stale-plan" });
});

test("variables configure a Pulumi project over its files, and a saved plan keeps them", async (t) => {
  const box = await pulumiSandbox(t, { "Pulumi.default.yaml": "config:\n  shop:size: 1\n  shop:name: filed\n" });
  const read = `[config.requireNumber("size"), config.require("name"), config.requireObject("tags"), new pulumi.Config("aws").get("region")]`;
  writeProgram(box, `exports.seen = ((config) => ${read})(new pulumi.Config());`);
  const workspace = await openWorkspace({ dir: box.dir, env: box.env });
  const plan = await workspace.plan({ variables: { size: 2, tags: { team: "web" }, "aws:region": "north" } });
  assert.match(await failureOf(workspace.apply(plan, { variables: { size: 3 } })), /The setting size was not this/);
  await plan.save("saved");
  await box.tufa(["apply", "saved"]);
  assert.deepEqual(await workspace.outputs(), { seen: [2, "filed", { team: "web" }, "north"] });
});

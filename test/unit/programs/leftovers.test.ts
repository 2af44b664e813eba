import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { all, defineModule, interpolate, read } from "../../../src/index.ts";
import { failureOf, program, programBench } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const node = (name) => `process.getBuiltinModule("${name}")`;
const sleep = (milliseconds) => `new Promise((go) => setTimeout(go, ${milliseconds}))`;

/** A workspace whose state has the item "a". */
async function withItem(t, env = {}) {
  const bench = await programBench(t, { [MAIN]: program(`item("a");`) }, { env });
  await bench.apply();
  bench.operations();
  return bench;
}

/** Answers slowly, and keeps connections open. */
async function slowServer(t) {
  const server = createServer((_, response) => setTimeout(() => response.end("a"), 100)).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

test("a declaration from work that run did not await fails the plan, and throws at nobody", async (t) => {
  const bench = await withItem(t);
  const url = await slowServer(t);
  const get = (then) => `${node("http")}.get("${url}", (response) => response.resume().on("end", ${then}))`;
  const mistakes = [
    `["a"].forEach(async (name) => { await ${sleep(100)}; try { item(name); } catch {} });`,
    `await new Promise(setImmediate); ${sleep(100)}.then(() => item("a"));`,
    `setTimeout(() => item("b", { name: item("a").id.apply(String) }), 100);`,
    `process.nextTick(() => setImmediate(() => setTimeout(() => setTimeout(() => item("a"), 50), 50)));`,
    `setTimeout(() => ledger.configure("other", {}).resource("ledger_item", "a", { name: "a" }), 100);`,
    `${node("fs")}.readFile(process.execPath, () => setTimeout(() => item("a"), 100));`,
    `${node("child_process")}.execFile("sleep", ["0.1"], () => item("a"));`,
    `${node("crypto")}.pbkdf2("a", "b", 300000, 32, "sha256", () => item("a"));`,
    `${node("zlib")}.gzip(${node("crypto")}.randomBytes(8e6), () => item("a"));`,
    `fetch("${url}").then((response) => response.text()).then((name) => item(name));`,
    `await new Promise((go) => ${get("() => setTimeout(go)")}); ${get(`() => item("a")`)};`,
  ];
  for (const mistake of mistakes) {
    bench.write(MAIN, program(mistake));
    assert.match(await failureOf(bench.apply()), /^main.tufa.ts:[34]: Declaration too late.*await whatever/, mistake);
  }
  assert.deepEqual(bench.operations(), []);
});

test("so does one from a listener on something older than run, from unref'ed work, or from a function of apply's", async (t) => {
  const bench = await withItem(t);
  const lines = `${node("child_process")}.spawn("sh", ["-c", "sleep 0.5; echo a"]).stdout`;
  const mistakes = [
    `${program(`lines.on("data", () => item("a"));`)}\nconst lines = ${lines};`,
    program(`setTimeout(() => item("a"), 500).unref();`),
    program(`AbortSignal.timeout(500).addEventListener("abort", () => item("a"));`),
    program(`item("b").name.apply(() => void setTimeout(() => item("a"), 200));`),
    program(`component("web", async () => { await ${sleep(100)}; item("a"); });`),
  ];
  for (const mistake of mistakes) {
    bench.write(MAIN, mistake);
    assert.match(await failureOf(bench.apply()), /^main.tufa.ts:3: Declaration too late/, mistake);
  }
  assert.deepEqual(bench.operations(), []);
});

test("so does one from work that a called program began while it was validated", async (t) => {
  const child = (body) => `${program(body, "", "..")}\nvar latest, timer;`;
  const files = { "main.tf": `module "m" { source = "./child" }`, [`child/${MAIN}`]: child(`item("a");`) };
  const bench = await programBench(t, files);
  await bench.apply();
  bench.write(`child/${MAIN}`, child(`latest = item; timer ??= setTimeout(() => latest("a"), 2000);`));
  assert.match(await failureOf(bench.workspace.plan()), /Declaration too late/);
});

test("an inline module deletes nothing while the host holds a listener of its own, and does once it holds none", async (t) => {
  const tenants = new EventEmitter();
  let declare = (item) => item("a");
  const module = defineModule({
    providers: { ledger: { source: "./ledger.provider.ts" } },
    run({ providers: { ledger }, component }) {
      const item = (name) => ledger.resource("ledger_item", name, { name });
      const kept = component("kept", () => item("kept"));
      ledger.configure("other", {}).data("ledger_echo", "e", { text: kept.id.apply((id) => `${id}${tenants}`) });
      declare(item);
      return { length: interpolate`${kept.name}${"s"}`.length };
    },
  });
  const bench = await programBench(t, {}, { module, env: { TUFA_PROGRAM_TIMEOUT: "1" } });
  await bench.apply();
  bench.operations();
  declare = (item) => tenants.on("tenant", item);
  assert.match(await failureOf(bench.apply()), /Program can still declare/);
  tenants.emit("tenant", "a");
  assert.deepEqual(bench.operations(), []);

  declare = () => undefined;
  await bench.apply();
  assert.deepEqual(bench.operations(), ["delete a"]);
});

test("a plan that deletes nothing waits for the program's own brief timer, and for nothing else that is unref'ed", async (t) => {
  const files = {
    "node_modules/sdk/index.js":
      "exports.poll = (tell) => setTimeout(() => { tell(); exports.poll(tell); }, 2000).unref();",
  };
  const bench = await programBench(t, files, { env: { TUFA_PROGRAM_TIMEOUT: "1" } });
  bench.write(MAIN, program(`setTimeout(() => item("a"), 500).unref();`));
  assert.match(await failureOf(bench.workspace.plan()), /^main.tufa.ts:3: Declaration too late/);
  const idle = `poll(() => item); setInterval(() => item, 1000).unref(); setTimeout(() => item, 30000).unref();
globalThis.keptSignal = AbortSignal.timeout(2500); item("a");`;
  bench.write(MAIN, `${program(idle)}\nimport { poll } from "sdk";`);
  assert.deepEqual(await bench.actions(), { "ledger_item.a": "create" });
});

/** `declare` is as a listener of the host's would be, for the latest run. */
async function withHostListener(t) {
  const host = {};
  const module = defineModule({
    providers: { ledger: { source: "./ledger.provider.ts" } },
    run({ providers: { ledger } }) {
      const { id } = ledger.resource("ledger_item", "a", { name: "a" });
      host.declare = () => ledger.resource("ledger_item", "b", { name: "b" });
      host.read = () => read(id);
    },
  });
  return { host, ...(await programBench(t, {}, { module })) };
}

test("a declaration after the plan was returned throws, and neither the plan nor its file can be applied", async (t) => {
  const { host, workspace, operations, write, read } = await withHostListener(t);
  const plan = await workspace.plan();
  await plan.save("plan");
  await plan.save("reused");
  write("reused", "something else");
  assert.throws(host.declare, /Declaration too late/);
  assert.match(await failureOf(workspace.apply(plan)), /leftovers.test.ts:\d+: Declaration too late/);
  assert.match(await failureOf(plan.save("again")), /Declaration too late/);
  assert.match(await failureOf(workspace.loadPlan("plan")), /was withdrawn: .* at .*leftovers.test.ts:\d+\./);
  assert.deepEqual([operations(), read("reused")], [[], "something else"]);

  const next = await workspace.plan();
  assert.throws(host.read, /Read too late/);
  assert.match(await failureOf(workspace.apply(next)), /Read too late/);
});

test("one that comes as the plan is being applied fails the apply, and one after the apply throws", async (t) => {
  const { host, workspace, operations } = await withHostListener(t);
  const applying = workspace.apply(await workspace.plan());
  host.declare();
  assert.match(await failureOf(applying), /Declaration too late/);
  assert.deepEqual(operations(), []);

  const plan = await workspace.plan();
  assert.match(await failureOf(workspace.apply(plan, { onEvent: host.declare })), /Declaration too late/);
  await workspace.apply(await workspace.plan());
  assert.throws(host.declare, /Declaration too late/);
});

test("an inline module deletes although it holds Outputs that the plan had no use for", async (t) => {
  const shared = all([]).apply(() => "shared");
  let names = ["a", "b"];
  const module = defineModule({
    providers: { ledger: { source: "./ledger.provider.ts" } },
    run({ providers: { ledger } }) {
      const item = (name, given) => ledger.resource("ledger_item", name, { name: given });
      const [first] = names.map((name) => item(name, name));
      item("kept", shared);
      ledger.configure("other", {});
      item(
        "c",
        all([first.id.apply(() => ledger), all([]).apply(() => ledger)]).apply(() => "c"),
      );
    },
  });
  const bench = await programBench(t, {}, { module, env: { TUFA_PROGRAM_TIMEOUT: "1" } });
  await bench.apply({ target: ["ledger_item.a", "ledger_item.b"] });
  bench.operations();
  names = ["a"];
  await bench.apply({ target: ["ledger_item.b", "ledger_item.kept"] });
  assert.deepEqual(bench.operations().sort(), ["create shared", "delete b"]);
});

test("work that does not end fails the plan, unless it cannot reach a handle", async (t) => {
  const bench = await withItem(t, { TUFA_PROGRAM_TIMEOUT: "0.5" });
  const timers = [];
  globalThis.leftoverTimers = timers;
  t.after(() => timers.forEach(clearInterval));
  bench.write(MAIN, program(`item("a");\nleftoverTimers.push(setInterval(() => item, 1000));`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:5: Program left work running/);

  const pool = `function connect() { leftoverTimers.push(setInterval(() => {}, 1000)); }\nconnect();`;
  bench.write(MAIN, `${program(`connect(); return { b: item("b").id.apply((id) => item && id) };`)}\n${pool}`);
  await bench.apply();
  assert.deepEqual(bench.operations().sort(), ["create b", "delete a"]);
});

test("what awaited work leaves behind does not hold up a deletion", async (t) => {
  const bench = await withItem(t, { TUFA_PROGRAM_TIMEOUT: "5" });
  const url = await slowServer(t);
  const body = `await (await fetch("${url}", { signal: AbortSignal.timeout(60000) })).text();
await fetch("${url}");
await new Promise((go) => ${node("http")}.get("${url}", (response) => response.resume().on("end", go)));
let timer; await Promise.race([${sleep(1)}, new Promise((_, stop) => { timer = setTimeout(stop, 60000); })]); clearTimeout(timer);
await ${node("util")}.promisify(${node("child_process")}.execFile)("true"); ${node("child_process")}.execSync("true");
await ${node("fs")}.promises.readFile(${JSON.stringify(`${bench.dir}/${MAIN}`)}); ${node("crypto")}.randomBytes(4);
await ${node("dns")}.promises.lookup("localhost"); await crypto.subtle.digest("SHA-256", new Uint8Array(1));
await new Promise((go) => ${node("zlib")}.gzip("a", go)); ${node("zlib")}.gzipSync("a");
process.stderr.write("");`;
  bench.write(MAIN, program(body));
  await bench.apply({ onEvent: ({ diagnostic }) => assert.equal(diagnostic, undefined) });
  assert.deepEqual(bench.operations(), ["delete a"]);
});

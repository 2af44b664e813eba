import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { defineModule } from "../../../src/index.ts";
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
    `fetch("${url}").then((response) => response.text()).then((name) => item(name));`,
    `await new Promise((go) => ${get("() => setTimeout(go)")}); ${get(`() => item("a")`)};`,
  ];
  for (const mistake of mistakes) {
    bench.write(MAIN, program(mistake));
    assert.match(await failureOf(bench.apply()), /^main.tufa.ts:[34]: Declaration too late.*await whatever/, mistake);
  }
  assert.deepEqual(bench.operations(), []);
});

test("a plan that would delete something waits beyond the grace, also for a promise of the host's", async (t) => {
  let declare = (item) => item();
  const module = defineModule({
    providers: { ledger: { source: "./ledger.provider.ts" } },
    run({ providers: { ledger } }) {
      declare(() => ledger.resource("ledger_item", "a", { name: "a" }));
    },
  });
  const bench = await programBench(t, {}, { module });
  await bench.apply();
  let release: (value: unknown) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  declare = (item) => released.then(item);
  const events = [];
  const onEvent = ({ type }) => {
    events.push(type);
    setTimeout(release, 50);
  };
  assert.match(await failureOf(bench.apply({ onEvent })), /Declaration too late/);
  // Not even the failed plan takes the object for an orphan, which it would refresh.
  assert.deepEqual([events, bench.operations()], [["warning"], ["create a"]]);
});

test("work that does not end is a warning, and an error if the plan would delete something", async (t) => {
  const bench = await withItem(t, { TUFA_PROGRAM_TIMEOUT: "0.2" });
  const endless = `const timer = setInterval(() => {}, 1000); setTimeout(() => clearInterval(timer), 2000).unref();`;
  bench.write(MAIN, program(`item("a");\n${endless}`));
  const warnings = [];
  await bench.workspace.plan({ onEvent: ({ diagnostic }) => diagnostic && warnings.push(diagnostic.summary) });
  assert.deepEqual(warnings, ["Program left work running"]);

  bench.write(MAIN, program(`\n${endless}`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:5: Program left work running.*no deletion/);
  assert.deepEqual(bench.operations(), []);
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
process.stderr.write("");`;
  bench.write(MAIN, program(body));
  await bench.apply({ onEvent: ({ diagnostic }) => assert.equal(diagnostic, undefined) });
  assert.deepEqual(bench.operations(), ["delete a"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { validate } from "../../../src/workspace/validate.ts";
import { failureOf, program, programBench } from "../../support/program-bench.ts";
import { contextIn } from "../../support/states.ts";

const MAIN = "main.tufa.ts";
const ECHO = `const echo = (text, key) => ledger.data("ledger_echo", "e", { text }, { key }).echo;`;
const open = (t, body, declarations) => programBench(t, { [MAIN]: program(body, declarations) });

test("a program loops over what it reads, and what it declares afterwards depends on that", async (t) => {
  const bench = await open(
    t,
    `${ECHO} item("before");
    for (const key of ["a", "b"]) item("x", { name: await read(echo(key, key)) }, { key });
    return await read({ constant: interpolate\`\${1}s\`.apply((text) => text + "?"), plain: 2 });`,
  );
  assert.deepEqual((await bench.apply()).outputs, { constant: "1s?", plain: 2 });
  assert.deepEqual(bench.operations().sort(), ["create a!", "create b!", "create before"]);
  assert.deepEqual([bench.dependencies("before"), bench.dependencies("x")], [[], ["data.ledger_echo.e"]]);
  assert.deepEqual(await bench.actions({ exclude: ["data.ledger_echo.e"] }), {});
  assert.equal((await bench.workspace.destroy()).summary.destroy, 3);
});

test("an unknown or sensitive value fails the plan whatever the program catches, and passes validation", async (t) => {
  const bench = await open(t, `item("kept");`);
  await bench.apply();
  const reading = (what) => program(`try { await read(${what}); item("kept"); } catch {}`);
  bench.write(MAIN, reading(`item("new").id`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Unknown value for read.*ledger_item.new/);
  assert.match(await failureOf(bench.workspace.plan({ mode: "refresh-only" })), /Unknown value for read/);
  const context = contextIn(bench.dir);
  await validate(context);
  assert.deepEqual(context.warnings, []);
  assert.deepEqual(await bench.actions({ exclude: ["ledger_item.new"] }), {});

  bench.write(MAIN, reading(`sensitive(item("new").name)`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Cannot read a sensitive value/);
  bench.write(MAIN, program(`await read(sensitive("x"));`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: .*Cannot read a sensitive value/);
  bench.write(MAIN, program(`const a = item("kept"); a.id.apply(() => read(a.name));`));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Read too late/);
  assert.deepEqual(bench.operations(), ["create kept"]);
});

test("an apply does not wait for an object that was read, which may have moved or be waiting for a deletion", async (t) => {
  const bench = await open(t, `item("old", { note: item("a", { note: "1" }).id });`);
  await bench.apply();
  bench.operations();
  const moved = `const b = item("b", { name: "a", note: "2" }, { movedFrom: "ledger_item.a" });`;
  bench.write(MAIN, program(`${moved} item("c", { name: await read(b.id) });`));
  await bench.apply();
  assert.deepEqual(bench.operations().sort(), ["create id-a", "delete old", "update a"]);

  bench.write(MAIN, program(`item("d", { name: await read(item("b", { name: "a", note: "3" }).note) });`));
  await bench.apply({ target: ["ledger_item.d"] });
  assert.deepEqual(bench.operations(), ["update a", "create 3"]);
});

test("a program that is left waiting for a later round has no work left running", async (t) => {
  const body = `const later = async () => item("b", { note: await read(item("a").id).then(String) });
await later().catch(() => {});`;
  const bench = await programBench(t, { [MAIN]: program(body) }, { env: { TUFA_PROGRAM_TIMEOUT: "5" } });
  assert.equal((await bench.apply({ allowDeferral: true })).complete, false);
  assert.equal((await bench.apply({ allowDeferral: true })).complete, true);
  assert.deepEqual(bench.operations(), ["create a", "create b"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { defaultProviderName, requestKey } from "../../../src/providers/request-name.ts";
import { failureOf, program, programBench } from "../../support/program-bench.ts";

const MAIN = "main.tufa.ts";
const open = (t, body, declarations = "") => programBench(t, { [MAIN]: program(body, declarations) });

test("Outputs carry values, unknowns, sensitivity and dependencies", async (t) => {
  const bench = await open(
    t,
    `const a = item("a", { size: 2n ** 60n, rule: { port: 80 } });
    const echo = ledger.data("ledger_echo", "e", { text: a.id });
    const b = item("b", { note: interpolate\`\${echo.echo}/\${a.rule[0].port}\` });
    for (const team of vars.teams) item("team", { name: team }, { key: team, dependsOn: [b] });
    return { note: b.note, big: a.size, rules: a.rule.length, twice: ledger.call("twice", a.id), json: jsonencode({ z: a.id, a: ["<"] }),
      both: all([a.name, b.id]).apply(async ([x, y]) => ({ x, y, z: a.id })), secret: interpolate\`\${sensitive("s")}!\` };`,
    `variables: { teams: { type: "list(string)", default: ["web"] } },`,
  );
  const plan = await bench.workspace.plan({ variables: { teams: ["x", "y"] } });
  const { output_changes: planned, resource_changes: changes } = plan.toJSON();
  assert.equal(planned.note.after_unknown, true);
  assert.equal(planned.secret.after_sensitive, true);
  assert.deepEqual(changes.find(({ mode }) => mode === "data").change.actions, ["read"]);

  const { outputs } = await bench.workspace.apply(plan);
  assert.deepEqual(outputs, {
    note: "id-a!/80",
    big: 2n ** 60n,
    rules: 1,
    twice: "id-aid-a",
    json: '{"a":["\\u003c"],"z":"id-a"}',
    both: { x: "a", y: "id-b", z: "id-a" },
    secret: "s!",
  });
  assert.deepEqual(bench.dependencies("team"), ["data.ledger_echo.e", "ledger_item.a", "ledger_item.b"]);
  assert.deepEqual(await bench.actions({ variables: { teams: ["x"] } }), { 'ledger_item.team["y"]': "delete" });
  bench.operations();
  await bench.workspace.destroy();
  assert.deepEqual(bench.operations().slice(2), ["delete b", "delete a"]);
});

test("lifecycle options", async (t) => {
  const version = (n) => `const a = item("a", { note: "${n}" });
    item("first", { name: "first${n}" }, { createBeforeDestroy: true });
    item("ignoring", { note: "${n}", rule: [{ port: ${n} }] }, { ignoreChanges: ["note", "rule[0].port"] });
    item("whole", {}, { replaceTriggeredBy: [a] });
    item("part", {}, { replaceTriggeredBy: [a.size] });
    item("adopted", {}, { importId: "adopted", preventDestroy: true });`;
  const bench = await open(t, version(1));
  assert.deepEqual((await bench.apply()).summary, { add: 5, change: 0, destroy: 0, import: 1, forget: 0 });
  bench.write(MAIN, program(version(2)));
  assert.deepEqual(await bench.actions(), {
    "ledger_item.a": "update",
    "ledger_item.first": "create+delete",
    "ledger_item.whole": "delete+create",
  });
  assert.match(await failureOf(bench.workspace.destroy()), /^main.tufa.ts:3: Instance cannot be destroyed/);
});

test("movedFrom renames a resource, its instances, or one into a key", async (t) => {
  const bench = await open(
    t,
    `item("a"); item("one"); item("zero"); for (const key of ["x", "y"]) item("k", {}, { key });`,
  );
  await bench.apply();
  bench.write(
    MAIN,
    program(`item("b", { name: "a" }, { movedFrom: "ledger_item.a" });
    item("one", {}, { key: "only", movedFrom: "ledger_item.one" });
    item("zero", {}, { key: 0 });
    for (const key of ["x", "y"]) item("m", { name: "k" }, { key, movedFrom: "ledger_item.k" });`),
  );
  assert.deepEqual(await bench.actions(), {});
  await bench.apply();
  assert.deepEqual(await bench.actions(), {});
  assert.doesNotMatch(bench.read("terraform.tfstate"), /"name": "k",\s+"provider"/);
});

test("a target takes what it depends on, and an exclusion what depends on it", async (t) => {
  const bench = await open(
    t,
    `const a = item("a"); const b = item("b", { note: a.id }); const c = item("c"); return { b: b.id, c: c.id };`,
  );
  assert.deepEqual(await bench.actions({ exclude: ["ledger_item.a"] }), { "ledger_item.c": "create" });
  assert.deepEqual((await bench.apply({ target: ["ledger_item.b"] })).outputs, { b: "id-b" });
  assert.deepEqual(bench.operations(), ["create a", "create b"]);
  assert.deepEqual(await bench.actions({ target: ["ledger_item.c"] }), { "ledger_item.c": "create" });
});

const MISTAKES = [
  [`throw new Error("boom");`, /^main.tufa.ts:4: Program failed: boom/],
  [`await Promise.reject("boom");`, /^main.tufa.ts:2: Program failed: boom/],
  [`const b = item("b");\nitem("c", { note: \`\${b.id}\` });`, /^main.tufa.ts:5: .*interpolate/],
  [`JSON.stringify(item("b").id);`, /^main.tufa.ts:4: .*jsonencode/],
  [`item("b").name.apply(() =>\nledger.resource("ledger_item", "c", {}));`, /^main.tufa.ts:5: Declaration too late/],
  [
    `ledger.resource("ledger_item", "b", {});\nledger.resource("ledger_item", "b", {});`,
    /Duplicate address.*ts:4.*ts:5/,
  ],
  [`return { x: item("b").nam };`, /^main.tufa.ts:4: Unsupported attribute.*Did you mean "name"/],
  [`item("b", { nte: 1 });`, /Unsupported argument.*Did you mean "note"/],
  [`item("b", { size: "large" });`, /ledger_item.b.size is not of the right type/],
  [`item("b", { id: "x" });`, /set only by the provider/],
  [`item("b", { rule: [{}] });`, /rule\[0\] needs the argument "port"/],
  [`item("b", {}, { preventDestory: true });`, /Did you mean "preventDestroy"/],
  [`item("b", {}, { ignoreChanges: ["nte"] });`, /Did you mean "note"/],
  [`item("b", {}, { key: item("c").id });`, /cannot be an Output/],
  [`item("b", { note: item("b", {}, { key: 0 }).id }, { key: 1 });`, /Instances depend on each other/],
  [
    `item("b", { note: item("c", { note: item("b", {}, { key: 0 }).id }).id }, { key: 1 });`,
    /Instances depend on each other/,
  ],
  [`const b = item("b", { note: item("c").name.apply(() => b.id) });`, /Output used before its declaration/],
  [`return { x: sensitive("hunter2").apply((text) => { throw new Error(text); }) };`, /^main.tufa.ts:4: (?!.*hunter2)/],
  [`return { x: sensitive("hunter2").apply((text) => ({ [text]: NaN })) };`, /^main.tufa.ts:4: (?!.*hunter2)/],
  [`return { fine: 1, made: { at: new Date() } };`, /output\.made\.at: an instance of Date/],
  [`item("b").name.toUpperCase();`, /^main.tufa.ts:4: .*use \.apply/],
  [`item("b").name.apply("x");`, /^main.tufa.ts:4: .*takes a function/],
  [`return (function* () { item("a"); })();`, /must be an object of outputs/],
  [`interpolate("x");`, /^main.tufa.ts:4: .*template string/],
  [`try { item("b", {}, { kye: 1 }); } catch {}`, /Did you mean "key"/],
  [`item("b"); try { item("b"); } catch {}`, /Duplicate address/],
];

test("a mistake is reported at the program's own line", async (t) => {
  const bench = await open(t, "");
  for (const [body, expected] of MISTAKES) {
    bench.write(MAIN, program(body));
    assert.match(await failureOf(bench.workspace.plan()), expected);
  }
  for (const version of ["~> 1.0", "1.2", "latest"]) {
    bench.write(MAIN, program("", `providers: { x: { source: "hashicorp/x", version: "${version}" } },`));
    assert.match(await failureOf(bench.workspace.init()), /^main.tufa.ts:2: Invalid provider version/);
  }
});

test("a program that fails during the apply deletes nothing, and a changed one is refused", async (t) => {
  const bench = await open(t, `item("old");`);
  await bench.apply();
  // Of another type, since an object of the same type would be deleted before it.
  const failing = `providers.builtin.resource("terraform_data", "new", {}).id.apply(() => { throw new Error("late"); });`;
  const both = `providers: { ledger: { source: "./ledger.provider.ts" }, builtin: { source: "terraform.io/builtin/terraform" } },`;
  bench.write(MAIN, program(failing, both));
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Error in apply: late/);
  assert.deepEqual(bench.operations(), ["create old"]);

  bench.write(MAIN, program(`item("new");`));
  const plan = await bench.workspace.plan();
  bench.write(MAIN, program(`item("new"); item("old");`));
  assert.match(
    await failureOf(bench.workspace.apply(plan)),
    /Saved plan is stale: The program main.tufa.ts has changed/,
  );
  assert.deepEqual(bench.operations(), []);
});

test("default providers are named after their requests", () => {
  const rows = [
    [{}, "default", "pkg"],
    [{ version: "1.4.0" }, "default_1_4_0", "pkg-1.4.0"],
    [{ version: "2.0.0-rc.1+g5e.dirty" }, "default_2_0_0_rc_1_g5e_dirty", "pkg-2.0.0-rc.1+g5e.dirty"],
    [
      { version: "1.4.0", downloadUrl: "https://example.com/p/" },
      "default_1_4_0_https_/example.com/p",
      "pkg-1.4.0-https://example.com/p",
    ],
    [{ downloadUrl: "file:///é" }, "default_file_/__", "pkg-file:///é"],
    [
      { version: "1.0.0", parameterization: { name: "sub", version: "2.0.0", value: "" } },
      "default_2_0_0",
      "sub-2.0.0",
    ],
  ];
  for (const [parts, name, key] of rows) {
    const request = { source: "example.com/acme/pkg", ...parts };
    assert.deepEqual([defaultProviderName(request), requestKey(request)], [name, key]);
  }
});

test("all takes several arguments, a string has a length, and a logged Output shows no value", async (t) => {
  const body = `const a = item("abc");
return { both: all(a.name, a.id), size: a.name.length, logged: process.getBuiltinModule("util").inspect([sensitive("hunter2")], { depth: 9 }) };`;
  const { outputs } = await (await open(t, body)).apply();
  assert.deepEqual([outputs.both, outputs.size], [["abc", "id-abc"], 3]);
  assert.match(outputs.logged, /^\[\s*\[Output: [^\n]*\]\s*\]$/);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { plan } from "../../../src/workspace/plans/plan.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { failureOf, program, programBench, workspaceInProcess } from "../../support/program-bench.ts";
import { contextIn } from "../../support/states.ts";

const MAIN = "main.tufa.ts";

test("run is given the workspace's name, folder and environment, and HCL's functions", async (t) => {
  const body = `const a = item("a", { note: functions.timestamp() }, { ignoreChanges: ["note"] });
  return {
    where: [context.workspace, context.dir, context.env.ZONE],
    subnets: functions.cidrsubnets("10.0.0.0/16", 8, 8).map((cidr) => cidr.slice(0, -3)),
    page: functions.templatefile("page.tpl", { id: a.id }),
  };`;
  const files = { [MAIN]: program(body), "page.tpl": "<${upper(id)}>" };
  const bench = await programBench(t, files, { name: "blue", env: { ZONE: "z" } });
  const { outputs } = await bench.apply();
  assert.deepEqual(outputs, { where: ["blue", bench.dir, "z"], subnets: ["10.0.0.0", "10.0.1.0"], page: "<ID-A>" });
  for (const prefix of [`"nonsense"`, `item("a").name`]) {
    bench.write(MAIN, program(`functions.cidrsubnet(${prefix}, 8, 1);`));
    assert.match(await failureOf(bench.apply()), /^main.tufa.ts:4: Invalid function argument.*cidrsubnet/);
  }
});

test("a backend's argument may be a function of the variables, of which init needs only those that it uses", async (t) => {
  const declarations = `providers: {}, variables: { tenant: {}, other: {}, token: { sensitive: true, default: "x" } },
  backend: { type: "local", path: (vars) => (vars.tenant || vars.token) + ".tfstate" },`;
  const dir = temporaryFolder(t, { [MAIN]: program("return { other: vars.other };", declarations) });
  const workspace = workspaceInProcess({ dir, env: {} });
  assert.match(await failureOf(workspace.init()), /tenant/);
  assert.match(await failureOf(workspace.init({ variables: { tenant: "" } })), /var.token must be known, and neither/);
  await workspace.init({ variables: { tenant: "ann" } });
  await workspace.apply(await workspace.plan({ variables: { tenant: "ann", other: "o" } }));
  assert.match(readFileSync(`${dir}/ann.tfstate`, "utf8"), /"other"/);
  assert.match(
    await failureOf(workspace.plan({ variables: { tenant: "bob", other: "o" } })),
    /initialization required/,
  );
});

test("conditions stop a plan or hold back an apply, and a check only warns", async (t) => {
  const fails = (output) =>
    `[{ condition: ${output}.apply((text) => text === "no"), message: interpolate\`is \${${output}}\` }]`;
  const bench = await programBench(t, {
    [MAIN]: program(`const a = item("a"); item("b", {}, { preconditions: ${fails("a.name")} });`),
  });
  assert.match(await failureOf(bench.apply()), /^main.tufa.ts:3: Resource precondition failed: is a/);
  assert.deepEqual(bench.operations(), []);

  bench.write(
    MAIN,
    program(`item("b", { note: item("a", {}, { postconditions: (self) => ${fails("self.id")} }).id });`),
  );
  assert.match(await failureOf(bench.apply()), /Resource postcondition failed: is id-a/);
  assert.deepEqual(bench.operations(), ["create a"]);

  bench.write(
    MAIN,
    program(`const b = item("b");
    const a = item("a", {}, { postconditions: (self) => [{ condition: all([self.id, b.id]).apply(([x, y]) => x !== y), message: "same" }] });
    component("web", () => check("named", ${fails("sensitive(a.name)")}[0]));`),
  );
  const warnings = [];
  const planned = await bench.workspace.plan({
    onEvent: ({ diagnostic }) => diagnostic && warnings.push(diagnostic.detail),
  });
  assert.match(warnings.join(), /its message is hidden/);
  const checks = planned.toJSON().checks.map(({ address, status }) => `${address.to_display} ${status}`);
  assert.deepEqual(checks.sort(), ["ledger_item.a unknown", "module.web.check.named fail"]);
  await bench.workspace.apply(planned);
  assert.deepEqual(bench.dependencies("a"), ["ledger_item.b"]);
  assert.equal((await bench.workspace.destroy()).summary.destroy, 2);
});

test("an import without arguments gets its code written, which then plans nothing but the import", async (t) => {
  const importing = program(`ledger.import("ledger_item", "a", 'x"y', { key: "k" });`);
  const bench = await programBench(t, { [MAIN]: importing });
  assert.match(
    await failureOf(bench.apply()),
    /^main.tufa.ts:4: Import has no arguments.*-generate-config-out=FILE.ts/,
  );
  const context = contextIn(bench.dir);
  await plan(context, { generateConfigOut: "generated.ts" });
  bench.write(MAIN, program(bench.read("generated.ts")));
  assert.deepEqual((await bench.apply()).summary, { add: 0, change: 0, destroy: 0, import: 1, forget: 0 });

  bench.write(MAIN, importing);
  assert.match(await failureOf(plan(context, { generateConfigOut: "again.ts" })), /needs its arguments now/);
});

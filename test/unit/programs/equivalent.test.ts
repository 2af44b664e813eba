import assert from "node:assert/strict";
import { test } from "node:test";
import { failureOf, program, programBench } from "../../support/program-bench.ts";

/** Its API gives everything back in its own spelling. */
const provider = (ruleMembers = "") => `import { isDeepStrictEqual as same } from "node:util";
import { defineProvider } from "tufa";
const byPort = (rules) => rules.toSorted((a, b) => a.port - b.port);
const respell = (it) => ({ ...it, policy: JSON.stringify(JSON.parse(it.policy), null, 1), zones: it.zones.toSorted(), rules: byPort(it.rules) });
const attributes = {
  policy: { type: "string", equivalent: (a, b) => same(JSON.parse(a), JSON.parse(b)) },
  zones: { type: "list(string)", forcesReplacement: true, equivalent: (a, b) => same(a.toSorted(), b.toSorted()) },
  rules: { nested: "list", attributes: { port: { type: "number" }, verb: { type: "string", default: "allow" }, ${ruleMembers} }, equivalent: (a, b) => same(byPort(a), byPort(b)) },
  kind: { type: "string" },
  target: { type: "string", equivalent: (a, b, record) => record.kind === "CNAME" && a.toLowerCase() === b.toLowerCase() },
};
export default defineProvider({ name: "dns", resources: { dns_record: { attributes, create: respell, read: respell, update: respell, delete() {} } } });`;

const FIRST = {
  policy: '{"a":1,"b":2}',
  zones: ["b", "a"],
  rules: [{ port: 2 }, { port: 1 }],
  kind: "CNAME",
  target: "X",
};
const main = (changed = {}) =>
  program(
    `providers.dns.resource("dns_record", "r", ${JSON.stringify({ ...FIRST, ...changed })});`,
    `providers: { dns: { source: "./dns.provider.ts" } },`,
  );

test("another spelling of JSON, a list or nested objects is no change and no drift", async (t) => {
  const bench = await programBench(t, { "dns.provider.ts": provider(), "main.tufa.ts": main() });
  await bench.apply();
  const respelled = { policy: '{"b":2, "a":1}', zones: ["a", "b"], rules: [{ port: 1 }, { port: 2 }], target: "x" };
  bench.write("main.tufa.ts", main(respelled));
  const { changes, drift } = await bench.workspace.plan();
  assert.deepEqual([changes, drift], [[], []]);

  bench.write("main.tufa.ts", main({ ...respelled, kind: "TXT" }));
  assert.equal((await bench.apply()).summary.change, 1);
  const { target, zones } = await bench.workspace.state.get("dns_record.r");
  assert.deepEqual([target, zones], ["x", FIRST.zones]);

  bench.write("main.tufa.ts", main({ ...respelled, zones: ["d", "c"], rules: [{ port: 3 }] }));
  assert.equal((await bench.apply()).summary.destroy, 1);
  assert.equal((await bench.workspace.state.get("dns_record.r")).policy, respelled.policy);
});

test("nested objects with a computed member cannot be equivalent as a whole", async (t) => {
  const files = { "dns.provider.ts": provider(`id: { type: "string", computed: true }`), "main.tufa.ts": main() };
  assert.match(await failureOf(programBench(t, files)), /rules holds a computed attribute/);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { stringType } from "../../../src/values/type.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";

const text = { type: stringType, optional: true };
const old = { ...text, deprecated: true, deprecation: "Use current." };
const block = blockOf(
  { old, current: text },
  {
    rule: { nesting: "list", block: blockOf({ old, current: text }) },
    legacy: { nesting: "list", block: { ...blockOf({ current: text }), deprecated: true } },
  },
);
const provider = { plan: async ({ proposed }) => ({ value: proposed, requiresReplace: [], diagnostics: [] }) };

test("a reference to a deprecated attribute or block warns, also at depth and after a splat", async () => {
  const expected = {
    "a_b.c[0].old": ["old"],
    "a_b.c[*].old": ["old"],
    "a_b.c[0].rule[0].old": ["rule.old"],
    "a_b.c[0].rule[*].old": ["rule.old"],
    "a_b.c[0].legacy": ["legacy"],
    "a_b.c[0].rule[0].current": [],
    "a_b.c[0]": [],
  };
  for (const [reference, names] of Object.entries(expected)) {
    const bench = new Bench(packageOf({ "managed a_b": { version: 0, block } }, provider));
    await bench.plan(`resource "a_b" "c" {\n count = 1\n rule {}\n}\nlocals { used = ${reference} }`);
    const warned = bench.warnings.map(({ detail }) => /deprecated "(.*)"/.exec(detail)?.[1]);
    assert.deepEqual([...new Set(warned)], names, reference);
    if (reference.endsWith("old")) assert.match(bench.warnings[0].detail, /old"\. Use current\.$/);
  }
});

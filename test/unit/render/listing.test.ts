import assert from "node:assert/strict";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { nestedType } from "../../../src/providers/schema.ts";
import { concealPlan } from "../../../src/render/conceal.ts";
import { alignSequences } from "../../../src/render/diff/align.ts";
import { renderPlan } from "../../../src/render/plan.ts";
import { createStyle } from "../../../src/render/style.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";
import { dynamicType, mapType, stringType } from "../../../src/values/type.ts";
import { block, COMPUTED, change, planOf, replacing, secret, TEXT, UNKNOWN } from "../../support/plans.ts";

const plain = createStyle(false);
const open = { type: dynamicType, optional: true };
const data = block({ id: COMPUTED, input: open, output: { ...open, computed: true } });

const listing = (...changes) => renderPlan(concealPlan(planOf(changes), new Secrets()), plain);

/** The lines between the braces of the only resource, without blank ones or the margin. */
function body(item) {
  const lines = listing(item)
    .match(/resource .*\{\n([\s\S]*)\n {4}\}\n/)[1]
    .split("\n");
  return lines.filter(Boolean).map((line) => line.slice(6));
}

test("a sensitive value given to terraform_data stays hidden in its output", () => {
  const before = { id: "a", input: { key: secret("hunter2"), n: 1 }, output: { key: "hunter2", n: 1 } };
  const after = { id: "a", input: { key: secret("hunter3"), n: 1 }, output: UNKNOWN };
  const whole = { id: "a", input: secret("hunter2"), output: "hunter2" };
  const exposed = { id: "a", input: "hunter2", output: "hunter2" };
  for (const sides of [
    [before, after],
    [before, null],
    [whole, { ...whole, output: UNKNOWN }],
    [exposed, { ...whole, output: UNKNOWN }],
  ]) {
    assert.doesNotMatch(listing(change("terraform_data.a", data, sides)), /hunter/);
  }
  assert.ok(body(change("terraform_data.a", data, [before, null])).includes("    - n   = 1"));
});

test("an empty block takes two lines if it could hold blocks, and otherwise one", () => {
  const list = (inner) => ({ nesting: "list", block: inner });
  const schema = block({}, { allow: list(block({}, { header: list(block({})) })), deny: list(block({})) });
  const created = change("acl.a", schema, [null, { allow: [{ header: [] }], deny: [{}] }]);
  assert.deepEqual(body(created), ["+ allow {", "  }", "+ deny {}"]);
});

test("a short secret is hidden where its object repeats it under the same key", () => {
  const tags = { type: mapType(stringType), optional: true };
  const after = { tags: { pin: secret("7"), team: "7" }, tags_all: { pin: "7", team: "7" } };
  const lines = body(change("user.a", block({ tags, tags_all: tags }), [null, after])).join("\n");
  assert.deepEqual(lines.match(/"(pin|team)" += .*/g).slice(2), ['"pin"  = (sensitive value)', '"team" = "7"']);
});

test("-show-sensitive reveals values", () => {
  const plan = planOf([change("terraform_data.a", data, [null, { input: secret("hunter2") }])]);
  assert.match(renderPlan(plan, plain, { showSensitive: true }), /\+ input = "hunter2"/);
});

test("an unknown nested block lists its own attributes", () => {
  const schema = block({ size: TEXT }, { disk: { nesting: "list", block: block({ device: TEXT, kind: TEXT }) } });
  const before = { size: "s", disk: [{ device: "sda", kind: null }] };
  assert.deepEqual(body(change("vm.a", schema, [before, { size: "s", disk: UNKNOWN }])), [
    "  # (1 unchanged attribute hidden)",
    "~ disk {",
    '    ~ device = "sda" -> (known after apply)',
    "    + kind   = (known after apply)",
    "  } -> (known after apply)",
  ]);
  assert.deepEqual(body(change("vm.a", schema, [null, { disk: UNKNOWN }])), ["+ disk (known after apply)"]);
});

test("the listing says when count moves an instance to or from index zero", () => {
  const same = change("terraform_data.a", data, [{ id: "a" }, { id: "a" }], { action: "no-op" });
  const indexed = { ...same.address, key: 0 };
  const added = listing({ ...same, address: indexed, previousAddress: same.address });
  assert.match(added, /^Note: terraform_data.a now has count: its object moves to index 0\.$/m);
  assert.match(added, /^ {2}# terraform_data.a has moved to terraform_data.a\[0\]$/m);
  assert.match(listing({ ...same, previousAddress: indexed }), /^Note: terraform_data.a no longer has count/m);
  assert.doesNotMatch(listing({ ...same, previousAddress: { ...indexed, name: "b" } }), /Note:/);
});

test("a write-only attribute follows the action of its neighbours", () => {
  const schema = block({ password: { ...TEXT, writeOnly: true }, version: TEXT });
  assert.deepEqual(body(change("db.a", schema, [{ version: "1" }, { version: "2" }])), [
    "~ password = (write-only attribute)",
    '~ version  = "1" -> "2"',
  ]);
  assert.deepEqual(body(change("db.a", schema, [{ version: "1" }, { version: "1" }], replacing("password"))), [
    "~ password = (write-only attribute) # forces replacement",
    "  # (1 unchanged attribute hidden)",
  ]);
});

test("nested attributes are compared by position, key or whole value, as their nesting says", () => {
  const inner = block({ port: TEXT, token: { type: stringType, sensitive: true } });
  const attribute = (nesting) => ({ nested: { nesting, block: inner }, type: nestedType({ nesting, block: inner }) });
  const schema = block({ list: attribute("list"), map: attribute("map"), set: attribute("set") });
  const rule = (port, token = null) => ({ port, token });
  const before = { list: [rule("1"), rule("2", "old")], map: { a: rule("1") }, set: [rule("1")] };
  const after = { list: [rule("1"), rule("2", "new")], map: { a: rule("2") }, set: [rule("2")] };
  assert.deepEqual(body(change("wall.a", schema, [before, after], replacing("set"))), [
    "~ list = [",
    "    ~ {",
    "        ~ token = (sensitive value)",
    "          # (1 unchanged attribute hidden)",
    "      },",
    "      # (1 unchanged element hidden)",
    "  ]",
    "~ map  = {",
    '    ~ "a" = {',
    '        ~ port = "1" -> "2"',
    "      },",
    "  }",
    "~ set  = [",
    "    - { # forces replacement",
    '        - port = "1" -> null',
    "      },",
    "    + { # forces replacement",
    '        + port = "2"',
    "      },",
    "  ]",
  ]);
});

test("sensitive blocks hide their contents and their keys", () => {
  const schema = block({}, { login: { nesting: "map", block: block({ user: TEXT }) } });
  const text = listing(change("db.a", schema, [null, { login: secret({ hunter1: { user: "hunter2" } }) }]));
  assert.match(text, /\+ login \{\n +# At least one attribute in this block is \(or was\) sensitive/);
  assert.doesNotMatch(text, /hunter/);
});

test("a value cannot send control sequences to the terminal", () => {
  const input = ["\x1b[2J", "one\n\x1b[1A\rtwo", '{"\\u001b[2J":"\\u009b"}'];
  const text = listing(change("terraform_data.a", data, [null, { input }]));
  assert.doesNotMatch(text, /[^\P{Cc}\n]/u);
  assert.ok(text.includes("\\x1b[1A\\rtwo"));
});

test("colour changes nothing but colour", () => {
  const plan = planOf([
    change("terraform_data.a", data, [{ id: "a", input: [1] }, { id: UNKNOWN }], replacing("input")),
  ]);
  const coloured = renderPlan(plan, createStyle(true));
  assert.notEqual(coloured, renderPlan(plan, plain));
  assert.equal(stripVTControlCharacters(coloured), renderPlan(plan, plain));
});

test("a failed plan never says that there are no changes", () => {
  const text = renderPlan(planOf([], { errored: true }), plain);
  assert.match(text, /^Planning failed\./m);
  assert.doesNotMatch(text, /No changes/);
});

test("an alignment holds every element of both sides once, in order", () => {
  const letters = fc.array(fc.constantFrom("a", "b", "c", "d"));
  const property = fc.property(letters, letters, fc.boolean(), (before, after, edits) => {
    const matches = alignSequences(before, after, () => edits);
    assert.deepEqual(
      matches.flatMap(([from]) => from ?? []),
      [...before.keys()],
    );
    assert.deepEqual(
      matches.flatMap(([, to]) => to ?? []),
      [...after.keys()],
    );
    const pairs = matches.filter((match) => !match.includes(undefined));
    assert.ok(edits || pairs.every(([from, to]) => before[from] === after[to]));
  });
  fc.assert(property, { seed: 1 });
});

test("one edit in a very long list is shown alone", () => {
  const input = Array.from({ length: 5000 }, (_, index) => index);
  const lines = body(change("terraform_data.a", data, [{ input }, { input: input.with(2500, -1) }]));
  assert.deepEqual(
    lines.slice(1, -1).map((line) => line.trim()),
    ["# (2499 unchanged elements hidden)", "2499,", "- 2500,", "+ -1,", "2501,", "# (2498 unchanged elements hidden)"],
  );
});

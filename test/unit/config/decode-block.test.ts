import assert from "node:assert/strict";
import { test } from "node:test";
import { blockReferences, rangeOfPath } from "../../../src/config/block-references.ts";
import { decodeBlock } from "../../../src/config/decode-block.ts";
import { sourceText } from "../../../src/diagnostics/range.ts";
import { constantScope } from "../../../src/expressions/scope.ts";
import { parseFile } from "../../../src/hcl/parse.ts";
import { blockType, nestedType } from "../../../src/providers/schema.ts";
import { mark, markedPaths } from "../../../src/values/marks.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { listType, mapType, numberType, objectType, setType, stringType } from "../../../src/values/type.ts";
import { typesEqual } from "../../../src/values/type-relations.ts";
import { SENSITIVE, unknownValue } from "../../../src/values/value.ts";
import { valueAt } from "../../../src/values/walk.ts";
import { errorsOf, failureOf } from "../../support/diagnostics.ts";

const block = (attributes, blocks = {}) => ({
  attributes: new Map(Object.entries(attributes)),
  blocks: new Map(Object.entries(blocks)),
});
const optional = (type) => ({ type, optional: true });

const port = block({ port: { type: numberType, required: true } });
const LEGACY = block(
  {
    arn: { type: stringType, computed: true },
    ingress: optional(
      setType(
        objectType([
          ["from", numberType],
          ["note", stringType],
        ]),
      ),
    ),
    weights: optional(mapType(numberType)),
  },
  {
    named: { nesting: "map", block: port },
    rule: {
      nesting: "list",
      block: block({ name: optional(stringType) }, { target: { nesting: "set", block: port } }),
      maxItems: 2,
    },
    timeouts: { nesting: "single", block: port },
  },
);

const scope = constantScope(
  new Map([
    ["later", unknownValue(listType(stringType))],
    ["secret", mark(fromPlain(["s"]), SENSITIVE)],
  ]),
);
const bodyOf = (text) => parseFile({ name: text.startsWith("{") ? "a.json" : "a.tf", text });
const decode = (text, schema = LEGACY) => decodeBlock(bodyOf(text), schema, scope);

const NESTED_DYNAMIC = `
  rule { name = 1 }
  dynamic "rule" {
    for_each = { web = [81, 80] }
    iterator = outer
    content {
      name = outer.key
      dynamic "target" {
        for_each = outer.value
        content { port = target.value + target.key * 10 }
      }
    }
  }
  dynamic "named" {
    for_each = ["x"]
    labels   = [named.value]
    content { port = 1 }
  }`;

test("static and dynamic blocks keep their order, and the value has the schema's type", () => {
  const value = decode(NESTED_DYNAMIC);
  assert.ok(typesEqual(value.type, blockType(LEGACY)));
  assert.deepEqual(toPlain(value), {
    arn: null,
    ingress: null,
    weights: null,
    named: { x: { port: 1 } },
    rule: [
      { name: "1", target: [] },
      { name: "web", target: [{ port: 81 }, { port: 90 }] },
    ],
    timeouts: null,
  });
});

test("JSON gives the same value as the native syntax", () => {
  const json =
    '{"rule": [{"name": "a"}], "dynamic": {"rule": {"for_each": ["b"], "content": {"name": "${rule.value}"}}}}';
  assert.deepEqual(toPlain(decode(json)), toPlain(decode('rule { name = "a" }\nrule { name = "b" }')));
});

const dynamicRule = (forEach) => `dynamic "rule" {\n for_each = ${forEach}\n content { name = rule.value }\n}`;

test("an unknown for_each makes the blocks unknown, and a sensitive one marks them", () => {
  assert.equal(valueAt(decode(`rule {}\n${dynamicRule("later")}`), ["rule"]).kind, "unknown");
  assert.deepEqual(markedPaths(decode(dynamicRule("secret")), SENSITIVE), [["rule", 0, "name"]]);
});

test("a legacy list of objects may be written as blocks, assigned, or left null", () => {
  assert.deepEqual(toPlain(decode("ingress { from = 1 }")).ingress, [{ from: 1, note: null }]);
  assert.deepEqual(toPlain(decode("ingress = []")).ingress, []);
  assert.equal(toPlain(decode('dynamic "ingress" {\n for_each = []\n content {}\n}')).ingress, null);
});

test("a nested attribute needs only its required members, and is never a block", async () => {
  const nested = {
    nesting: "list",
    block: block({ a: { type: numberType, required: true }, b: optional(stringType) }),
  };
  const schema = block({ items: { type: nestedType(nested), nested, optional: true } });
  assert.deepEqual(toPlain(decode("items = [{ a = 1 }]", schema)), { items: [{ a: 1, b: null }] });
  assert.deepEqual(await errorsOf(() => decode("items = [{}]", schema)), ["a.tf:1 Incorrect attribute value type"]);
  assert.deepEqual(await errorsOf(() => decode("items { a = 1 }", schema)), ["a.tf:1 Unsupported block type"]);
});

test("all errors come at once, each at its line", async () => {
  const text = 'weight = 1\narn = "x"\nweights = {\n web = "heavy"\n}\nrule {}\nrule {}\nrule {}\ntimeouts {}';
  assert.deepEqual((await errorsOf(() => decode(text))).sort(), [
    "a.tf:1 Unsupported argument",
    "a.tf:2 Value for unconfigurable attribute",
    "a.tf:4 Incorrect attribute value type",
    "a.tf:8 Too many rule blocks",
    "a.tf:9 Missing required argument",
  ]);
  const details = (await failureOf(() => decode(text))).map(({ detail }) => detail).join("\n");
  assert.match(details, /Did you mean "weights"/);
  assert.match(details, /weights\["web"\]: a number is required/);
  assert.deepEqual(await errorsOf(() => decode(dynamicRule("null"))), ["a.tf:2 Invalid dynamic for_each value"]);
});

test("iterators are not references, except in their own for_each", () => {
  assert.deepEqual(blockReferences(bodyOf(NESTED_DYNAMIC), LEGACY).references, []);
  const { references, calls } = blockReferences(bodyOf(dynamicRule("provider::a::f(rule.x)")), LEGACY);
  assert.deepEqual(
    [references.map(({ range }) => sourceText(range)), calls.map(({ name }) => name)],
    [["rule.x"], ["provider::a::f"]],
  );
});

test("a path leads to its source", () => {
  const at = (path) => sourceText(rangeOfPath(bodyOf(`weights = { a = 7 }${NESTED_DYNAMIC}`), path));
  assert.deepEqual([at(["weights", "a"]), at(["rule", 0, "name"]), at(["rule", 1, "name"])], ["7", "1", "outer.key"]);
});

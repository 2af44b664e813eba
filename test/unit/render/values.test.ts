import assert from "node:assert/strict";
import { test } from "node:test";
import { renderDot } from "../../../src/render/dot.ts";
import { generateConfig } from "../../../src/render/generated-config.ts";
import { planJson } from "../../../src/render/json/plan.ts";
import { renderValue } from "../../../src/render/value.ts";
import { convert } from "../../../src/values/convert.ts";
import { mark } from "../../../src/values/marks.ts";
import { dynamicType, listType, mapType, numberType, setType, stringType } from "../../../src/values/type.ts";
import { EPHEMERAL, nullValue } from "../../../src/values/value.ts";
import { block, COMPUTED, change, planOf, secret, TEXT, UNKNOWN, valueFrom } from "../../support/plans.ts";

test("a value is printed as an expression of its own type", () => {
  const value = valueFrom({
    a: convert(valueFrom(["x"]), setType(stringType)),
    b: nullValue(listType(numberType)),
    c: "EOT\nend",
    d: secret("hunter2"),
  });
  assert.deepEqual(renderValue(value).split("\n"), [
    "{",
    '  "a" = toset([',
    '    "x",',
    "  ])",
    '  "b" = tolist(null) /* of number */',
    '  "c" = <<-EOT_',
    "  EOT",
    "  end",
    "  EOT_",
    '  "d" = (sensitive value)',
    "}",
  ]);
});

test("generated configuration holds arguments only, escaped, and no secret", () => {
  const schema = block(
    {
      arn: COMPUTED,
      id: { ...COMPUTED, optional: true },
      name: TEXT,
      old: { ...TEXT, deprecated: true },
      password: { ...TEXT, sensitive: true },
      policy: TEXT,
      tags: { type: mapType(stringType), optional: true },
    },
    { rule: { nesting: "list", block: block({ note: TEXT }) } },
  );
  const data = { arn: "x", id: "x", name: "${a}\n", old: "x", password: "hunter2", policy: '{"a":[1,2]}' };
  const { address, after } = change("vm.a", schema, [
    null,
    { ...data, tags: { for: "1", "a b": "2" }, rule: [{ note: "" }] },
  ]);
  assert.deepEqual(generateConfig(address, "cloud.west", after, schema).split("\n"), [
    'resource "vm" "a" {',
    "  provider = cloud.west",
    '  name     = "$${a}\\n"',
    "  password = null # sensitive",
    "  policy = jsonencode({",
    "    a = [1, 2]",
    "  })",
    "  tags = {",
    '    "a b" = "2"',
    '    "for" = "1"',
    "  }",
    "  rule {",
    '    note = ""',
    "  }",
    "}",
  ]);
});

test("a JSON plan keeps numbers exact, and leaves out unknown and ephemeral values", () => {
  const schema = block({ input: { type: dynamicType, optional: true } });
  const plan = planOf([change("vm.a", schema, [null, { input: [2n ** 70n, UNKNOWN, { later: UNKNOWN }] }])]);
  const variables = new Map([["token", mark(valueFrom("hunter2"), EPHEMERAL)]]);
  const text = planJson({ plan, variables });
  assert.ok(text.includes('"after":{"input":[1180591620717411303424,null,{}]}'));
  assert.deepEqual(JSON.parse(text).resource_changes[0].change.after_unknown, {
    input: [false, true, { later: true }],
  });
  assert.doesNotMatch(text, /hunter2/);
});

test("names stay text in DOT", () => {
  const dot = renderDot({ nodes: [{ id: 'a["x\\"]', label: "one\ntwo" }], edges: [] });
  assert.ok(dot.includes('"a[\\"x\\\\\\"]" [label = "one\\ntwo", shape = "box"]'));
});

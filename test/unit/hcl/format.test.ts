import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { formatSource } from "../../../src/hcl/format.ts";
import { parseNativeFile } from "../../../src/hcl/parse.ts";

const format = (text) => formatSource({ name: "a.tf", text });

/** The tree without places, parentheses and lone interpolations, none of which changes a value. */
function meaningOf(text) {
  const bare = (node) => (node?.kind === "wrapped" ? bare(node.inner) : node);
  const expressions = [...parseNativeFile({ name: "a.tf", text }).assigned.values()].map((entry) => entry.expression);
  return JSON.stringify(expressions, (key, value) => (key.toLowerCase().endsWith("range") ? undefined : bare(value)));
}

const space = fc.constantFrom("", " ", "\t  ", " /* c */ ");
const gap = fc.oneof(space, fc.constantFrom("\n", "\r\n", " # c\n"));
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part))).map((all) => all.join(""));

const { expression } = fc.letrec((tie) => {
  const inner = tie("expression");
  const operator = fc.constantFrom("+", " -", "*", "==", "&&", "<", "%");
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        "1",
        "a.b",
        "a.0 .1",
        "a.*.b",
        "a[*]",
        '" x $${y}"',
        "(<<-E\n  x ${ 1+2 }\n  E\n)",
        '"${<<E\nx\nE\n}"',
      ),
      joined(inner, space, operator, space, inner),
      joined(fc.constantFrom("-", "!"), space, inner),
      joined("(", gap, inner, gap, "?", gap, inner, gap, ": ", inner, ")"),
      joined("f(", gap, inner, ",", gap, inner, gap, " ...)"),
      joined("[", gap, "for v in ", inner, gap, ": ", inner, "]"),
      joined("{", gap, "k", space, "=", inner, ",", gap, "long=", inner, gap, "}"),
      joined('"${', gap, inner, gap, '}"'),
      joined('"${(', inner, ")", gap, "+(", inner, ')}"'),
      joined('" %{~ if ', inner, gap, '} a %{ endif ~} "'),
    ),
  };
});

test("formatting keeps the meaning, and a second pass changes nothing", () => {
  const file = joined(space, "a", space, "=", space, expression, space, "\nlonger=", expression, gap);
  const property = fc.property(file, (text) => {
    const formatted = format(text);
    assert.equal(meaningOf(formatted), meaningOf(text));
    assert.equal(format(formatted), formatted);
    assert.equal(formatted.split(/# c|\/\* c/).length, text.split(/# c|\/\* c/).length);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("alignment counts what a reader sees as one character", () => {
  assert.equal(format('a = {\n"e\u0301🚀"=1\nabcde=2\n}\n'), 'a = {\n  "e\u0301🚀"  = 1\n  abcde = 2\n}\n');
});

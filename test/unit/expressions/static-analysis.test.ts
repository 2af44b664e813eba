import assert from "node:assert/strict";
import { test } from "node:test";
import { sourceText } from "../../../src/diagnostics/range.ts";
import { functionCalls, references } from "../../../src/expressions/references.ts";
import { convertToConstraint, parseTypeConstraint } from "../../../src/expressions/type-constraint.ts";
import { toJson, typeToJson } from "../../../src/values/json.ts";
import { stringifyJson } from "../../../src/values/json-text.ts";
import { diagnosticsOf, evaluateText, expressionOf } from "../../support/evaluation.ts";

const referencesIn = (text: string) => references(expressionOf(text)).map(({ range }) => sourceText(range));
const constraintOf = (text: string) => parseTypeConstraint(expressionOf(text));

test("a reference is a name and its static steps", () => {
  const [found] = references(expressionOf('a.b[0]["c"][d].e'));
  assert.deepEqual([found?.root, found?.steps], ["a", ["b", 0, "c"]]);
  assert.deepEqual(referencesIn("a.b[count.index].id + x[*].y[z]"), ["a.b", "count.index", "x", "z"]);
});

test("a loop's own variables and a type's keywords are no references", () => {
  assert.deepEqual(referencesIn("{ for k, v in v : k => [v, w] if k != u }"), ["v", "w", "u"]);
  assert.deepEqual(referencesIn("convert(a, list(string))"), ["a"]);
});

test("function calls are found at any depth", () => {
  const calls = functionCalls(expressionOf('"${f([for x in y : provider::p::g(x)])}!"'));
  assert.deepEqual(
    calls.map(({ name }) => name),
    ["f", "provider::p::g"],
  );
});

test("a type constraint records which attributes are optional", () => {
  const { type } = constraintOf("map(object({ b = tuple([bool]), a = optional(list(any)) }))");
  const expected = '["map",["object",{"a":["list","dynamic"],"b":["tuple",["bool"]]},["a"]]]';
  assert.equal(stringifyJson(typeToJson(type)), expected);
});

test("defaults fill attributes that are missing or null, and then those inside the default", () => {
  const constraint = constraintOf(
    "list(object({ a = optional(object({ b = optional(number, 7) }), {}), c = optional(bool) }))",
  );
  const value = convertToConstraint(
    evaluateText('[{}, { a = null }, { a = { b = "1" }, extra = 0 }, null]'),
    constraint,
  );
  assert.equal(toJson(value), '[{"a":{"b":7},"c":null},{"a":{"b":7},"c":null},{"a":{"b":1},"c":null},null]');
});

test("a wrong type is refused with advice", () => {
  const cases = {
    strng: /Did you mean "string"/,
    '"string"': /without quotes/,
    "list(string, number)": /as in list\(string\)/,
    "optional(string)": /attribute in object/,
    'object({ "a" = string })': /bare name/,
    "object({ a = string, a = bool })": /declared twice/,
    'object({ a = optional(number, "x") })': /a number is required/,
  };
  for (const [text, advice] of Object.entries(cases)) {
    assert.match(diagnosticsOf(() => constraintOf(text))[0]?.detail ?? "", advice, text);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { LimitError } from "../../../src/diagnostics/limits.ts";
import { sourceText } from "../../../src/diagnostics/range.ts";
import type { FunctionDefinition } from "../../../src/expressions/function.ts";
import { mark } from "../../../src/values/marks.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { EPHEMERAL, SENSITIVE, tupleValue, type Value } from "../../../src/values/value.ts";
import { diagnosticsOf, evaluateText, expressionOf } from "../../support/evaluation.ts";

const errorsOf = (text: string, variables: Record<string, Value> = {}) =>
  diagnosticsOf(() => evaluateText(text, variables));

test("an error points at the step that failed, and shows the values around it", () => {
  const [found] = errorsOf("var.zones[var.n]", { var: fromPlain({ zones: ["a", "b"], n: 2 }) });
  assert.equal(found?.summary, "Invalid index");
  assert.equal(found?.range && sourceText(found.range), "[var.n]");
  assert.deepEqual(found?.values, [
    { traversal: "var.zones", statement: "is a tuple with 2 elements" },
    { traversal: "var.n", statement: "is 2" },
  ]);
});

test("separate mistakes are all reported, and one that a loop repeats is reported once", () => {
  const found = errorsOf('[1 + "a", [for x in ["p", "q"] : -x], nosuch]', { other: fromPlain(1) });
  assert.deepEqual(
    found.map(({ summary }) => summary),
    ["Unknown variable", "Invalid operand", "Invalid operand"],
  );
  assert.deepEqual(found[2]?.values, [{ traversal: "x", statement: 'is "p"' }]);
});

test("a near miss gets a suggestion", () => {
  assert.match(errorsOf("{ name = 1 }.nmae")[0]?.detail ?? "", /Did you mean "name"/);
  assert.match(errorsOf('uper("a")')[0]?.detail ?? "", /Did you mean "upper"/);
});

test("no error quotes a sensitive or ephemeral value", () => {
  const failing = [
    "text + 1",
    "tonumber(text)",
    "cidrhost(text, 1)",
    "{ a = 1 }[text]",
    "table.hunter3",
    "table.hunter2 + 1",
    "[for key, item in table : item + 1]",
    "[for key, item in table : tonumber(key)]",
    "[for key, item in table : { a = 1 }[key]]",
    "{ for n in [1, 2] : text => n }",
    "true ? table : { hunter = [] }",
    'templatestring("$${tonumber(x)}", { x = text })',
    "try(tonumber(text), table.none)",
  ];
  for (const marks of [SENSITIVE, EPHEMERAL]) {
    const variables = {
      text: mark(fromPlain("hunter2"), marks),
      table: mark(fromPlain({ hunter2: "hunter2" }), marks),
    };
    for (const text of failing) {
      const shown = errorsOf(text, variables).flatMap(({ detail, values = [] }) => [
        detail,
        ...values.map((value) => value.statement),
      ]);
      assert.doesNotMatch(shown.join("\n"), /hunter2/, text);
    }
  }
});

test("try, can and an untaken branch let through all but errors of the language", () => {
  const bug = new TypeError("a bug");
  const broken: FunctionDefinition = {
    description: "Fails.",
    parameters: [],
    returns: stringType,
    call() {
      throw bug;
    },
  };
  for (const text of ["try(broken(), 1)", "can(upper(broken()))", 'true ? "a" : broken()']) {
    assert.throws(() => evaluateText(text, {}, { broken }), bug);
  }
  assert.throws(() => evaluateText('try(tonumber("1e999999999"), 1)'), LimitError);
  assert.equal(errorsOf("try(nosuch, 1)", { other: fromPlain(1) })[0]?.summary, "Unknown variable");
});

test("a value that doubles with each step is refused, at the expression that builds it", () => {
  let big: Value = fromPlain(0);
  for (let step = 0; step < 22; step++) big = tupleValue([big, big]);
  const [found] = errorsOf("[big, big]", { big });
  assert.match(found?.detail ?? "", /limit on the elements in one value/);
  assert.equal(found?.range && sourceText(found.range), "[big, big]");
});

test("loops that would build too much are refused before they have", () => {
  const row = tupleValue(new Array(1000).fill(fromPlain(0)));
  const [found] = errorsOf("[for a in row : [for b in row : try(row)]]", { row });
  assert.match(found?.detail ?? "", /limit on the elements that one function call or expression may build/);
});

function parses(text: string): boolean {
  try {
    return Boolean(expressionOf(text));
  } catch (cause) {
    assert.ok(cause instanceof TufaError);
    return false;
  }
}

test("the deepest nesting that parses also evaluates", () => {
  const wrappers = [
    (inner: string) => `false || true && true == 1 < 2 + 0 * abs(${inner}) ? 1 : 1`,
    (inner: string) => `[for x in [1] : 0 + 1 * ${inner}][0]`,
    (inner: string) => `try("a" == "\${${inner}}b", 1)`,
  ];
  for (const wrap of wrappers) {
    let text = "1";
    while (parses(wrap(text))) text = wrap(text);
    assert.ok(text.length > 1000);
    assert.notEqual(toPlain(evaluateText(text)), undefined);
  }
});

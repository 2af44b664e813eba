import assert from "node:assert/strict";
import { test } from "node:test";
import { evaluate } from "../../../src/expressions/evaluate.ts";
import { stringFunction } from "../../../src/expressions/functions/declare.ts";
import { createFunctions } from "../../../src/expressions/functions/index.ts";
import { constantScope } from "../../../src/expressions/scope.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { SENSITIVE } from "../../../src/values/value.ts";
import { diagnosticsOf, evaluateText, expressionOf } from "../../support/evaluation.ts";

function withCalls(text: string) {
  const calls = [];
  const echo = stringFunction("", (argument) => {
    calls.push(argument);
    return argument;
  });
  return { result: toPlain(evaluateText(text, {}, { echo, "provider::p::echo": echo })), calls: calls.join("") };
}

test("a call is made once for each value of the loop variables that it uses", () => {
  const nested = (body) =>
    withCalls(`join("", flatten([for k, x in { p = "a", q = "b" } : [for y in ["c", "d"] : ${body}]]))`);
  assert.deepEqual(nested('echo("z")'), { result: "zzzz", calls: "z" });
  assert.deepEqual(nested("echo(x)"), { result: "aabb", calls: "ab" });
  assert.deepEqual(nested("echo(k)"), { result: "ppqq", calls: "pq" });
  assert.deepEqual(nested("echo(y)"), { result: "cdcd", calls: "cdcd" });
  assert.deepEqual(nested('echo({ c = "1", d = "2" }[y])'), { result: "1212", calls: "1212" });
  assert.deepEqual(nested("echo(keys({ (y) = 1 })[0])"), { result: "cdcd", calls: "cdcd" });
  assert.deepEqual(nested("echo([for y in [y] : y][0])"), { result: "cdcd", calls: "cdcd" });
  assert.deepEqual(nested("echo([for y in [x] : y][0])"), { result: "aabb", calls: "ab" });
  assert.deepEqual(nested('[for x in ["e", "f"] : echo(x)]'), { result: "efefefef", calls: "efefefef" });
  assert.deepEqual(nested('provider::p::echo("z")'), { result: "zzzz", calls: "zzzz" });
});

test("a loop in another's condition sees each element, not the unknown of the condition's trial", () => {
  const text = '[for x in ["a", "b"] : x if anytrue([for y in ["A"] : upper(x) == y])]';
  assert.deepEqual(toPlain(evaluateText(text)), ["a"]);
});

test("an unpredictable function is called for each element, however it is reached", () => {
  const scope = constantScope(new Map(), createFunctions({ baseDir: ".", homeDir: ".", pure: false }));
  for (const call of [
    "uuid()",
    "core::uuid()",
    "upper(uuid())",
    'bcrypt("a", 4)',
    `templatestring("$\${uuid()}", {})`,
  ]) {
    assert.equal(toPlain(evaluate(expressionOf(`length(toset([for x in range(3) : ${call}]))`), scope)), 3, call);
  }
});

test("an error that one element may ignore still counts for the next", () => {
  const [found] = diagnosticsOf(() => evaluateText('[for x in [true, false] : x ? 0 : tonumber("a")]'));
  assert.equal(found?.summary, "Invalid function argument");
  assert.deepEqual(toPlain(evaluateText('[for x in [1, 2] : try(tonumber("a"), x)]')), [1, 2]);
});

test("a reused result keeps its marks", () => {
  const { items } = evaluateText('[for x in [1, 2] : upper(sensitive("a"))]');
  assert.deepEqual(
    items.map(({ marks }) => marks),
    [SENSITIVE, SENSITIVE],
  );
});

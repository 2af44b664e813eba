import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { LIMITS } from "../../../src/diagnostics/limits.ts";
import { sourceText } from "../../../src/diagnostics/range.ts";
import { evaluate } from "../../../src/expressions/evaluate.ts";
import { references } from "../../../src/expressions/references.ts";
import { constantScope } from "../../../src/expressions/scope.ts";
import { parseExpression, parseFile, parseTemplate } from "../../../src/hcl/parse.ts";
import { decodeConfigSource, decodeSource } from "../../../src/hcl/source.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { errorsOf, failureOf } from "../../support/diagnostics.ts";

const plain = (expression) => toPlain(evaluate(expression, constantScope()));
const resultOf = (text) => plain(parseExpression({ name: "e", text }));

const VALUES: [string, unknown][] = [
  ["1 + 2 * 3 - 4 / 2 % 3", 5],
  ["10 - 3 - 2", 5],
  ["1 < 2 == true && !false || false", true],
  ["false ? 1 : true ? 2 : 3", 2],
  ["[[1, 2], [3]][*][0]", [1, 3]],
  ["[{a = [1, 2]}, {a = [3]}].*.a[0]", [1, 2]],
  ["[[7]].0[0]", 7],
  ['{ a = 1, null = 2\n "b": 3, (1 + 1) = 4 }', { 2: 4, a: 1, b: 3, null: 2 }],
  ['{\n for k, v in { a = 1, b = 1 } :\n v => k... if k != "" }', { 1: ["a", "b"] }],
  ['"\\u00e9\\U0001F680\\t\\"\\\\"', 'é🚀\t"\\'],
  ['"$${a} %%{b} $$ 100% $$${c}"', "${a} %{b} $$ 100% $${c}"],
  ['"${1}"', 1],
  ['" ${~1}"', "1"],
  ['"%{ for i, x in [5, 6] ~} ${i}${x} %{~ if i == 0 },%{ else }.%{ endif }%{ endfor }"', "05,16."],
  ["<<E\n a\\n\n  E x\n E\n", " a\\n\n  E x\n"],
  ["<<-E\n    a\n\n      b ${1}\n    E\n", "a\n\n  b 1\n"],
  ["<<-E\n  a\n${1}\n  E\n", "  a\n1\n"],
  ["<<-E\r\n  a\r\n  E", "a\r\n"],
  ["<<E\n${<<F\nE\nF\n}E\nE\n", "E\nE\n"],
  ["[1, /* a */ 2, # b\n 3, // c\n]", [1, 2, 3]],
];

for (const [text, expected] of VALUES) {
  test(`parses ${JSON.stringify(text)}`, () => assert.deepEqual(resultOf(text), expected));
}

test("a strip marker reaches one line of a template file", () => {
  assert.equal(plain(parseTemplate({ name: "t", text: 'a \n\n  ${~"b"~}  \n  "c"\\' })), 'a \n\nb  "c"\\');
});

const ERRORS: [name: string, text: string, expected: string][] = [
  ["a.tf", "a {\n  b = 1\n", "a.tf:1 Unclosed configuration block"],
  ["a.tf", "a = [\n1,\n", "a.tf:1 Unclosed bracket"],
  ["a.tf", "a = 1\nb = 'x'", "a.tf:2 Invalid character"],
  ["a.tf", "a = 1\na = 2", "a.tf:2 Attribute redefined"],
  ["a.tf", "# note\ra = 1\r", "a.tf:1 Invalid character"],
  ["a.tf", "a = 1.2.3", "a.tf:1 Invalid number literal"],
  ["a.tf", "\na = 1e999999999", "a.tf:2 Limit exceeded"],
  ["a.tf", 'a "${b}" {}', "a.tf:1 Invalid string literal"],
  ["a.tf", 'a = "%{ if true }"', "a.tf:1 Unexpected end of template"],
  ["a.json", '{\n"a": 01}', "a.json:2 Invalid JSON"],
  ["a.json", '{"a": [1,\n]}', "a.json:1 Invalid JSON"],
  ["a.json", "", "a.json:1 Invalid JSON"],
];

for (const [name, text, expected] of ERRORS) {
  test(`refuses ${JSON.stringify(text)}`, async () => {
    assert.deepEqual(await errorsOf(() => parseFile({ name, text })), [expected]);
  });
}

test("a reference inside a JSON string has its exact place, whatever escapes come before it", () => {
  const body = parseFile({ name: "a.json", text: '{"a": "\\u00e9\\n${var.x[\\"k\\"]} "}' });
  const [reference] = references(body.attributes(assert.fail).get("a").expression);
  assert.equal(sourceText(reference.range), 'var.x[\\"k\\"]');
});

test("a byte order mark is followed, and other encodings are named with their line", async () => {
  assert.equal(decodeConfigSource("a.json", Buffer.from("\ufeff{}")).text, "{}");
  const latin1 = Buffer.from('# café\na = 1\nb = "café"\n', "latin1");
  assert.deepEqual(await errorsOf(() => decodeConfigSource("a.tf", latin1)), ["a.tf:3 Invalid character encoding"]);
  assert.deepEqual(await errorsOf(() => decodeSource("a.tf", latin1)), ["a.tf:1 Invalid character encoding"]);
  const utf16 = Buffer.from('\ufeffa = "ö"', "utf16le");
  for (const bytes of [utf16, Buffer.from(utf16).swap16()]) assert.equal(decodeSource("a.tf", bytes).text, 'a = "ö"');
  const cutShort = utf16.subarray(0, -1);
  assert.deepEqual(await errorsOf(() => decodeConfigSource("a.tf", cutShort)), ["a.tf:1 Invalid character encoding"]);
  assert.match(decodeConfigSource("a.tf", Buffer.from("# café\na = 1", "latin1")).text, /a = 1$/);
});

test("every kind of deep nesting is refused by name", async () => {
  const deep = (text) => text.repeat(200_000);
  const values = ["(", "[", "{a=", "f(", "-", "true?1:", '"${', "a["].map(deep);
  const texts = [...values, `a${deep("[*]")}`, `"${deep("%{if a}")}"`].map((value) => `a = ${value}`);
  const files = [...texts, deep("a {\n")].map((text) => ({ name: "a.tf", text }));
  for (const file of [...files, { name: "a.json", text: deep("[") }]) {
    const [problem] = await failureOf(() => parseFile(file));
    assert.match(problem.detail, /limit on the nesting depth .* is 256/);
  }
});

test("whatever is admitted can be evaluated", () => {
  assert.equal(resultOf(`0${" + 1".repeat(50_000)}`), 50_000);
  const depth = LIMITS.nesting.max - 1;
  const level = "][0] * 1 + 0 > 0 == true && true || false ? 1 : 0";
  assert.equal(resultOf(`${"[".repeat(depth)}1${level.repeat(depth)}`), 1);
});

test("any bytes give a tree or a diagnostic that points into the file", () => {
  const fragments = [
    ...'{}[]()"\\\n\r=,.:?*~#$%-1a é',
    "${",
    "%{",
    "<<E\n",
    "E\n",
    "for ",
    " in ",
    "if ",
    "endif",
    "/*",
    "a = ",
  ];
  const texts = fc.array(fc.constantFrom(...fragments), { maxLength: 30 }).map((parts) => Buffer.from(parts.join("")));
  const parsers = fc.constantFrom(parseFile, parseExpression, parseTemplate);
  const property = fc.property(
    fc.oneof(texts, fc.uint8Array()),
    fc.constantFrom("a.tf", "a.json"),
    parsers,
    (bytes, name, parse) => {
      try {
        parse(decodeConfigSource(name, bytes));
      } catch (cause) {
        if (!(cause instanceof TufaError)) throw cause;
        const { range } = cause.diagnostics[0];
        assert.ok(range.start >= 0 && range.start <= range.end && range.end <= range.file.text.length);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

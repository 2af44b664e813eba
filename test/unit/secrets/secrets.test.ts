import assert from "node:assert/strict";
import { test } from "node:test";
import { error } from "../../../src/diagnostics/diagnostic.ts";
import { concealDiagnostic } from "../../../src/secrets/diagnostics.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";

function knowing(...texts) {
  const secrets = new Secrets();
  secrets.addTexts(texts);
  return secrets;
}
const masked = (secrets, text) => secrets.mask(text).replaceAll("(sensitive value)", "#");

test("a long secret is masked anywhere, a short one as a word, and a tiny one never", () => {
  const secrets = knowing("hunter2000", "4821", "1", "true");
  assert.equal(masked(secrets, "xhunter2000x pin=4821 i-048219 1 true"), "x#x pin=# i-048219 1 true");
});

test("overlapping secrets leave nothing of either", () => {
  assert.equal(masked(knowing("abcdefgh", "efghijkl"), "<abcdefghijkl>"), "<#>");
});

test("a secret is masked as JSON, a URL and Base64 spell it, and line by line", () => {
  const secret = 'p<a"ss word';
  const spellings = [JSON.stringify(secret), '"p\\u003ca\\"ss word"', encodeURIComponent(secret), btoa(secret)];
  assert.equal(masked(knowing(secret), spellings.join(" ")), '"#" "#" # #');
  const key = knowing("-----BEGIN KEY-----\r\nMIIEvQIBADAN\r\n");
  assert.equal(masked(key, "  MIIEvQIBADAN"), "  #");
  assert.equal(key.occursIn("-----BEGIN KEY-----\nanother"), false);
});

test("a secret is found when it is indented, and at any place inside Base64", () => {
  assert.ok(knowing("first line\r\n  second line").occursIn("key: |\n    first line\n      second line\n"));
  for (const before of ["", "a", "ab"]) assert.ok(knowing("hunter2000").occursIn(btoa(`${before}hunter2000 and more`)));
});

test("what is revealed is shown whole, and its secret part stays hidden elsewhere", () => {
  const secrets = knowing("hunter2000");
  secrets.revealTexts(["user:hunter2000"]);
  assert.equal(masked(secrets, "user:hunter2000 hunter2000"), "user:hunter2000 #");
});

test("a diagnostic loses its secrets in its source lines, and in a value that is cut short", () => {
  const long = "k3y".repeat(100);
  const file = { name: "main.tf", text: 'a = 1\ndefault = "hunter2000"\n' };
  const values = [{ traversal: "local.key", statement: `is "${long.slice(0, 200)}..."` }];
  const diagnostic = { ...error("Refused", "Not hunter2000.", { file, start: 6, end: 13 }), values };
  const concealed = concealDiagnostic(diagnostic, knowing("hunter2000", long));
  assert.equal(concealed.range.file.text, 'a = 1\ndefault = "**********"\n');
  assert.equal(concealed.detail, "Not (sensitive value).");
  assert.equal(concealed.values[0].statement, "has a sensitive value");
  const straddling = { ...diagnostic, values: [{ traversal: "local.url", statement: 'is "db://app:hunter20..."' }] };
  assert.equal(concealDiagnostic(straddling, knowing("hunter2000")).values[0].statement, "has a sensitive value");
  const rescue = { ...diagnostic, showsSecrets: true };
  assert.equal(concealDiagnostic(rescue, knowing("hunter2000")), rescue);
});

test("a secret is masked as XML and a form spell it", () => {
  assert.equal(
    masked(knowing("a&b <c> (d)!"), "<k>a&amp;b &lt;c&gt; (d)!</k> k=a%26b+%3Cc%3E+%28d%29%21"),
    "<k>#</k> k=#",
  );
});

test("a secret that is written out in a file is starred out, even if the file cannot be read", () => {
  const lines = [
    ['variable "a" {'],
    ['  default = "walnut" oops', '  default = "******" ****'],
    ["  sensitive = true"],
    ["}"],
    ['variable "b" {'],
    ['  default = "public"'],
    ["}"],
    ['variable "c" {'],
    ["  ephemeral = true"],
    ["  default = {", "  default = *"],
    ['    type = "walnut"', '    **** * "******"'],
    ["  }", "  *"],
    ["}"],
    [
      'locals { a = [sensitive("wal$nut"), nonsensitive("public")] }',
      'locals { a = [sensitive("*******"), nonsensitive("public")] }',
    ],
  ];
  for (const ending of ["\n", "\r\n"]) {
    const text = lines.map(([line]) => line).join(ending);
    const diagnostic = error("Refused", "", { file: { name: "main.tf", text }, start: 0, end: text.length });
    const expected = lines.map((line) => line.at(-1)).join(ending);
    assert.equal(concealDiagnostic(diagnostic, new Secrets()).range.file.text, expected);
  }
});

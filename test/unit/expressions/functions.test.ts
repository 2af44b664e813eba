import assert from "node:assert/strict";
import { constants, publicEncrypt } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import fc from "fast-check";
import ssh2 from "ssh2";
import { currentPage, PAGE } from "../../../scripts/function-docs.ts";
import { TufaError } from "../../../src/diagnostics/diagnostic.ts";
import { LIMITS, type Limit } from "../../../src/diagnostics/limits.ts";
import { callFunction } from "../../../src/expressions/function.ts";
import { createFunctions, surroundings } from "../../../src/expressions/functions/index.ts";
import { mark } from "../../../src/values/marks.ts";
import { fromPlain, toPlain } from "../../../src/values/plain.ts";
import { conforms } from "../../../src/values/type-relations.ts";
import { EPHEMERAL, SENSITIVE, stringValue, unknownValue, type Value } from "../../../src/values/value.ts";
import { diagnosticsOf, evaluateText } from "../../support/evaluation.ts";

const SEEDED = { seed: 1, numRuns: 150 };

/** The functions, working in a new folder that holds the given files. */
function inFolder(t: TestContext, files: Record<string, string> = {}, env = {}) {
  const dir = mkdtempSync(join(tmpdir(), "tufa functions "));
  t.after(() => rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const options = surroundings(dir, { HOME: join(dir, "home"), ...env });
  const functions = Object.fromEntries(createFunctions({ ...options, pure: true }));
  return { dir, functions, run: (text: string, variables = {}) => evaluateText(text, variables, functions) };
}

test("docs/functions.md is current", () => {
  const unpadded = (page: string) => page.replace(/([ -])\1+/g, "$1");
  assert.equal(unpadded(readFileSync(PAGE, "utf8")), unpadded(currentPage()), "run `npm run docs:functions`");
});

test("yamldecode reads back what yamlencode writes", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab é#:-\"'\\\t\n 🚀"), maxLength: 120 });
  const property = fc.property(fc.dictionary(text, fc.array(text)), (plain) => {
    // A block of nothing but white space reads back as null, as it does in OpenTofu.
    const value = fromPlain(
      Object.fromEntries(Object.entries(plain).map(([k, v]) => [`k${k}`, v.map((s) => `${s}x`)])),
    );
    assert.deepEqual(toPlain(evaluateText("yamldecode(yamlencode(value))", { value })), toPlain(value));
  });
  fc.assert(property, SEEDED);
});

test("any call gives a value or a diagnostic, and its result fits the type promised while an argument was unknown", (t) => {
  const samples = ['"a"', '"10.0.0.0/8"', '"%s"', "2", "-1", "true", "null", "[]", '["a", "b"]', "[[1], [2]]"]
    .concat('tolist(["a"])', "toset([1, 2])", "{}", '{ a = ["b"] }', "tomap({ a = 1 })", "tostring(null)")
    .map((text) => evaluateText(text));
  for (const [name, definition] of Object.entries(inFolder(t).functions)) {
    if (!("call" in definition)) continue;
    const attempt = (args: Value[]) => {
      try {
        return callFunction(definition, args);
      } catch (cause) {
        if (!(cause instanceof TufaError)) throw cause;
      }
    };
    const { length } = definition.parameters;
    const calls = fc.array(fc.constantFrom(...samples), {
      minLength: length,
      maxLength: definition.variadic ? 3 : length,
    });
    const property = fc.property(calls, fc.nat(2), (args, hidden) => {
      const result = attempt(args);
      if (!result || args[hidden]?.kind === "null") return;
      const planned = attempt(args.map((value, index) => (index === hidden ? unknownValue(value.type) : value)));
      assert.ok(!planned || conforms(result.type, planned.type), name);
    });
    fc.assert(property, { ...SEEDED, numRuns: 60 });
  }
});

const TOO_LARGE: [string, Limit][] = [
  ["setproduct(range(1000), range(1000), range(1000))", LIMITS.elements],
  ['format("%999999999999s", "")', LIMITS.stringLength],
  ['format("%.999999999999f", 1)', LIMITS.stringLength],
  ['format("%.999999999999d", 1)', LIMITS.stringLength],
  ['formatlist("%9999999s", range(1000))', LIMITS.stringLength],
  ['indent(1e12, "a")', LIMITS.stringLength],
  ['indent(1e6, replace(wide, " ", "\\n"))', LIMITS.stringLength],
  ['replace(wide, "", wide)', LIMITS.stringLength],
  ['replace(wide, "/ /", wide)', LIMITS.stringLength],
  ["join(wide, range(1000))", LIMITS.stringLength],
  ["yamlencode([for i in range(1000) : [wide]])", LIMITS.stringLength],
  ['split("", format("%3000000s", ""))', LIMITS.elements],
  ['parseint(replace(wide, " ", "1"), 10)', LIMITS.exponent],
  ['fileset(".", replace(format("%40s", ""), " ", "{a,b}"))', LIMITS.elements],
  ['templatefile("twice.tftpl", {})', LIMITS.templateDepth],
  ['templatefile("fork.tftpl", {})', LIMITS.templateRunaways],
  [
    'templatestring("$${templatestring(s, { s = s })}", { s = "$${templatestring(s, { s = s })}" })',
    LIMITS.templateDepth,
  ],
];

for (const [call, limit] of TOO_LARGE) {
  test(`${call} is refused, even inside try`, (t) => {
    const { run } = inFolder(t, {
      "twice.tftpl": '${try(templatefile("twice.tftpl", {}), "")}'.repeat(2),
      "fork.tftpl": '${true ? "" : templatefile("fork.tftpl", {})}'.repeat(2),
    });
    const [found] = diagnosticsOf(() => run(`try(${call}, 0)`, { wide: stringValue(" ".repeat(200_000)) }));
    assert.ok(found?.detail.includes(limit.subject), found?.detail);
    assert.equal(found?.range?.file.name, "test.tf");
  });
}

test("a template can count down, as deep as the limit and TF_TEMPLATE_RECURSION_DEPTH allow", (t) => {
  const files = { "down.tftpl": '%{ if n == 0 }end%{ else }${templatefile("down.tftpl", { n = n - 1 })}%{ endif }' };
  const descend = (setting, n) => {
    const { run } = inFolder(t, files, { TF_TEMPLATE_RECURSION_DEPTH: setting });
    return run(`try(templatefile("down.tftpl", { n = ${n} }), "refused")`).value;
  };
  assert.deepEqual([descend("", 127), descend("3", 3), descend("3", 4)], ["end", "end", "refused"]);
  assert.deepEqual([descend("apple", 0), descend("-1", 0)], ["refused", "refused"]);
  assert.throws(() => descend("2000", 128), new RegExp(LIMITS.templateDepth.subject));
});

test("no error shows a secret argument", (t) => {
  const { run } = inFolder(t, { "index.tftpl": "${{ a = 1 }[key]}" });
  const calls = [
    "file(secret)",
    "filemd5(secret)",
    "lookup({}, secret)",
    "tonumber(secret)",
    'regex("(${secret}", "")',
    "cidrhost(secret, 1)",
    'yamldecode("*${secret}")',
    'timeadd(secret, "1s")',
    'templatestring("$${${secret}}", {})',
    'templatefile("index.tftpl", { key = secret })',
    "convert({ (secret) = [] }, map(string))",
  ];
  for (const marks of [SENSITIVE, EPHEMERAL]) {
    for (const call of calls) {
      const found = diagnosticsOf(() => run(call, { secret: mark(stringValue("hunter2"), marks) }));
      assert.doesNotMatch(JSON.stringify(found), /hunter2/, call);
    }
  }
});

test("an error in a template names its line", (t) => {
  const { run } = inFolder(t, { "page.tftpl": "one\r\n${two}" });
  assert.match(diagnosticsOf(() => run('templatefile("page.tftpl", {})'))[0]?.detail ?? "", /page\.tftpl:2: .*"two"/);
});

test("a template is read again once it has changed", (t) => {
  const { dir, run } = inFolder(t, { "page.tftpl": "old" });
  run('templatefile("page.tftpl", {})');
  writeFileSync(join(dir, "page.tftpl"), "new");
  assert.equal(toPlain(run('templatefile("page.tftpl", {})')), "new");
});

test("paths start from the given folders, and a loop of links ends", (t) => {
  const { dir, run } = inFolder(t);
  mkdirSync(join(dir, "home"));
  writeFileSync(join(dir, "home", "note"), "hello");
  symlinkSync(dir, join(dir, "home", "up"));
  assert.deepEqual(toPlain(run('[file("~/note"), abspath("."), fileset(".", "**")]')), ["hello", dir, ["home/note"]]);
});

test("ephemeralasnull blanks only the ephemeral parts", () => {
  const result = evaluateText("ephemeralasnull({ a = [token], b = 1 })", { token: mark(stringValue("x"), EPHEMERAL) });
  assert.deepEqual(toPlain(result), { a: [null], b: 1 });
  assert.equal(result.deepMarks, 0);
});

test("rsadecrypt takes a key in OpenSSH form", () => {
  const key = ssh2.utils.generateKeyPairSync("rsa", { bits: 1024 }).private;
  const parsed = ssh2.utils.parseKey(key);
  assert.ok(!(parsed instanceof Error));
  const encrypted = publicEncrypt(
    { key: parsed.getPublicPEM(), padding: constants.RSA_PKCS1_PADDING },
    Buffer.from("pw"),
  );
  assert.equal(
    toPlain(evaluateText(`rsadecrypt("${encrypted.toString("base64")}", key)`, { key: stringValue(key) })),
    "pw",
  );
});

// What OpenTofu 1.12 and 1.13 added. The expected values follow their changelogs and manuals.
import assert from "node:assert/strict";
import { test } from "node:test";
import { mark } from "../../../src/values/marks.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { listType, mapType, setType, stringType } from "../../../src/values/type.ts";
import { SENSITIVE, unknownValue } from "../../../src/values/value.ts";
import { diagnosticsOf, evaluateText } from "../../support/evaluation.ts";

const UNKNOWNS = {
  id: unknownValue(stringType),
  secret: mark(unknownValue(stringType), SENSITIVE),
  list: unknownValue(listType(stringType)),
  set: unknownValue(setType(stringType)),
  map: unknownValue(mapType(stringType)),
  any: unknownValue(),
};
const run = (text: string) => evaluateText(text, UNKNOWNS);

const KNOWN = {
  "assumenotnull(id) != null": true,
  "assumenotnull(convert(any, string)) != null": true,
  'startswith(assumestringprefix(id, "vpc-"), "vpc-")': true,
  'assumenotnull(assumestringprefix(id, "vpc-")) == ""': false,
  'startswith(assumestringprefix("vpc-1${id}", "vpc-"), "vpc-")': true,
  'assumestringprefix("vpc-1", "vpc-")': "vpc-1",
  'assumeequal(id, "arn:x")': "arn:x",
  'assumeequal(1, "1")': "1",
  'issensitive(assumeequal(secret, "a"))': false,
  'issensitive(assumeequal(id, sensitive("a")))': true,
  'issensitive(assumenotnull(sensitive("a")))': true,
  "length(assumelistlengthmin(list, 1)) != 0": true,
  "length(assumenotnull(assumelistlength(list, 2, 2)))": 2,
  "length(assumelistlengthmax(assumelistlengthmin(assumenotnull(list), 3), 3))": 3,
  "length(assumesetlengthmax(set, 4)) < 5": true,
  "length(assumemaplength(map, 1, 3)) > 0": true,
  'assumelistlength(["a"], 1, 1)': ["a"],
  "issensitive({ a = sensitive(1) } == null)": false,
  "issensitive(null != [sensitive(1)])": false,
  "issensitive(sensitive({ a = 1 }) == null)": true,
  "issensitive({ a = sensitive(1) } == {})": true,
  'contains(["a", null], null)': true,
  'contains(["a"], null)': false,
  'cidrsubnets("fd00::/16", 40, 48)': ["fd00::/56", "fd00:0:0:100::/64"],
  'yamldecode("a: &a {p: 1, q: 1}\\nb: &b {p: 2, r: 2}\\nc: {<<: [*a, *b], r: 3}").c': { p: 2, q: 1, r: 3 },
};

test("assumptions settle what a plan could not know, and the other additions give their values", () => {
  for (const [text, expected] of Object.entries(KNOWN)) assert.deepEqual(toPlain(run(text)), expected, text);
  assert.equal(run("assumenotnull(any) != null").kind, "unknown");
  assert.equal(run('assumestringprefix(id, "vpc-") == null').kind, "unknown");
});

test("an assumption that is false fails as soon as that is certain", () => {
  const broken = [
    "assumenotnull(null)",
    'assumeequal("a", "b")',
    'assumeequal([], "b")',
    'assumestringprefix("sg-1", "vpc-")',
    'assumestringprefix("sg-${id}", "vpc-")',
    'assumelistlengthmax(["a", "b"], 1)',
    "assumemaplengthmin({}, 1)",
    "assumelistlengthmax(assumelistlengthmin(list, 2), 1)",
    "assumelistlength(list, 2, 1)",
    "assumelistlengthmin(list, -1)",
    'yamldecode("<<: [1]")',
  ];
  for (const text of broken) assert.equal(diagnosticsOf(() => run(text)).length, 1, text);
});

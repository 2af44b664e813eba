import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { OPENTOFU } from "../../../src/addresses/dialect.ts";
import { settingsSchema } from "../../../src/backends/settings.ts";
import { carryOverProviders } from "../../../src/state/carry-over.ts";
import { decodeObject, encodeValue } from "../../../src/state/decode.ts";
import { formatState, parseState } from "../../../src/state/format.ts";
import { State } from "../../../src/state/state.ts";
import { mark, markedPaths } from "../../../src/values/marks.ts";
import { stringType } from "../../../src/values/type.ts";
import { mapValue, objectValue, SENSITIVE, stringValue, unknownValue } from "../../../src/values/value.ts";
import { dataObject } from "../../support/states.ts";

const FIXTURE = readFileSync(new URL("../../fixtures/formats/state-4.tfstate", import.meta.url), "utf8");

it("writes back every field and digit that it read", () => {
  const written = formatState(parseState(FIXTURE, "fixture"));
  assert.deepEqual(JSON.parse(written), { ...JSON.parse(FIXTURE), terraform_version: "1.11.5" });
  assert.match(written, /123456789012345678901234567890\.5.*9007199254740993/);
});

it("reads a file with a byte order mark and CRLF like a clean one", () => {
  const saved = Buffer.from(`\ufeff${FIXTURE.replaceAll("\n", "\r\n")}`);
  assert.equal(formatState(parseState(saved, "saved")), formatState(parseState(FIXTURE, "fixture")));
});

it("orders resources by name and instances by number, whatever order they came in", () => {
  const state = new State();
  for (const name of ["b[10]", "b[9]", "a"]) state.put(dataObject(name));
  const { resources } = JSON.parse(formatState({ state, lineage: "x", serial: 1 }));
  assert.deepEqual(
    resources.flatMap(({ name, instances }) => instances.map(({ index_key = "" }) => name + index_key)),
    ["a", "b9", "b10"],
  );
});

for (const [fault, from, to, message] of [
  ["a newer format", '"version": 4', '"version": 5', /has format 5/],
  ["an older format", '"version": 4', '"version": 3', /before Terraform 0\.12/],
  ["no version", '"version": 4,', "", /not a state/],
  ["a cut", /"check_results"[\s\S]*/, "", /not JSON/],
  ["an unknown mode", '"data"', '"other"', /resources\[0\]\.mode must be one of/],
  ["an unknown status", '"tainted"', '"odd"', /resources\[1\]\.instances\[0\]\.status/],
  ["a repeated object", '"deposed": "00aa11bb",', "", /twice/],
  ["a missing provider", /"provider": "provider.*/, "", /provider is missing/],
  ["a bad module", "module.inner[2]", "inner", /resources\[1\]\.module is invalid/],
  ["an output of the wrong type", '"type": "string", "dep', '"type": "bool", "dep', /outputs\.name\.value/],
] as const) {
  it(`refuses a state with ${fault}`, () => {
    assert.throws(() => parseState(FIXTURE.replace(from, to), "the file"), message);
  });
}

it("carries Terraform's provider addresses over, except those that the configuration asks for", () => {
  const { state } = parseState(FIXTURE, "fixture");
  carryOverProviders(state, ["registry.terraform.io/acme/legacy"], OPENTOFU);
  assert.deepEqual(
    new Set(state.objects().map((object) => object.provider.source)),
    new Set(["registry.terraform.io/acme/legacy", "registry.opentofu.org/hashicorp/aws"]),
  );
});

it("stores sensitive places by kind of step, and unknown values as null", () => {
  const schema = { version: 3, block: settingsSchema({ strings: ["id"], stringMaps: ["tags"] }) };
  const tags = mapValue(stringType, [["key", mark(stringValue("secret"), SENSITIVE)]]);
  const encoded = encodeValue(objectValue(Object.entries({ id: unknownValue(stringType), tags })), schema);
  assert.deepEqual(encoded, {
    schemaVersion: 3,
    attributes: '{"id":null,"tags":{"key":"secret"}}',
    sensitivePaths: [
      [
        { kind: "attribute", key: "tags" },
        { kind: "index", key: "key" },
      ],
    ],
  });
  assert.deepEqual(markedPaths(decodeObject({ ...dataObject("a"), ...encoded }, schema), SENSITIVE), [["tags", "key"]]);
});

it("marks a whole set for a sensitive path that leads into it", () => {
  const intoSet = FIXTURE.replace(
    '"value": "key", "type": "string"',
    '"value": {"a": 1}, "type": ["object", {"a": "number"}]',
  );
  const paths = parseState(intoSet, "fixture")
    .state.objects()
    .flatMap((object) => object.sensitivePaths);
  assert.deepEqual(paths, [[{ kind: "attribute", key: "tags" }]]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { field, message } from "../../../src/providers/rpc/protobuf.ts";
import { changedAt, ignoring, parsePropertyPath } from "../../../src/pulumi/properties/paths.ts";
import {
  keepSecrets,
  SIGNATURE,
  SIGNATURES,
  secret,
  UNKNOWN,
  withoutReferences,
} from "../../../src/pulumi/properties/properties.ts";
import { struct } from "../../../src/pulumi/properties/struct.ts";
import { attributesOf, attributesValue, RESOURCE_SCHEMA } from "../../../src/pulumi/provider/attributes.ts";
import { Transcript } from "../../../src/pulumi/provider/transcript.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";
import { decodeObject, encodeValue } from "../../../src/state/decode.ts";

const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("e\u0301", "__proto__", "tufa:verbatim"));
const { bag: bags } = fc.letrec((tie) => ({
  property: fc.oneof(
    { maxDepth: 3 },
    fc.constant(null),
    fc.boolean(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    text,
    fc.array(tie("property"), { maxLength: 3 }),
    tie("bag"),
  ),
  bag: fc.dictionary(text, tie("property"), { maxKeys: 3 }),
}));
const plainBags = bags.map((bag) => JSON.parse(JSON.stringify(bag)));

test("any bag comes back unchanged from the wire, and from state with its secrets", () => {
  const Holder = message({ bag: field(1, struct) });
  fc.assert(
    fc.property(plainBags, plainBags, (open, hidden) => {
      const inputs = { open, hidden: secret(hidden) };
      assert.deepEqual(Holder.decode(Holder.encode({ bag: inputs })).bag, inputs);
      const stored = {
        address: { module: [], mode: "managed", type: "a", name: "b" },
        ...encodeValue(attributesValue({ inputs }), RESOURCE_SCHEMA),
      };
      assert.deepEqual(attributesOf(decodeObject(stored, RESOURCE_SCHEMA)).inputs, inputs);
    }),
    { seed: 9, numRuns: 200 },
  );
});

test("an output is secret wherever the input of its name is", () => {
  const inputs = { token: secret("t"), env: { KEY: secret("k"), MODE: "m" }, list: [secret("x")] };
  assert.deepEqual(keepSecrets({ token: "t", env: { KEY: "k", MODE: "m" }, list: ["y", "x"], size: 1 }, inputs), {
    ...inputs,
    list: secret(["y", "x"]),
    size: 1,
  });
});

test("a plugin that takes no references gets IDs and URNs", () => {
  const reference = (fields) => ({ [SIGNATURE]: SIGNATURES.reference, urn: "u", ...fields });
  const bag = { made: reference({ id: "1" }), planned: reference({ id: "" }), component: reference({}) };
  assert.deepEqual(withoutReferences(bag), { made: "1", planned: UNKNOWN, component: "u" });
});

test("property paths", () => {
  assert.deepEqual(parsePropertyPath('a.b[0]["c.d"][*].*'), ["a", "b", 0, "c.d", "*", "*"]);
  for (const bad of ["", "a[", "a..b", "a[x]"]) assert.throws(() => parsePropertyPath(bad), /Invalid property path/);
});

test("ignoring a path restores, adds and removes, also inside secrets and under wildcards", () => {
  const olds = { tags: { a: 1, b: 1 }, rules: [{ port: 1, note: 1 }], env: secret({ A: 1, B: 1 }) };
  const news = {
    tags: { b: 2, c: 2 },
    rules: [{ port: 2, note: 2 }, { port: 3 }],
    env: secret({ A: 2, B: 2 }),
    extra: 2,
  };
  assert.deepEqual(ignoring(["tags.a", "tags.c", "rules[0].port", "env.A", "extra", "no.such"], olds, news), {
    tags: { a: 1, b: 2 },
    rules: [{ port: 1, note: 2 }, { port: 3 }],
    env: secret({ A: 1, B: 2 }),
  });
  assert.deepEqual(ignoring(["*"], olds, news), olds);
  assert.deepEqual(ignoring(["tags.a"], olds, {}), { tags: { a: 1 } });
});

test("a path has changed only if what is under it has, or is no longer known", () => {
  const olds = { spec: { size: 1, name: "a" }, token: "t" };
  assert.deepEqual(changedAt(["spec.name", "token"], olds, { spec: { size: 2, name: "a" }, token: secret("t") }), []);
  assert.deepEqual(changedAt(["spec.*"], olds, { spec: { size: 2, name: "a" } }), ["spec"]);
  assert.deepEqual(changedAt(["spec.absent"], olds, { spec: UNKNOWN }), ["spec"]);
});

test("secrets are taken out of what programs and plugins say", () => {
  const transcript = new Transcript(new Secrets());
  transcript.noteSecrets({ a: secret("hunter22"), b: { c: secret({ d: "hunter22-more" }) }, e: "public" });
  assert.equal(transcript.censor("hunter22-more, hunter22, public"), "(sensitive value), (sensitive value), public");
});

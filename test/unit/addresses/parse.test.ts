import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseInstance, parseModulePath, parseProviderAddress, parseTarget } from "../../../src/addresses/parse.ts";
import { formatProvider } from "../../../src/addresses/provider.ts";
import { formatInstance } from "../../../src/addresses/resource.ts";
import { errorsOf } from "../../support/diagnostics.ts";

test("an instance address reads back as it was written, whatever its keys", () => {
  const name = fc.constantFrom("a", "data", "module", "größe", "a-1");
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(...'$%{}"\\\n') }));
  const key = fc.oneof(
    fc.constant(undefined),
    fc.nat(),
    text.map((value) => value.normalize()),
  );
  const mode = fc.constantFrom("managed", "data", "ephemeral");
  const address = fc.record({ module: fc.array(fc.record({ name, key })), mode, type: fc.constant("t_t"), name, key });
  const property = fc.property(address, (original) => {
    assert.deepEqual(parseInstance(formatInstance(original)), structuredClone(original));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("modules and providers", () => {
  assert.deepEqual(parseTarget("module.a[0]"), { module: [{ name: "a", key: 0 }] });
  assert.deepEqual(parseModulePath(""), []);
  const text = 'module.a.provider["example.com/x/y"].west["k"]';
  assert.equal(formatProvider(parseProviderAddress(text)), text);
  assert.equal(
    formatProvider(parseProviderAddress("provider.aws.west")),
    'provider["registry.opentofu.org/-/aws"].west',
  );
});

test("what is no address is refused", async () => {
  for (const text of [
    "",
    "a",
    "a.b.c",
    "a.b[k]",
    "a.b[1.5]",
    "a.b[0][1]",
    "a.b[*]",
    "module",
    "module.a",
    "data.a",
    "a.b[",
  ]) {
    assert.deepEqual(await errorsOf(() => parseInstance(text)), ["Invalid address"], text);
  }
});

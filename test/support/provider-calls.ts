import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import type { InstanceAddress, ResourceMode } from "../../src/addresses/resource.ts";
import type { ObjectAnswer, Provider, ProviderPackage } from "../../src/providers/provider.ts";
import { blockType } from "../../src/providers/schema.ts";
import { coerce } from "../../src/providers/schema-values.ts";
import { fromPlain } from "../../src/values/plain.ts";
import { nullValue, type Value } from "../../src/values/value.ts";

export function addressOf(type: string, mode: ResourceMode = "managed"): InstanceAddress {
  return { module: [], mode, type, name: "a", key: undefined };
}

/** A configured provider that ends with the test, and shorthands for calling it with plain values. */
export async function startProvider(test: Pick<TestContext, "after">, source: ProviderPackage, settings = {}) {
  const provider: Provider = await source.start();
  test.after(() => Promise.all([provider.close(), source.close()]));
  const schema = await source.schema();
  assert.deepEqual((await provider.configure(coerce(fromPlain(settings), schema.config))).diagnostics, []);

  function call(type: string, plain: object, mode: ResourceMode = "managed") {
    const block = schema.resource(mode, type)?.block ?? assert.fail(`no schema for ${type}`);
    return {
      address: addressOf(type, mode),
      config: coerce(fromPlain(plain), block),
      none: nullValue(blockType(block)),
    };
  }

  /** Plans and applies, from nothing or from the prior value. */
  async function change(type: string, plain: object, prior?: Value): Promise<ObjectAnswer> {
    const { address, config, none } = call(type, plain);
    const planned = await provider.plan({ address, prior: { value: prior ?? none }, proposed: config, config });
    assert.deepEqual(planned.diagnostics, []);
    return provider.apply({ address, prior: prior ?? none, planned, config });
  }

  return { provider, schema, call, change };
}

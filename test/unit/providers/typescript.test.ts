import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { error, messageOf } from "../../../src/diagnostics/diagnostic.ts";
import { compileProvider } from "../../../src/providers/typescript/compile.ts";
import { TypeScriptProvider } from "../../../src/providers/typescript/provider.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { listValue, nullValue, objectValue, stringValue, unknownValue } from "../../../src/values/value.ts";
import { addressOf, startProvider } from "../../support/provider-calls.ts";

const address = addressOf("x_thing");
const define = (resource) => ({ name: "x", resources: { x_thing: { create: () => ({}), delete() {}, ...resource } } });

async function start(t, resource) {
  const compiled = compileProvider("x.ts", define(resource));
  const code = { settle: (work) => work, explain: (summary, cause) => error(summary, messageOf(cause)) };
  const provider = new TypeScriptProvider(compiled, { file: "x.ts", dir: "/", code });
  const started = await startProvider(t, {
    schema: async () => compiled.schema,
    start: async () => provider,
    close() {},
  });
  async function plan(before, after) {
    const { config } = started.call("x_thing", after);
    const answer = await provider.plan({ address, prior: { value: started.call("x_thing", before).config }, config });
    return { planned: toPlain(answer.value), replaced: answer.requiresReplace.flat() };
  }
  return { ...started, plan };
}

test("an update makes computed attributes unknown, except stable ones, and restores defaults", async (t) => {
  const attributes = {
    id: { type: "string", computed: true, stable: true },
    etag: { type: "string", computed: true },
    size: { type: "number", default: 1 },
    zone: { type: "string", forcesReplacement: true },
  };
  const { plan } = await start(t, { attributes, update: () => ({}) });
  const prior = { id: "i", etag: "e", size: 2, zone: null };
  assert.deepEqual(await plan(prior, { size: 2 }), { planned: prior, replaced: [] });
  assert.deepEqual(await plan(prior, {}), { planned: { ...prior, etag: undefined, size: 1 }, replaced: [] });
  const replacement = await plan(prior, { size: 2, zone: "b" });
  assert.deepEqual(replacement, {
    planned: { id: undefined, etag: undefined, size: 2, zone: "b" },
    replaced: ["zone"],
  });
  assert.deepEqual((await (await start(t, { attributes })).plan(prior, {})).replaced, ["size"]);
});

test("items of a set are matched whatever the provider computed in them", async (t) => {
  const port = { type: "number", optional: true, computed: true };
  const rule = { block: "set", attributes: { port, kind: { type: "string", forcesReplacement: true } } };
  const { plan } = await start(t, { attributes: { rule }, update: () => ({}) });
  const prior = {
    rule: [
      { port: 1, kind: "a" },
      { port: 2, kind: "a" },
    ],
  };
  for (const kept of [1, 2]) {
    assert.deepEqual(await plan(prior, { rule: [{ kind: "a" }, { port: kept, kind: "a" }] }), {
      planned: prior,
      replaced: [],
    });
  }
  assert.deepEqual(
    (
      await plan(prior, {
        rule: [
          { port: 1, kind: "a" },
          { port: 3, kind: "a" },
        ],
      })
    ).replaced,
    [],
  );
  assert.deepEqual(
    (
      await plan(prior, {
        rule: [
          { port: 1, kind: "a" },
          { port: 2, kind: "b" },
        ],
      })
    ).replaced,
    ["rule"],
  );
});

test("a value that a handler gives back keeps its exact type", async (t) => {
  const { provider } = await start(t, { attributes: { any: { type: "any" } }, create: (input) => input });
  const config = objectValue([["any", listValue({ kind: "string" }, [stringValue("a")])]]);
  const { value } = await provider.apply({ address, prior: nullValue(), planned: { value: config }, config });
  assert.equal(value.entries.get("any").kind, "list");
});

test("a handler gets the planned values, which honour ignore_changes, and the write-only ones", async (t) => {
  const keys = { nested: "list", attributes: { pin: { type: "string", writeOnly: true } } };
  const inputs = [];
  const update = (input) => inputs.push(input) && {};
  const { provider, call } = await start(t, { attributes: { size: { type: "number" }, keys }, update });
  const value = call("x_thing", { size: 1, keys: [{}] }).config;
  const { config } = call("x_thing", { size: 2, keys: [{ pin: "7" }] });
  const answer = await provider.apply({ address, prior: value, planned: { value }, config });
  assert.deepEqual(inputs, [{ size: 1, keys: [{ pin: "7" }] }]);
  assert.deepEqual(toPlain(answer.value), toPlain(value));
});

test("a create that returns nonsense has still made an object", async (t) => {
  const attributes = { name: { type: "string" }, size: { type: "number", computed: true } };
  for (const [result, expected] of [
    [{ size: "big" }, /size: a number is required/],
    [{ sise: 1 }, /"sise"/],
    [undefined, /an object is required/],
  ]) {
    const { change } = await start(t, { attributes, create: () => result });
    const { value, diagnostics } = await change("x_thing", { name: "a" });
    assert.match(diagnostics[0].detail, expected);
    assert.deepEqual(toPlain(value), { name: "a", size: null });
  }
});

test("a read that returns nothing is an error, and not a deleted object", async (t) => {
  const { provider, call } = await start(t, { attributes: {}, read() {} });
  const { value, diagnostics } = await provider.read({ address, prior: { value: call("x_thing", {}).config } });
  assert.deepEqual([value.kind, diagnostics.length], ["object", 1]);
});

test("nothing is read while the provider's configuration is unknown", async (t) => {
  const { provider, call } = await start(t, { attributes: {}, read: () => null });
  await provider.configure(objectValue([["zone", unknownValue()]]));
  assert.equal((await provider.read({ address, prior: { value: call("x_thing", {}).config } })).value.kind, "object");
});

test("stored objects are upgraded, and never downgraded", async (t) => {
  const attributes = { ports: { type: "list(number)" }, added: { type: "string" } };
  const { provider } = await start(t, {
    attributes,
    version: 2,
    upgrade: ({ port }, from) => ({ ports: [port, from] }),
  });
  const upgrade = (schemaVersion, attributes) => provider.upgrade({ address, stored: { schemaVersion, attributes } });
  assert.deepEqual(toPlain((await upgrade(1, '{"port":80}')).value), { ports: [80, 1], added: null });
  assert.deepEqual(toPlain((await upgrade(2, '{"ports":[1],"dropped":1}')).value), { ports: [1], added: null });
  assert.match((await upgrade(3, "{}")).diagnostics[0].detail, /State has version 3/);
});

test("stopping the provider fires the handlers' signal", async (t) => {
  async function create(_, { signal }) {
    const aborted = once(signal, "abort");
    await provider.stop();
    await aborted;
    throw new Error("gave up");
  }
  const { provider, change } = await start(t, { attributes: {}, create });
  const { value, diagnostics } = await change("x_thing", {});
  assert.deepEqual([value.kind, diagnostics[0].detail], ["null", "gave up"]);
});

test("a faulty definition is refused by the member's name", () => {
  const cases = [
    [{ attributes: { a: { type: "strng" } } }, /resources.x_thing.attributes.a has "strng"/],
    [{ attributes: { a: { type: "string", requird: true } } }, /Did you mean "required"/],
    [{ attributes: { a: { type: "string", required: true, default: "" } } }, /is required, and so/],
    [{ attributes: { a: { type: "number", default: "x" } } }, /default that does not fit/],
    [
      { attributes: { a: { block: "set", attributes: { b: { type: "string", writeOnly: true } } } } },
      /cannot hold write-only/,
    ],
    [{ attributes: { fooBar: { type: "string" } } }, /"fooBar", but names take only/],
    [{ attributes: {}, delete: undefined }, /x_thing needs a "delete" function/],
  ];
  for (const [resource, expected] of cases) assert.throws(() => compileProvider("x.ts", define(resource)), expected);
});

test("a difference that is only spelling plans no change, at any depth, and a result keeps the planned spelling", async (t) => {
  const host = { type: "string", forcesReplacement: true, equivalent: (a, b) => a.toLowerCase() === b.toLowerCase() };
  const attributes = { host, size: { type: "number" }, peer: { block: "set", attributes: { host } } };
  const create = (input) => ({ host: input.host.toLowerCase() });
  const { plan, change } = await start(t, { attributes, create, update: () => ({}) });
  const prior = { host: "a", size: 1, peer: [{ host: "b" }, { host: "c" }] };
  const respelled = { host: "A", size: 1, peer: [{ host: "C" }, { host: "b" }] };
  assert.deepEqual(await plan(prior, respelled), { planned: prior, replaced: [] });
  assert.deepEqual(await plan(prior, { ...respelled, size: 2 }), { planned: { ...prior, size: 2 }, replaced: [] });
  assert.deepEqual((await plan(prior, { ...prior, host: "z" })).replaced, ["host"]);
  assert.deepEqual((await plan(prior, { ...prior, host: null })).replaced, ["host"]);
  assert.equal(toPlain((await change("x_thing", { host: "A" })).value).host, "A");

  const unsure = await start(t, { attributes: { host: { type: "string", equivalent: async () => false } } });
  const [before, { config }] = ["a", "b"].map((name) => unsure.call("x_thing", { host: name }));
  const { diagnostics } = await unsure.provider.plan({ address, prior: { value: before.config }, config });
  assert.match(diagnostics[0].detail, /cannot be async/);
});

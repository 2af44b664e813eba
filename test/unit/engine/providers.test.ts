import assert from "node:assert/strict";
import { test } from "node:test";
import { error, fail } from "../../../src/diagnostics/diagnostic.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { stringType } from "../../../src/values/type.ts";
import { objectValue, stringValue } from "../../../src/values/value.ts";
import { Bench, blockOf, packageOf } from "../../support/engine.ts";
import { StrictCloud, THING } from "../../support/strict-cloud.ts";

const ONE = 'resource "cloud_thing" "a" { label = "wanted" }';
const withAttribute = (object, name, value) => objectValue([...object.entries, [name, value]]);
const labels = (bench) => bench.state.objects().map((object) => [JSON.parse(object.attributes).label, object.tainted]);

/** A cloud whose answers to one call pass through `change`. */
function meddling(call, change) {
  const cloud = new StrictCloud();
  const bench = new Bench(
    cloud.package({ [call]: async (request) => change(await cloud.provider[call](request), request) }),
  );
  return { cloud, bench };
}

const relabel = (legacyTypeSystem) => (answer) => ({
  ...answer,
  legacyTypeSystem,
  value: withAttribute(answer.value, "label", stringValue("other")),
});

test("a plan that overrules the configuration is refused, without showing either value", async () => {
  const { bench } = meddling("plan", relabel(false));
  await assert.rejects(bench.plan(ONE), (cause) => {
    assert.match(cause.message, /^Provider produced invalid plan.*cloud_thing\.a\.label/);
    assert.doesNotMatch(cause.message, /wanted|other/);
    return true;
  });
});

test("a result that contradicts the plan is an error, and the object is kept as tainted", async () => {
  const { bench } = meddling("apply", relabel(false));
  await assert.rejects(bench.apply(ONE), /inconsistent result after apply/);
  assert.deepEqual(labels(bench), [["other", true]]);
});

for (const call of ["plan", "apply"]) {
  test(`a provider on the legacy type system may stray in its ${call}`, async () => {
    const { bench } = meddling(call, relabel(true));
    await bench.apply(ONE);
    assert.deepEqual(labels(bench), [["other", false]]);
  });
}

test("a change that is planned differently at apply time is not made", async () => {
  let plans = 0;
  const { bench, cloud } = meddling("plan", (answer) => ({
    ...answer,
    value: withAttribute(answer.value, "id", stringValue(`guess-${++plans}`)),
  }));
  await assert.rejects(bench.apply(ONE), /inconsistent final plan/);
  assert.equal(cloud.things.size, 0);
});

test("a provider that dies in a create-first replacement leaves the old object current", async () => {
  let isDead = false;
  const { bench } = meddling("apply", (answer) => (isDead ? fail("Provider crashed", "It is gone.") : answer));
  const config = (generation) =>
    `resource "cloud_thing" "a" {\n generation = ${generation}\n lifecycle { create_before_destroy = true }\n}`;
  await bench.apply(config(1));
  isDead = true;
  await assert.rejects(bench.apply(config(2)), /Whether the change to cloud_thing\.a took effect is not known/);
  const [only, ...others] = bench.state.objects();
  assert.deepEqual([only.deposed, JSON.parse(only.attributes).generation, others], [undefined, 1, []]);
});

test("a failed update keeps what the object depended on", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  const base = 'resource "cloud_thing" "base" {}\n';
  await bench.apply(`${base}resource "cloud_thing" "user" { links = [cloud_thing.base.id] }`);
  cloud.fate = () => ({ turns: 0, fails: "before" });
  await assert.rejects(bench.apply(`${base}resource "cloud_thing" "user" {}`), /Injected/);
  assert.deepEqual(
    bench.state.objects().flatMap((object) => object.dependencies),
    ["cloud_thing.base"],
  );
});

test("intent is recorded before the provider is called, and the result before it is reported", async () => {
  const seen = [];
  const { bench } = meddling("apply", (answer) => {
    seen.push(bench.entries.at(-1).begins?.action);
    return answer;
  });
  const record = bench.record.bind(bench);
  bench.record = (entry) => {
    if (entry.ends) seen.push(bench.events.at(-1).type);
    return record(entry);
  };
  await bench.apply(ONE);
  assert.deepEqual(seen, ["create", "step-start"]);
});

test("no more operations run at once than parallelism allows", async () => {
  let [running, most] = [0, 0];
  const cloud = new StrictCloud();
  cloud.fate = () => ({ turns: 2 });
  const apply = (request) => {
    most = Math.max(most, ++running);
    return cloud.provider.apply(request).finally(() => running--);
  };
  await new Bench(cloud.package({ apply })).apply('resource "cloud_thing" "a" { count = 12 }', { parallelism: 3 });
  assert.deepEqual([most, cloud.things.size], [3, 12]);
});

test("an interrupt lets the running operation finish and starts no other", async () => {
  const { bench, cloud } = meddling("apply", (answer) => {
    bench.controller.abort();
    return answer;
  });
  await assert.rejects(bench.apply('resource "cloud_thing" "a" { count = 5 }', { parallelism: 1 }), /Interrupted/);
  assert.deepEqual([cloud.things.size, bench.state.objects().length], [1, 1]);
});

test("a bug in one operation is reported, and the others still finish", async () => {
  const { bench } = meddling("apply", (answer, { address }) => (address.key === 0 ? null.boom : answer));
  await assert.rejects(bench.apply('resource "cloud_thing" "a" { count = 3 }'), /Internal error/);
  assert.equal(bench.state.objects().length, 2);
});

test("a removal that waits for a build that can never come does not hang the apply", async () => {
  const cloud = new StrictCloud();
  const bench = new Bench(cloud.package());
  await bench.apply(`
    resource "cloud_thing" "base" {}
    resource "cloud_thing" "old" {
      parents = [cloud_thing.base.id]
      lifecycle { create_before_destroy = true }
    }`);
  const { apply } = await bench.plan(`
    resource "cloud_thing" "seed" {}
    locals { broken = tonumber(cloud_thing.seed.id) }
    resource "cloud_thing" "base" { generation = 2 }
    resource "cloud_thing" "old" {
      generation = local.broken
      lifecycle { create_before_destroy = true }
    }`);
  await assert.rejects(apply(), /Invalid function argument/);
  assert.deepEqual([cloud.things.size, cloud.refusals], [3, []]);
});

test("a provider configured from a resource is configured again once that is known", async () => {
  const cloud = new StrictCloud();
  const endpoints = [];
  const configure = async (config) => {
    endpoints.push(toPlain(config).endpoint);
    return { diagnostics: [] };
  };
  const config = blockOf({ endpoint: { type: stringType, optional: true } });
  const bench = new Bench(
    packageOf({ "managed cloud_thing": { version: 0, block: THING } }, { ...cloud.provider, configure }, config),
  );
  const text = (generation) => `
    resource "cloud_thing" "cluster" { generation = ${generation} }
    provider "cloud" {
      alias    = "inner"
      endpoint = cloud_thing.cluster.id
    }
    resource "cloud_thing" "app" {
      provider   = cloud.inner
      generation = ${generation}
    }`;
  await bench.apply(text(1));
  assert.deepEqual(endpoints, [null, undefined, "thing-1"]);
  // Deleting app needs the new cluster, whose creation waits for the old one to go.
  await bench.apply(text(2));
  await bench.apply(text(2), { mode: "destroy" });
  assert.deepEqual([endpoints.at(-1), cloud.things.size], ["thing-3", 0]);
});

test("provider_meta reaches the provider with each call of the module's resources", async () => {
  const cloud = new StrictCloud();
  const metas = [];
  const apply = (request) => {
    metas.push(toPlain(request.meta).module);
    return cloud.provider.apply(request);
  };
  const providerPackage = cloud.package({ apply });
  (await providerPackage.schema()).meta = blockOf({ module: { type: stringType, optional: true } });
  const text = `terraform {\n provider_meta "cloud" { module = "shop/v1" }\n}\n${ONE}`;
  const bench = new Bench(providerPackage);
  await bench.apply(text);
  await bench.apply(text, { mode: "destroy" });
  assert.deepEqual(metas, ["shop/v1", "shop/v1"]);
});

test("an ephemeral resource is renewed while it is in use, and closed with its latest private data", async () => {
  const cloud = new StrictCloud();
  const calls = [];
  let renewed = () => undefined;
  const lease = (name, renewAt) => ({ diagnostics: [], private: Buffer.from(name), renewAt });
  const provider = {
    ...cloud.provider,
    open: async () => ({ ...lease("first", new Date()), value: objectValue([["token", stringValue("hush")]]) }),
    async renew(request) {
      calls.push(`renew ${request.private}`);
      renewed();
      return lease("second");
    },
    async release(request) {
      calls.push(`close ${request.private}`);
      return { diagnostics: [] };
    },
    async apply(request) {
      await new Promise((resolve) => (renewed = resolve));
      return cloud.provider.apply(request);
    },
  };
  const token = { version: 0, block: blockOf({ token: { type: stringType, computed: true } }) };
  const bench = new Bench(
    packageOf({ "managed cloud_thing": { version: 0, block: THING }, "ephemeral cloud_token": token }, provider),
  );
  const { apply } = await bench.plan(
    'ephemeral "cloud_token" "t" {}\nresource "cloud_thing" "a" { depends_on = [ephemeral.cloud_token.t] }',
  );
  calls.length = 0;
  await apply();
  assert.deepEqual(calls, ["renew first", "close second"]);
  assert.doesNotMatch(JSON.stringify(bench.entries), /hush/);
});

test("a provider's objection points at the argument that it names", async () => {
  const validate = async () => ({ diagnostics: [{ ...error("No", "Not this."), path: ["label"] }] });
  const bench = new Bench(new StrictCloud().package({ validate }));
  await assert.rejects(bench.plan(ONE), ({ diagnostics: [{ range, address }] }) => {
    assert.deepEqual([range.file.text.slice(range.start, range.end), address], ['"wanted"', "cloud_thing.a"]);
    return true;
  });
});

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import {
  APPLY,
  FIXTURES,
  installPlugin,
  PROJECT,
  pulumiSandbox,
  storedOutputs,
  takeCalls,
  writeProgram,
} from "../support/pulumi.ts";

const SITE = `const site = (name, inputs, options) =>
  new pulumi.ComponentResource("greeter:index:Site", name, { label: undefined, ...inputs }, options, true);
`;

async function stack(t: TestContext) {
  const box = await pulumiSandbox(t, {
    "Pulumi.yaml": `${PROJECT}packages:\n  greeter: ./greeter@0.1.0\nconfig:\n  title: Shop\n`,
  });
  cpSync(path.join(FIXTURES, "node-plugin"), box.path("greeter"), { recursive: true });
  installPlugin(box);
  const run = (body: string, status = 0) => {
    writeProgram(box, SITE + body);
    return box.tufa(APPLY, { status });
  };
  return { box, run };
}

test("a remote component's children get its providers and transforms, and are ordered by what is nested in its inputs", async (t) => {
  const { box, run } = await stack(t);
  await run(`
    const mark = (word) => ({ custom, type, props, opts }) =>
      type.startsWith("cloud:") ? { props: { ...props, marks: (props.marks ?? "") + word }, opts } : undefined;
    pulumi.runtime.registerResourceTransform(mark("stack"));
    pulumi.runtime.registerInvokeTransform(({ args, opts }) => ({ args, opts: { ...opts, provider: far } }));
    const far = new pulumi.ProviderResource("cloud", "far", { region: "far" });
    const base = thing("base");
    const docs = site("docs", { pages: [{ fixed: "page", on: base.id }] }, { providers: [far], transforms: [mark("site,")] });
    thing("user", {}, { dependsOn: [docs] });
    exports.url = pulumi.runtime.call("greeter:index:Site/urlOf", { __self__: docs, path: "faq" }, docs).url;
    exports.region = pulumi.runtime.invoke("cloud:index:describe", {}).then(({ region }) => region);`);
  assert.deepEqual(storedOutputs(box), { url: "page/faq", region: "far" });
  const { marks, title } = JSON.parse(box.read("cloud/far/page.json"));
  assert.deepEqual([marks, title], ["site,stack", "Shop"]);
  assert.deepEqual(takeCalls(box), ["create base", "create docs-0", "create user"]);

  assert.match((await run(`site("docs", { pages: 1 });`, 1)).stderr, /pages: must be a plain list/);
  assert.match((await run(`site("docs", { pages: [{ size: -1 }] });`, 1)).stderr, /size: is negative/);
  await box.tufa(["destroy", "-auto-approve"]);
  assert.deepEqual(takeCalls(box), ["delete user", "delete docs-0", "delete base"]);
});

test("hooks run around operations, on components, after the program has finished, and in a destroy", async (t) => {
  const { box, run } = await stack(t);
  const hooks = `
    const note = (line) => require("fs").appendFileSync("calls.log", "hook " + line + "\\n");
    const hook = (name, options) => new pulumi.ResourceHook(name, (args) => {
      note(name + " " + args.name);
      if (args.newInputs?.vetoed) throw new Error("not today");
    }, options);
    const [before, after, preview] = [hook("before"), hook("after"), hook("preview", { onDryRun: true })];
    const onError = [new pulumi.ErrorHook("retry", ({ errors }) => (note(errors.join()), true))];
    const hooks = { beforeCreate: [before], afterCreate: [after], beforeDelete: [before], afterDelete: [after], onError };
    const parent = new pulumi.ComponentResource("my:Group", "group", {}, { hooks });
    const a = (inputs) => thing("a", { flaky: true, ...inputs }, { parent, hooks: { ...hooks, beforeUpdate: [preview] } });
  `;
  const calls = () => takeCalls(box, /^(hook|create|update|delete) /).join(", ");
  assert.match((await run(`${hooks} thing("b", {}, { hooks, dependsOn: [a()] });`)).stdout, /Operation is retried/);
  assert.equal(
    calls(),
    "hook before group, hook after group, hook before a, create a, hook try again, create a, hook after a, hook before b, create b, hook after b",
  );
  assert.match((await run(`${hooks} a({ vetoed: true });`, 1)).stderr, /beforeUpdate hook "preview".*not today/s);
  assert.equal(calls(), "hook preview a");
  await run(`${hooks} a();`);
  assert.equal(calls(), "hook before b, delete b, hook after b");
  await box.tufa(["destroy", "-auto-approve"]);
  assert.equal(calls(), "hook before a, delete a, hook after a, hook before group, hook after group");
});

test("a reference to a resource leads to its default provider, and that to its settings", async (t) => {
  const { box, run } = await stack(t);
  box.write({ "Pulumi.default.yaml": "config:\n  cloud:region: near\n" });
  await run(`
    const describe = (urn) => pulumi.runtime.invoke("pulumi:pulumi:getResource", { urn });
    exports.region = thing("a").urn.apply(describe).provider.apply((it) => describe(it.replace(/::\\w+$/, ""))).state.region;`);
  assert.deepEqual(storedOutputs(box), { region: "near" });
});

test("what SDKs after 3.248 ask: the features at once, an invoke that waits for a component, and whether an object exists", async (t) => {
  const { box, run } = await stack(t);
  box.write({ "cloud/home/found.json": "{}" });
  // The installed SDK has none of these messages, so the program writes and reads them by field number.
  const { stdout } = await run(`
    const fromSdk = require("module").createRequire(require.resolve("@pulumi/pulumi"));
    const { BinaryReader, BinaryWriter } = fromSdk("google-protobuf");
    const ask = (method, texts, wanted) => new Promise((resolve, reject) => {
      const writer = new BinaryWriter();
      for (const [number, text] of Object.entries(texts)) writer.writeString(Number(number), text);
      const numbersIn = (bytes) => {
        const [reader, found] = [new BinaryReader(bytes), []];
        while (reader.nextField()) reader.getFieldNumber() === wanted ? found.push(reader.readInt32()) : reader.skipField();
        return found.filter(Boolean).join();
      };
      const done = (error, answer) => (error ? reject(error) : resolve(answer));
      pulumi.runtime.getMonitor().makeUnaryRequest("/pulumirpc.ResourceMonitor/" + method, Buffer.from, numbersIn, writer.getResultBuffer(), done);
    });
    exports.features = ask("GetDeploymentInfo", {}, 8);
    exports.exist = ["found", "lost"].map((id) => ask("ExistsResource", { 1: "cloud:index:Thing", 2: id }, 1));
    exports.isUnknown = site("docs", { pages: [{}] }).urn.apply((urn) => ask("Invoke", { 1: "cloud:index:describe", 13: urn }, 3));`);
  assert.match(stdout, /\+ isUnknown += "1"/);
  assert.deepEqual(storedOutputs(box), { features: "1,2,3,4,5,6,7,8,9,10,11,14", exist: ["1", ""], isUnknown: "" });
});

import assert from "node:assert/strict";
import { cpSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { APPLY, pulumiSandbox, storedOutputs, takeCalls } from "../support/pulumi.ts";

const NOTES = `const pulumi = require("@pulumi/pulumi");
const log = (line) => require("fs").appendFileSync("calls.log", line + "\\n");
const notes = {
  async create({ key, text }) { log("create " + key); return { id: key, outs: { key, text, size: text.length } }; },
  async diff(id, old, now) { return { changes: old.key !== now.key || old.text !== now.text, replaces: old.key === now.key ? [] : ["key"] }; },
  async update(id, old, { key, text }) { log("update " + id); return { outs: { key, text, size: text.length } }; },
  async delete(id) { log("delete " + id); },
};
const note = (name, inputs, options) => new pulumi.dynamic.Resource(notes, name, { size: undefined, ...inputs }, options);
`;

test("a dynamic provider's resources are created, updated, replaced, renamed and destroyed", async (t) => {
  const box = await pulumiSandbox(t);
  const apply = (body: string) => {
    box.write({ "index.js": NOTES + body });
    return box.tufa(APPLY);
  };
  box.env.PULUMI_CONFIG_PASSPHRASE = "open sesame";
  await box.tufa(["init"]);

  const created = await apply(`
    const a = note("a", { key: "a1", text: pulumi.secret("hunter22") });
    const b = note("b", { key: "b1", text: a.id });
    a.text.apply((text) => console.log("the text is " + text));
    exports.text = a.text;
    exports.size = b.size;`);
  assert.match(created.stdout, /pulumi-nodejs_dynamic_Resource\.a will be created/);
  assert.match(created.stdout, /the text is \(sensitive value\)/);
  assert.match(created.stdout, /text = <sensitive>/);
  assert.doesNotMatch(created.stdout + created.stderr, /hunter22|exports\.handler/);
  assert.deepEqual(takeCalls(box), ["create a1", "create b1"]);
  assert.equal(storedOutputs(box).size, 2);
  assert.doesNotMatch(box.read("terraform.tfstate"), /hunter22/);

  const replaced = await apply(`
    const a = note("a", { key: "a2", text: "open" });
    note("b", { key: "b1", text: a.id });`);
  assert.match(replaced.stdout, /~ key += "a1" -> "a2" # forces replacement/);
  assert.doesNotMatch(replaced.stdout, /hunter22/);
  assert.deepEqual(takeCalls(box), ["create a2", "update b1", "delete a1"]);

  await apply(`
    const group = new pulumi.ComponentResource("shop:index:Group", "group");
    const a = note("first note", { key: "a2", text: "open" }, { parent: group, aliases: [{ name: "a", parent: pulumi.rootStackResource }] });
    note("b", { key: "b1", text: a.id });`);
  assert.deepEqual(takeCalls(box), []);
  assert.match(
    (await box.tufa(["state", "list"])).stdout,
    /^pulumi-nodejs_dynamic_Resource\.b\nmodule\.shop_index_Group\.pulumi-nodejs_dynamic_Resource\.first_note-[0-9a-f]{8}\n$/,
  );

  rmSync(box.path("index.js"));
  await box.tufa(["destroy", "-auto-approve"]);
  assert.deepEqual(takeCalls(box), ["delete b1", "delete a2"]);
});

test("the example, in TypeScript, is applied and notices a page that was edited", async (t) => {
  const box = await pulumiSandbox(t);
  cpSync(fileURLToPath(new URL("../../examples/pulumi", import.meta.url)), box.dir, { recursive: true });
  const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "true" };
  await box.tufa(APPLY, { env });
  assert.equal(box.read("public/index.html"), '<h1>Hello</h1>\n<a href="about.html">About</a>\n');
  assert.equal((await box.tufa(["output", "-raw", "homePage"])).stdout, "public/index.html");

  box.write({ "public/about.html": "defaced" });
  const { stdout } = await box.tufa(["plan", "-no-color"], { env });
  assert.match(stdout, /pulumi-nodejs_dynamic_site_Page\.about will be updated in-place/);
  assert.match(stdout, /Plan: 0 to add, 1 to change, 0 to destroy/);
});

test("an object is read ahead of what it depends on, and still takes the options that the program now gives it", async (t) => {
  const box = await pulumiSandbox(t);
  const reading = `notes.read = async (id, props) => {
    const fs = require("fs");
    log("read " + id);
    // The first can end only once the second has begun.
    while (!fs.readFileSync("calls.log", "utf8").includes("read b")) await new Promise((done) => setTimeout(done, 20));
    return { id, props };
  };`;
  const program = (options) => `${NOTES}${reading}
    const a = note("a", { key: "a", text: "first" });
    note("b", { key: "b", text: a.id }, ${options});`;
  await box.tufa(["init"]);
  box.write({ "index.js": program("{}") });
  await box.tufa(APPLY);
  takeCalls(box);
  box.write({ "index.js": program('{ customTimeouts: { delete: "7m" } }') });
  await box.tufa(APPLY);
  assert.deepEqual(takeCalls(box, /./).sort(), ["read a", "read b"]);
  const stored = JSON.parse(box.read("terraform.tfstate")).resources.find(({ name }) => name === "b");
  assert.match(Buffer.from(stored.instances[0].private, "base64").toString(), /\b420\b/);
});

test("a dynamic provider finds the stack's settings, its own also without their namespace, until its objects are deleted", async (t) => {
  const box = await pulumiSandbox(t, {
    "Pulumi.default.yaml": "config:\n  shop:size: large\n  pulumi-nodejs:colour: red\n",
    "index.js": `const pulumi = require("@pulumi/pulumi");
      const log = (action) => require("fs").appendFileSync("calls.log", action + " " + process.env.PULUMI_CONFIG + "\\n");
      new pulumi.dynamic.Resource({ create: async () => (log("create"), { id: "a" }), delete: async () => log("delete") }, "a", {});`,
  });
  await box.tufa(APPLY);
  renameSync(box.path("node_modules"), box.path("away"));
  await box.tufa(["init"]);
  renameSync(box.path("away"), box.path("node_modules"));
  await box.tufa(["destroy", "-auto-approve"]);
  const settings = JSON.stringify({ colour: "red", "shop:size": "large", "pulumi-nodejs:colour": "red" });
  assert.deepEqual(takeCalls(box), [`create ${settings}`, `delete ${settings}`]);
});

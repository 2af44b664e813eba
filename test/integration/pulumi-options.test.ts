import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { APPLY, installPlugin, pulumiSandbox, storedOutputs, takeCalls, writeProgram } from "../support/pulumi.ts";
import type { Files } from "../support/sandbox.ts";

async function stack(t: TestContext, files: Files = {}) {
  const box = await pulumiSandbox(t, files);
  installPlugin(box);
  const run = (body: string, args = APPLY, status = 0) => {
    writeProgram(box, body);
    return box.tufa(args, { status });
  };
  return { box, run };
}

test("the options that govern changes, replacements and deletions", async (t) => {
  const { box, run } = await stack(t, {
    "page.html": "one",
    "cloud/home/found.json": '{"label":"found","size":1}',
    "cloud/home/foreign.json": '{"size":7}',
  });
  const program = (n: number) => `
    thing("ignoring", { tags: { team: "t${n}" } }, { ignoreChanges: ["tags.team"] });
    thing("fragile", { size: ${n} }, { replaceOnChanges: ["size"] });
    thing("user", { zone: thing("unique", { zone: ${n}, fixed: "same" }, { deleteBeforeReplace: true }).label });
    thing("kept", { zone: ${n} }, { retainOnDelete: true });
    thing("upload", { content: new pulumi.asset.FileAsset("page.html") });
    thing("imported", { size: 1 }, { import: "found" });
    exports.size = thing("foreign", { size: undefined }, { id: "foreign" }).size;`;
  assert.match((await run(program(1))).stdout, /Resources: 1 imported, 6 added, 0 changed, 0 destroyed/);
  assert.deepEqual(storedOutputs(box), { size: 7 });
  takeCalls(box);

  box.write({ "page.html": "two" });
  await run(program(2));
  const calls = takeCalls(box);
  const about = (pattern: RegExp) => calls.filter((call) => pattern.test(call));
  assert.deepEqual(about(/unique|user/), ["delete user", "delete unique", "create unique", "create user"]);
  assert.deepEqual(about(/fragile/), ["create fragile", "delete fragile"]);
  assert.deepEqual(about(/ignoring|kept|upload|imported/).sort(), ["create kept", "update upload"]);

  await box.tufa(["destroy", "-auto-approve"]);
  const left = readdirSync(box.path("cloud/home")).map((name) => name.replace(/-.*|\.json/, ""));
  assert.deepEqual(left.sort(), ["foreign", "kept", "kept"]);
});

test("a refresh finds what is gone, and a protected resource outlives its declaration", async (t) => {
  const { box, run } = await stack(t);
  await run(
    `thing("a"); thing("b", {}, { parent: new pulumi.ComponentResource("my:Vault", "v", {}, { protect: true }) });`,
  );
  rmSync(box.path(`cloud/home/${readdirSync(box.path("cloud/home")).find((name) => name.startsWith("a-"))}`));
  await box.tufa(["refresh"]);
  assert.equal((await box.tufa(["state", "list"])).stdout, "module.my_Vault.cloud_index_Thing.b\n");
  assert.match((await box.tufa(["destroy", "-auto-approve"], { status: 1 })).stderr, /which has\s+protect\s+set/);
  assert.match((await box.tufa(["show", "-no-color"])).stdout, /protect += true/);
});

test("what only an unknown made a plan list is neither deleted nor replaced, and a saved plan makes nothing late", async (t) => {
  const { box, run } = await stack(t);
  const program = (zone: number, more = "") => `
    const a = thing("a", { zone: ${zone} });
    thing("named", { after: a.label });
    thing("steady", { zone: a.id.apply(() => "always") });
    a.id.apply(() => { thing("hidden"); ${more} });`;
  assert.match((await run(program(1))).stdout, /Plan: 3 to add.*Resources: 4 added/s);
  takeCalls(box);

  const { stdout } = await run(program(2));
  assert.match(
    stdout,
    /hidden will be destroyed.*steady must be replaced.*Resources: 1 added, 1 changed, 1 destroyed/s,
  );
  assert.deepEqual(takeCalls(box), ["create a", "update named", "delete a"]);

  await run(program(3, 'thing("late");'), ["plan", "-out=saved"]);
  assert.match((await run(program(4), ["apply", "saved"], 1)).stderr, /Saved plan is stale/);
  const refused = await run(program(3, 'thing("late");'), ["apply", "-no-color", "saved"], 1);
  assert.match(refused.stderr, /cloud_index_Thing\.late would now be created/);
  assert.doesNotMatch(refused.stderr, /named/);
  assert.deepEqual(takeCalls(box, /^(create|delete) /), ["create a"]);
});

test("a program that throws or exits early deletes nothing", async (t) => {
  const { box, run } = await stack(t);
  await run(`thing("a"); thing("b");`);
  takeCalls(box);
  const thrown = await run(
    `thing("a").id.apply(() => { if (!pulumi.runtime.isDryRun()) throw new Error("boom"); });`,
    APPLY,
    1,
  );
  assert.match(thrown.stderr, /boom.*Thrown at\s+\S*index\.js:4/s);
  const logged = await run(`pulumi.log.error("no zone"); throw new Error("giving up");`, APPLY, 1);
  assert.match(logged.stderr, /no zone.*giving up/s);
  const exited = await run(`thing("a").id.apply(() => setTimeout(process.exit, 200, 0));`, APPLY, 1);
  assert.match(exited.stderr, /Pulumi program did not finish/);
  assert.deepEqual(takeCalls(box), []);
});

test("inputs that the plugin refuses are an error of that resource", async (t) => {
  const { run } = await stack(t);
  const { stderr } = await run(`thing("a", { size: -1 });`, APPLY, 1);
  assert.match(stderr, /Invalid resource inputs.*cloud_index_Thing\.a.*size: is negative/s);
});

test("an object that the program now reads with get is released, not deleted", async (t) => {
  const { box, run } = await stack(t);
  await run(`thing("archive", { fixed: "archive" }, { protect: true }); thing("spare");`);
  takeCalls(box);
  const { stdout } = await run(`thing("archive", {}, { id: "archive" }); thing("new", { fixed: "queue" });`);
  assert.match(stdout, /archive will be removed from the Tufa state/);
  assert.deepEqual(takeCalls(box), ["delete spare", "create new"]);
  assert.equal((await box.tufa(["state", "list"])).stdout, "cloud_index_Thing.new\n");
});

test("the options that tie a resource to another or to a value, a stash, hidden diffs and naming patterns", async (t) => {
  const naming = 'config:\n  pulumi:autonaming: { pattern: "${project}-${name}-${num(9)}" }\n';
  const { box, run } = await stack(t, { "Pulumi.default.yaml": naming });
  const program = (n: number) => `
    const database = thing("database", { zone: ${n} });
    thing("table", {}, { deletedWith: database });
    thing("cache", {}, { replaceWith: [database] });
    thing("job", {}, { replacementTrigger: { run: ${n} } });
    thing("steady", {}, { replacementTrigger: ${n === 1 ? "undefined" : n} });
    thing("blob", { body: "body-${n}" }, { hideDiffs: ["body"] });
    new pulumi.CustomResource("cloud:index:Bucket", "bucket", ${n === 1 ? "{ force: true }" : "{}"});
    exports.first = new pulumi.Stash("first", { input: ${n} }).output;
    exports.name = database.id;`;
  await run(program(1));
  takeCalls(box);

  const { stdout } = await run(program(2));
  assert.match(stdout, /body += "\(hidden\)" -> "\(hidden, changed\)"/);
  assert.doesNotMatch(stdout, /body-\d/);
  assert.deepEqual(takeCalls(box).sort(), [
    ...["cache", "database", "job", "table"].map((name) => `create ${name}`),
    ...["cache", "database", "job"].map((name) => `delete ${name}`),
    "update blob",
    "update bucket",
  ]);
  assert.equal(storedOutputs(box).first, 1);
  assert.match(String(storedOutputs(box).name), /^shop-database-\d{9}$/);

  await box.tufa(["destroy", "-auto-approve"]);
  assert.deepEqual(takeCalls(box, /^delete (table|database)/), ["delete database"]);
});

test("what the plan did not show is asked about, and a plugin sees what the same apply has made", async (t) => {
  const { box } = await stack(t, { "Pulumi.default.yaml": "config:\n  cloud:cluster: cloud/base/cluster.json\n" });
  writeProgram(
    box,
    `const provider = new pulumi.ProviderResource("cloud", "base", { region: "base" });
    const cluster = thing("cluster", { fixed: "cluster" }, { provider });
    thing("namespace", {}, { dependsOn: [cluster] }).id.apply((id) => thing("wanted", { id }).id.apply(() => thing("unwanted")));`,
  );
  const { stdout, stderr } = await box.tufa(["apply", "-no-color"], { input: "yes\nyes\nno\n", status: 1 });
  assert.match(
    stdout,
    /did not show these actions:\s+# cloud_index_Thing\.wanted will be created.*these actions too\?/s,
  );
  assert.match(stderr, /unwanted would now be created/);
  assert.deepEqual(takeCalls(box), ["create cluster", "create namespace", "create wanted"]);
});

test("deletedWith leaves an object to a component, a provider or a retained resource, but only when that goes", async (t) => {
  const { box, run } = await stack(t);
  const cluster = `const cluster = new pulumi.ComponentResource("my:Cluster", "cluster"); thing("node", {}, { parent: cluster });`;
  const far = `const far = new pulumi.ProviderResource("cloud", "far", {});
    thing("app", {}, { provider: far, deletedWith: far });`;
  const pod = (name: string) => `thing("${name}", {}, { deletedWith: cluster });`;
  await run(`${cluster} ${far} ${pod("dropped")} ${pod("targeted")} ${pod("last")}
    thing("table", {}, { deletedWith: thing("database", {}, { retainOnDelete: true }) });`);
  takeCalls(box);
  const exported = JSON.parse((await box.tufa(["state", "export"])).stdout).deployment.resources;
  assert.equal(exported.filter((resource) => resource.deletedWith).length, 5);

  await run(`${cluster} ${far} ${pod("targeted")} ${pod("last")}`);
  assert.deepEqual(takeCalls(box), ["delete dropped"]);
  await box.tufa(["destroy", "-auto-approve", "-target=cloud_index_Thing.targeted"]);
  assert.deepEqual(takeCalls(box), ["delete targeted"]);
  await run(far);
  assert.deepEqual(takeCalls(box), ["delete node"]);
  await box.tufa(["destroy", "-auto-approve"]);
  assert.deepEqual(takeCalls(box), []);
});

test("replaceWith follows a component that a trigger or another resource replaces, and spares its children", async (t) => {
  const { box, run } = await stack(t);
  const program = (n: number) => `
    const group = (name, options) => new pulumi.ComponentResource("my:Group", name, {}, options);
    const triggered = group("triggered", { replacementTrigger: ${n} });
    thing("child", {}, { parent: triggered });
    thing("first", {}, { replaceWith: [triggered] });
    thing("second", {}, { replaceWith: [group("tied", { replaceWith: [thing("base", { zone: ${n} })] })] });
    thing("steady", {}, { replaceWith: [group("steady", { replacementTrigger: 0 })] });`;
  await run(program(1));
  takeCalls(box);
  await run(program(2));
  assert.deepEqual(takeCalls(box, /^create /).sort(), ["create base", "create first", "create second"]);
});

test("envVarMappings hold for a provider's objects until they are deleted", async (t) => {
  const { box, run } = await stack(t);
  box.env.OTHER_REGION = "other";
  await run(`const provider = new pulumi.ProviderResource("cloud", "p", {}, { envVarMappings: { OTHER_REGION: "CLOUD_REGION" } });
    thing("a", { fixed: "a" }, { provider }); thing("b", { fixed: "b" });`);
  assert.deepEqual(
    [readdirSync(box.path("cloud/other")), readdirSync(box.path("cloud/home"))],
    [["a.json"], ["b.json"]],
  );
  await run("");
  assert.deepEqual(readdirSync(box.path("cloud/other")), []);
});

test("an interrupted program gets to run its own handler", async (t) => {
  const { box } = await stack(t);
  writeProgram(
    box,
    `process.on("SIGINT", () => { require("fs").writeFileSync("tidied", ""); process.exit(0); });
    setInterval(() => {}, 1000);
    console.log("at work");`,
  );
  const running = box.start("tufa", ["plan", "-show-sensitive"]);
  await running.waitFor(/at work/);
  running.child.kill("SIGINT");
  assert.equal((await running.result).status, 1);
  assert.ok(box.exists("tidied"));
});

test("an option that Tufa lacks is refused by name", async (t) => {
  const { run } = await stack(t);
  const hooks = `{ afterCreate: [new pulumi.ResourceHook("after", () => {})] }`;
  const { stderr } = await run(`new pulumi.ProviderResource("cloud", "p", {}, { hooks: ${hooks} });`, APPLY, 1);
  assert.match(stderr, /Tufa does not support hooks on a provider/);
});

test("a targeted destroy leaves what the program has untied from the target, and follows an alias", async (t) => {
  const { box, run } = await stack(t);
  const program = (cache: string, options: string) => `const cache = ${cache};
    thing("app", {}, { dependsOn: [cache] });
    thing("db", {}, ${options});`;
  await run(program('thing("cache", {})', "{ dependsOn: [cache] }"));
  const target = (await box.tufa(["state", "list"])).stdout.split("\n").find((line) => line.endsWith(".cache"));
  takeCalls(box);
  const renamed = 'thing("store", {}, { aliases: [{ name: "cache" }] })';
  await run(program(renamed, "{}"), ["destroy", "-auto-approve", `-target=${target}`]);
  assert.deepEqual(takeCalls(box), ["delete app", "delete cache"]);
});

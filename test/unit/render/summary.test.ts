import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { parseInstance, parseTarget } from "../../../src/addresses/parse.ts";
import { parsePlan } from "../../../src/workspace/plans/plan-format.ts";
import { program, programBench, requireLedger } from "../../support/program-bench.ts";
import { ReviewBench, summaryLines } from "../../support/review-bench.ts";

const ENV = 'variable "env" { default = "test" }\n';
const PROD = { variables: { env: "prod" } };
const EDITED = "changed in the configuration";
const thing = (name, body) => `resource "cloud_thing" "${name}" {\n${body.replaceAll("; ", "\n")}\n}\n`;
const chain = (names) =>
  [...names]
    .slice(1)
    .map((name, at) => thing(name, `name = cloud_thing.${names[at]}.id`))
    .join("");

async function applied(config) {
  const bench = new ReviewBench();
  await bench.apply(config);
  return bench;
}

test("replacements are traced object by object to drift", async () => {
  const config = thing("a", 'name = "a"') + chain("abc");
  const bench = await applied(config);
  bench.thing("a").name = "renamed";
  assert.deepEqual(await bench.summary(config), [
    "-/+ a name changed outside Tufa",
    "-/+ b name follows a.id (name changed outside Tufa)",
    "-/+ c name follows b.id ← a (name changed outside Tufa)",
    "Root causes:",
    "a: name changed outside Tufa → 3 replacements",
    "Plan: 3 to add, 0 to change, 3 to destroy.",
  ]);
});

test("a long trail is cut in the middle, and changes are grouped under a variable", async () => {
  const config = ENV + thing("a", "name = var.env") + chain("abcdefg") + thing("z", "note = var.env");
  const lines = await (await applied(config)).summary(config, PROD);
  assert.equal(lines[6], `-/+ g name follows f.id ← e ← d ← … ← a (name ${EDITED} or through var.env)`);
  assert.equal(lines[9], "var.env: may have changed → 7 replacements, 1 update");
});

test("an argument that follows an object is called edited only if the object does not account for it", async () => {
  const config = (text) =>
    ENV + thing("a", 'name = "a"') + thing("b", `name = "${text}\${cloud_thing.a.id}\${var.env}"`);
  const bench = await applied(config("x"));
  const replace = [parseInstance("cloud_thing.a")];
  const follows = "-/+ b name follows a.id (requested with -replace)";
  assert.equal((await bench.summary(config("x"), { replace }))[1], follows);
  const both = `${follows}; name may also have ${EDITED} or through var.env`;
  assert.equal((await bench.summary(config("y"), { replace }))[1], both);
});

test("an object whose change has no effect on an argument is not blamed", async () => {
  const config = (text) =>
    thing("a", `note = "n${text}"`) + thing("b", `name = "${text}\${substr(cloud_thing.a.note, 0, 1)}"`);
  assert.equal((await (await applied(config("x"))).summary(config("y")))[0], `-/+ b name ${EDITED}`);
});

test("each instance follows its own peer, also through dynamic blocks", async () => {
  const config =
    ENV +
    thing("a", 'count = 3; name = count.index == 1 ? var.env : "fixed"') +
    thing("b", "count = 3; name = element(cloud_thing.a[*].id, count.index)") +
    thing("c", 'dynamic "rule" {; for_each = cloud_thing.a; content {; to = rule.value.id; }; }') +
    thing("d", "note = length(cloud_thing.a)");
  const root = `(name ${EDITED} or through var.env)`;
  assert.deepEqual((await (await applied(config)).summary(config, PROD)).slice(1, 4), [
    `-/+ b[1] name follows a[1].id ${root}`,
    `~ c rule[1].to follows a[1].id ${root}`,
    "Root causes:",
  ]);
});

test("the instances that a loop goes over are named together, and those that it skips not at all", async () => {
  const config =
    ENV +
    thing("a", "count = 3; name = var.env") +
    thing("b", 'note = join(",", [for at, each in cloud_thing.a : each.id if at > 0])');
  const lines = await (await applied(config)).summary(config, PROD);
  assert.match(lines[3], /^~ b note follows a\[1\].id and 1 more \([^;]*; a\[2\]: [^;]*\)$/);
});

test("a deletion names what its count or for_each reads, and those who miss it follow it", async () => {
  const config = {
    ".": `${ENV}module "m" {\nsource = "./m"\ncount = var.env == "test" ? 1 : 0\n}\n${thing("a", "count = length(var.env) - 2")}${thing("b", 'note = join(",", cloud_thing.a[*].id)')}`,
    m: thing("inner", ""),
  };
  const gone = "index [1] is out of range for count, possibly through var.env";
  assert.deepEqual((await (await applied(config)).summary(config, { variables: { env: "dev" } })).slice(0, 5), [
    `- a[1] ${gone}`,
    "- module.m[0].inner module.m[0] is not in configuration, possibly through var.env",
    `~ b note follows a[1].id (${gone})`,
    "Root causes:",
    "var.env: may have changed → 2 deletions, 1 update",
  ]);
});

test("a replacement is traced through a data source that has to wait", async () => {
  const config = `${ENV}${thing("a", "note = var.env")}${thing("db", "name = data.cloud_lookup.zone.answer")}
    data "cloud_lookup" "zone" {\nkey = "zone"\ndepends_on = [cloud_thing.a]\n}`;
  const lines = await (await applied(config)).summary(config, PROD);
  assert.equal(lines[0], `-/+ db name follows data.cloud_lookup.zone.answer ← a (note ${EDITED} or through var.env)`);
  assert.match(lines[2], /^<= data.cloud_lookup.zone waits for a \(/);
});

test("drift that its own object ignores is still the cause for those who read it", async () => {
  const config =
    thing("a", 'name = "a"; note = "n"; lifecycle { ignore_changes = [note] }') +
    thing("b", "name = cloud_thing.a.note");
  const bench = await applied(config);
  bench.thing("a").note = "by hand";
  assert.equal((await bench.summary(config))[0], "-/+ b name follows a.note (note changed outside Tufa)");
});

test("neither the keys inside a sensitive value nor a sensitive key is named", async () => {
  const config = `${ENV}${thing("a", "tags = sensitive({ hunter = var.env })")}${thing("b", "tags = { swordfish = var.env }")}
    ${thing("c", 'note = "${cloud_thing.a.tags.hunter}${cloud_thing.b.tags[sensitive("swordfish")]}"')}`;
  const lines = await (await applied(config)).summary(config, PROD);
  assert.doesNotMatch(lines.join("\n"), /hunter/);
  assert.match(lines[2], /^~ c note follows a.tags \(.*; note follows b.tags \(/);
});

test("a chain of locals that is too long to follow is named", async () => {
  const locals = Array.from({ length: 3000 }, (_, at) => `l${at + 1} = local.l${at}`).join("\n");
  const config = `${ENV}locals {\nl0 = var.env\n${locals}\n}\n${thing("a", "name = local.l3000")}`;
  assert.match(
    (await (await applied(config)).summary(config, PROD))[0],
    /^-\/\+ a name changed .* through local.l\d+$/,
  );
});

test("the headline is true of plans that change no object", async () => {
  const config = `${ENV}${thing("a", 'name = "a"')}output "env" { value = var.env }
    check "up" {\nassert {\ncondition = var.env != "down"\nerror_message = "It is down."\n}\n}`;
  const bench = await applied(config);
  assert.deepEqual(await bench.summary(config, { variables: { env: "down" } }), [
    "~ output.env",
    "Check failed: check.up",
    "It is down.",
    "Outputs only: 1 output to change, and no objects. 1 check failed.",
  ]);
  const selection = { targets: [], excludes: [parseTarget("cloud_thing.a")] };
  assert.deepEqual((await bench.summary(config, { selection, refresh: false })).slice(1), [
    "a",
    "Planned with -refresh=false, so changes outside Tufa went unseen.",
    "No changes in what was looked at.",
  ]);
  bench.thing("a").note = "by hand";
  assert.deepEqual(await bench.summary(config, { mode: "refresh-only" }), [
    "~ a changed outside Tufa; only state is updated",
    "Refresh only: 1 object and 0 outputs to update in state.",
  ]);
});

test("a plan with no record says what changes, and not why", async () => {
  const config = ENV + thing("a", "name = var.env") + chain("ab");
  const { plan } = await (await applied(config)).plan(config, PROD);
  assert.deepEqual(summaryLines({ ...plan, reads: undefined }).slice(0, -1), [
    "-/+ a name will change",
    "-/+ b name will change",
  ]);
  const old = parsePlan(
    gunzipSync(readFileSync(new URL("../../fixtures/formats/plan-1.tfplan", import.meta.url))),
    "old",
  );
  assert.equal(old.plan.reads, undefined);
  assert.match(summaryLines(old.plan).at(-1), /^Plan: /);
});

/** By way of a saved plan. */
async function programSummary(bench, request) {
  const file = path.join(bench.dir, "tfplan");
  await (await bench.workspace.plan(request)).save(file);
  return summaryLines(parsePlan(gunzipSync(readFileSync(file)), "tfplan").plan).map((line) =>
    line.replaceAll("ledger_item.", ""),
  );
}

test("a program's arguments are traced through Outputs and into HCL", async (t) => {
  const declarations = `variables: { env: { type: "string", default: "test", deferred: true }, other: { type: "string", default: "x", deferred: true } },
    modules: { inner: { source: "./inner" } },`;
  const body = `const a = item("a", { name: vars.env });
    const b = item("b", { name: interpolate\`\${a.id}-\${vars.other}\` });
    const inner = modules.inner.call("inner", { given: { used: b.id, unused: a.id } });
    item("c", { name: inner.id });
    item("d", { name: vars.other.apply(() => a.name) });
    item("e", {}, { replaceTriggeredBy: [b.id] });`;
  const bench = await programBench(t, {
    "main.tufa.ts": program(body, declarations),
    "inner/main.tf": `${requireLedger("..")}variable "given" {}
      resource "ledger_item" "x" { name = "x\${var.given.used}" }
      output "id" { value = ledger_item.x.id }`,
  });
  await bench.apply();
  const root = `(name ${EDITED} or through var.env)`;
  assert.deepEqual((await programSummary(bench, PROD)).slice(0, 6), [
    `-/+ a name ${EDITED} or through var.env`,
    `-/+ b name follows a.id ${root}`,
    `-/+ c name follows module.inner.x.id ← b ← a ${root}`,
    `-/+ d name follows a.name ${root}; name may also have ${EDITED} or through var.other`,
    `-/+ e replace_triggered_by names b.id ← a ${root}`,
    `-/+ module.inner.x name follows b.id ← a ${root}`,
  ]);
});

test("what a program has as plain data may be behind any of its arguments", async (t) => {
  const bench = await programBench(t, {
    "main.tf": `${requireLedger(".")}${ENV}resource "ledger_item" "a" { name = var.env }
      module "app" {\nsource = "./app"\nname = ledger_item.a.name\n}`,
    "app/main.tufa.ts": program(
      'item("b", { name: "b" + vars.name });',
      'variables: { name: { type: "string" } },',
      "..",
    ),
  });
  await bench.apply();
  assert.match(
    (await programSummary(bench, PROD))[1],
    /^-\/\+ module.app.b name may follow a.name \(.*var.env\); name may also/,
  );
});

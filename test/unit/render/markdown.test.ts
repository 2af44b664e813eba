import assert from "node:assert/strict";
import { test } from "node:test";
import { renderMarkdown } from "../../../src/render/review/markdown.ts";
import { code, fenced, prose } from "../../../src/render/review/markdown-text.ts";
import { summaryJson } from "../../../src/render/review/summary-json.ts";
import { block, change, planOf, TEXT } from "../../support/plans.ts";
import { ReviewBench } from "../../support/review-bench.ts";

const schema = block({ text: TEXT });
const many = (count, prefix, sides) =>
  Array.from({ length: count }, (_, at) => change(`vm.${prefix}${at}`, schema, sides));

const CONFIG = `variable "env" { default = "test" }
resource "cloud_thing" "a" { name = var.env }
resource "cloud_thing" "b" { note = "\${cloud_thing.a.name}\\n- not removed\\n" }`;

async function editedPlan() {
  const bench = new ReviewBench();
  await bench.apply(CONFIG);
  return (await bench.plan(CONFIG, { variables: { env: "prod" } })).plan;
}

test("a comment has the headline, then destructive changes with their causes, and folded diffs last", async () => {
  const text = renderMarkdown(await editedPlan());
  assert.deepEqual(text.split("\n\n").slice(0, 3), [
    "### Plan: 1 to add, 1 to change, 1 to destroy.",
    "#### Destroyed or replaced",
    "- **replace** `cloud_thing.a`: name changed in the configuration or through `var.env`",
  ]);
  assert.match(text, /<details><summary>update <code>cloud_thing.b<\/code><\/summary>\n\n```diff\n/);
  assert.match(text, /^\+ +prod\n +- not removed$/m);
});

test("text that could be markup, a mention or a link becomes code", () => {
  assert.equal(
    prose('a["x @me"] says (see #1), *so*\n/merge file()'),
    '`a["x @me"]` says (see `#1`), `*so*` `/merge` `file()`',
  );
  assert.equal(code("`a`"), "`` `a` ``");
  assert.equal(fenced("````\n</details>", "text"), "`````text\n````\n</details>\n`````");
});

test("a comment drops the least important detail first, and says what it dropped", () => {
  const deletions = many(5, "old", [{ text: "x" }, null]);
  const text = renderMarkdown(planOf([...many(3000, "new", [null, { text: "x" }]), ...deletions]));
  assert.ok(text.length < 65_000);
  const listed = text.match(/^- \*\*create/gm).length;
  assert.match(text, new RegExp(`Left out to fit a comment: ${3000 - listed} other changes, 3005 diffs`));
  assert.equal(text.match(/^- \*\*destroy.*: no longer wanted$/gm).length, 5);
});

test("neither warnings nor one huge value nor a longer placeholder can overfill a comment", () => {
  const diagnostics = Array.from({ length: 500 }, (_, at) => ({
    severity: "warning",
    summary: `W${at}`,
    detail: "x".repeat(5000),
  }));
  const changes = [
    change("vm.huge", schema, [{ text: "x".repeat(100_000) }, null]),
    ...many(300, "n", [null, { text: "secret" }]),
  ];
  const text = renderMarkdown(planOf(changes, { diagnostics }), (part) => part.replaceAll("secret", "*".repeat(200)));
  assert.ok(text.length < 65_000);
  assert.match(text, /Left out to fit a comment: 495 notices, \d+ diffs/);
  assert.match(text, /\*\*destroy\*\* `vm.huge`[\s\S]*<code>vm.n0</);
});

test("the JSON summary has each change with its actions, its causes and their roots", async () => {
  const { changes, totals } = JSON.parse(summaryJson(await editedPlan(), (text) => text));
  const text = "name changed in the configuration or through var.env";
  const edit = { kind: "configuration", text, attributes: ["name"], variables: ["var.env"], certain: true };
  const follows = {
    kind: "dependency",
    text: "note follows cloud_thing.a.name",
    attributes: ["note"],
    variables: [],
    certain: true,
  };
  assert.deepEqual(changes, [
    { address: "cloud_thing.a", actions: ["delete", "create"], causes: [edit] },
    {
      address: "cloud_thing.b",
      actions: ["update"],
      causes: [{ ...follows, follows: ["cloud_thing.a"], roots: [{ address: "cloud_thing.a", ...edit }] }],
    },
  ]);
  assert.deepEqual(totals, { add: 1, change: 1, destroy: 1, import: 0, forget: 0 });
});

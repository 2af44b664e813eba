import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { sandbox } from "../support/sandbox.ts";

const file = (name, content) =>
  `resource "local_file" "${name}" {\n filename = "${name}.txt"\n content = ${content}\n}\n`;
const config = (text) =>
  file("base", '"base"') + file("user", `"${text} \${local_file.base.id}"`) + file("apart", '"apart"');

test("-minimal-refresh reads what a change rests on, and the plan says how many objects went unread", async (t) => {
  const box = await sandbox(t, { "main.tf": config("old") });
  await box.tufa(["init"]);
  await box.tufa(["apply", "-auto-approve"]);
  rmSync(box.path("apart.txt"));
  box.write({ "main.tf": config("new") });

  const { stdout } = await box.tufa(["plan", "-minimal-refresh", "-out=tfplan"]);
  assert.deepEqual(stdout.match(/\w+(?=: Refreshing state)/g).sort(), ["base", "user"]);
  assert.match(stdout, /Plan: 1 to add, 0 to change, 1 to destroy\.\s+Minimal refresh: 1 object went unread/);
  assert.equal(JSON.parse((await box.tufa(["show", "-json", "tfplan"])).stdout).unread_objects, 1);

  const refused = await box.tufa(["plan", "-minimal-refresh", "-refresh=false"], { status: 1 });
  assert.match(refused.stderr, /Conflicting refresh options/);
});

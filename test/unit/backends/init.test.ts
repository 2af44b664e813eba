import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { loadRoot } from "../../../src/workspace/config.ts";
import type { Context } from "../../../src/workspace/context.ts";
import { type BackendInitOptions, initBackend } from "../../../src/workspace/state/backend-init.ts";
import { checkWorkspaceName, currentWorkspace } from "../../../src/workspace/state/workspace-name.ts";
import { createWorkspace } from "../../../src/workspace/state/workspaces.ts";
import { temporaryFolder } from "../../support/folder.ts";
import { contextIn, dataObject, store, stored } from "../../support/states.ts";

async function init(context: Context, backend: string, options?: BackendInitOptions) {
  const variable = 'variable "name" { default = "first" }';
  writeFileSync(path.join(context.dir, "main.tf"), `${variable}\nterraform {\n${backend}\n}`);
  await initBackend(context, await loadRoot(context), options);
}

it("refuses a backend that Tufa lacks by name", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await assert.rejects(init(context, 'backend "oci" {}'), /does not have the "oci" backend/);
  await assert.rejects(stored(context), /does not have the "oci" backend/);
  await assert.rejects(init(context, "cloud {}"), /either a "name" or "tags"/);
  await assert.rejects(init(context, 'backend "consol" {}'), /Did you mean "consul"/);
});

it("notices when a variable in the backend block changes", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await init(context, 'backend "local" { path = "${var.name}.json" }');
  await store(context, dataObject("a"));
  assert.match(readFileSync(path.join(context.dir, "first.json"), "utf8"), /terraform_data/);
  await assert.rejects(stored({ ...context, env: { TF_VAR_name: "second" } }), /Backend initialization required/);
});

it("migrates every workspace with its lineage, once approved", async (t) => {
  const context = contextIn(temporaryFolder(t));
  const blue = { ...context, workspaceName: "blue" };
  await store(context, dataObject("in_default"));
  await store(blue, dataObject("in_blue"));
  const before = readFileSync(path.join(context.dir, "terraform.tfstate"), "utf8");
  const backend = 'backend "local" {\n path = "moved.json"\n workspace_dir = "spaces"\n}';
  await assert.rejects(init(context, backend), /needs approval/);
  await assert.rejects(init({ ...context, ask: async () => "no" }, backend), /cancelled/);
  await init({ ...context, ask: async () => "yes" }, backend);
  assert.deepEqual(await stored(blue), ["terraform_data.in_blue"]);
  assert.equal(readFileSync(path.join(context.dir, "moved.json"), "utf8"), before);
  assert.equal(readFileSync(path.join(context.dir, "terraform.tfstate.backup"), "utf8"), before);
  assert.equal(readFileSync(path.join(context.dir, "terraform.tfstate"), "utf8"), "");
});

it("stays in the selected workspace when that has nothing to migrate", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("in_default"));
  await createWorkspace(context, await loadRoot(context), "blue", {});
  await init(context, 'backend "local" { workspace_dir = "spaces" }', { forceCopy: true });
  assert.equal(currentWorkspace(context), "blue");
});

it("leaves the state alone when the new backend is the same file", async (t) => {
  const context = contextIn(temporaryFolder(t));
  await store(context, dataObject("a"));
  await init(context, 'backend "local" { path = "./terraform.tfstate" }', { forceCopy: true });
  assert.deepEqual(await stored(context), ["terraform_data.a"]);
});

it("keeps workspace names from leading out of their folder", () => {
  for (const name of ["", "..", ".", "a/b", "a\\b", "a b", "é"])
    assert.throws(() => checkWorkspaceName(name), /Invalid/);
  assert.equal(checkWorkspaceName("pr-12_eu.west"), "pr-12_eu.west");
});

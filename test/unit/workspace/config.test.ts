import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { prepareVariable } from "../../../src/config/variables.ts";
import { toPlain } from "../../../src/values/plain.ts";
import { stringValue } from "../../../src/values/value.ts";
import { loadConfig, loadRoot } from "../../../src/workspace/config.ts";
import { Session } from "../../../src/workspace/session.ts";
import { brief, errorsOf, failureOf } from "../../support/diagnostics.ts";

/** What `init` records for the module that these tests call. */
const INSTALLED = { ".terraform/modules/modules.json": '{"Modules": [{"Key": "m", "Source": "./m", "Dir": "m"}]}' };

function contextWith(t, files: Record<string, string>, extra = {}) {
  const dir = mkdtempSync(path.join(tmpdir(), "tufa-"));
  t.after(() => rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), text);
  }
  return {
    dir,
    originalDir: dir,
    env: {},
    session: new Session(),
    signal: new AbortController().signal,
    report() {},
    ...extra,
  };
}

async function valuesOf(context, options = {}) {
  const { root, variables } = await loadConfig(context, { unset: "ask", ...options });
  return [...root.module.variables.values()].map((variable) =>
    toPlain(prepareVariable(variable, variables.get(variable.name))),
  );
}

test("later sources of a variable win", async (t) => {
  const files = {
    "main.tf": [..."abcde"].map((name) => `variable "${name}" {}`).join("\n"),
    "terraform.tfvars": 'b = "tfvars"\nc = "tfvars"',
    "x.auto.tfvars.json": '\ufeff{"c": "${auto}", "d": "auto"}',
  };
  const context = contextWith(t, files, { env: { TF_VAR_a: "env", TF_VAR_b: "env" } });
  const variables = [
    { kind: "assignment", text: "d=x=y" },
    { kind: "assignment", text: "e=option" },
    { kind: "value", name: "e", value: stringValue("program") },
  ];
  assert.deepEqual(await valuesOf(context, { variables }), ["env", "tfvars", "${auto}", "x=y", "program"]);
});

const POOLS = (more) => `variable "pools" {\n type = map(object({ weight = number }))\n ${more}\n}`;

test("a bad value is named by its path, at the line that supplied it", async (t) => {
  const context = contextWith(t, {
    "main.tf": POOLS(""),
    "terraform.tfvars": 'pools = {\n web = {\n  weight = "x"\n }\n}',
  });
  const [problem] = await failureOf(() => valuesOf(context));
  assert.equal(brief(problem), "terraform.tfvars:3 Invalid value for input variable");
  assert.match(problem.detail, /^var\.pools\["web"\]\.weight: a number is required/);
});

test("an error about a sensitive variable shows neither its value nor the line that holds it", async (t) => {
  const context = contextWith(t, {
    "main.tf": POOLS("sensitive = true"),
    "a.tfvars": 'pools = { hunter2 = { weight = "x" } }',
  });
  for (const input of [
    { kind: "file", path: "a.tfvars" },
    { kind: "assignment", text: "pools={hunter2" },
  ]) {
    const problems = await failureOf(() => valuesOf(context, { variables: [input] }));
    assert.deepEqual(problems.map(brief), ["main.tf:1 Invalid value for input variable"]);
    assert.doesNotMatch(JSON.stringify(problems), /hunter2/);
  }
});

test("only the variables that loading needs are asked for, unless all are", async (t) => {
  const asked = [];
  const ask = async ({ title }) => asked.push(title) && "./m";
  const files = {
    ...INSTALLED,
    "main.tf": 'variable "b" {}\nvariable "a" {}\nmodule "m" { source = var.b }',
    "m/main.tf": "",
  };
  await loadConfig(contextWith(t, files, { ask }));
  assert.deepEqual(asked.splice(0), ["var.b"]);
  await loadConfig(contextWith(t, files, { ask }), { unset: "ask" });
  assert.deepEqual(asked, ["var.a", "var.b"]);
  const errors = await errorsOf(() => valuesOf(contextWith(t, files)));
  assert.deepEqual(errors, ["main.tf:1 No value for required variable", "main.tf:2 No value for required variable"]);
});

test("a snapshot loads the same after the files have changed", async (t) => {
  const context = contextWith(t, {
    ...INSTALLED,
    "main.tf": 'module "m" { source = "./m" }',
    "m/main.tf": 'output "o" { value = 1 }',
  });
  const snapshot = JSON.parse(JSON.stringify((await loadConfig(context)).snapshot));
  rmSync(path.join(context.dir, "m"), { recursive: true });
  const { root } = await loadConfig(context, { snapshot });
  assert.deepEqual([...root.children.get("m").module.outputs.keys()], ["o"]);
});

test("the variables of the backend are asked for, unless it will not be opened", async (t) => {
  const asked = [];
  const ask = async ({ title }) => asked.push(title) && "x";
  const main =
    'variable "a" {}\nvariable "b" {}\nlocals { l = var.b }\nterraform {\nbackend "local" { path = local.l }\n}';
  const context = contextWith(t, { "main.tf": main }, { ask });
  await loadRoot(context, { backend: false });
  assert.deepEqual(asked, []);
  await loadRoot(context);
  assert.deepEqual(asked, ["var.b"]);
});

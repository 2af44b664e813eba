import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { OPENTOFU } from "../../../src/addresses/dialect.ts";
import { configFileNames } from "../../../src/config/files.ts";
import { ConfigLoader } from "../../../src/config/load.ts";
import { manifestLocator } from "../../../src/config/manifest.ts";
import { moduleAt } from "../../../src/config/module-node.ts";
import { providerRequirements } from "../../../src/config/requirements.ts";
import { prepareVariable } from "../../../src/config/variables.ts";
import { sourceText } from "../../../src/diagnostics/range.ts";
import { brief, errorsOf } from "../../support/diagnostics.ts";

function load(files: Record<string, string>, { manifest = [], warnings = [] } = {}) {
  const read = (dir) => {
    const names = configFileNames(
      Object.keys(files).filter((name) => path.dirname(name) === dir),
      OPENTOFU,
    );
    return names.length > 0 ? names.map((name) => ({ name, text: files[name] })) : undefined;
  };
  return new ConfigLoader(
    OPENTOFU,
    read,
    (warning) => warnings.push(brief(warning)),
    () => assert.fail("no program"),
  ).tree({
    locate: async (request) =>
      request.localDir ? { dir: request.localDir } : manifestLocator(() => manifest)(request),
    surroundings: { originalDir: "/", workspaceName: () => "default", functions: () => new Map() },
    variableValue: (variable) => prepareVariable(variable, undefined),
  });
}

const resource = (body) => `resource "a_b" "c" {\n${body}\n}`;
const lifecycle = (body) => resource(`lifecycle { ${body} }`);
const requires = (entry) => `terraform {\nrequired_providers { ${entry} }\n}\n`;
const call = (body = "") => `module "m" {\nsource = "./m"\n${body}\n}\n`;

const REFUSED: [text: string, line: number, summary: string, child?: string][] = [
  ['terraform { required_version = ">= 1.16" }\nfuture {}', 1, "Unsupported language version"],
  ['terraform {\nbackend "a" {}\nbackend "b" {}\n}', 3, "Duplicate backend block"],
  [requires('a = { sorce = "x/a" }'), 2, "Invalid required_providers object"],
  [requires("a = { configuration_aliases = [b.c] }"), 2, "Invalid configuration_aliases value"],
  ['provider "a" { for_each = {} }', 1, 'Alias required when using "for_each"'],
  ['provider "a" {}\nprovider "a" {}', 2, "Duplicate provider configuration"],
  ['provider "A" {}', 1, "Invalid provider local name"],
  [resource('provider = a.x["k"]'), 2, "Invalid resource provider configuration"],
  [resource("depends_on = [a_b.d[*]]"), 2, "Invalid expression"],
  [resource("count = 1\nlifecycle { enabled = true }"), 2, 'Invalid combination of "count" and "enabled"'],
  [resource('provisioner "p" {\nwhen = destroy\ncommand = var.x\n}'), 4, "Invalid reference from destroy provisioner"],
  [lifecycle("create_before_destroy = var.x"), 2, "Variables not allowed"],
  [lifecycle('ignore_changes = ["*"]'), 2, "Invalid ignore_changes wildcard"],
  [lifecycle("replace_triggered_by = [var.x]"), 2, "Invalid replace_triggered_by expression"],
  [lifecycle("replace_triggered_by = [a_b.d[each.value]]"), 2, "Invalid reference in replace_triggered_by expression"],
  ['data "a_b" "c" {\nlifecycle { prevent_destroy = true }\n}', 2, "Invalid data resource lifecycle argument"],
  ['check "c" {}', 1, "Zero assert blocks"],
  ["moved {\nfrom = a_b.c\nto = module.m\n}", 1, 'Invalid "moved" addresses'],
  ["removed { from = a_b.c[0] }", 1, 'Invalid "removed" address'],
  ['import {\nto = a_b.c\nid = "1"\n}\nimport {\nto = a_b.c\nid = "2"\n}', 5, "Duplicate import"],
  ['module "m" { source = "./" }', 1, "Recursive module call"],
  ['module "m" { source = "./absent" }', 1, "Unreadable module directory"],
  ['module "m" { source = "a/b/c" }', 1, "Module not installed"],
  ['module "m" { source = a_b.c.id }', 1, "Dynamic value in static context"],
  ['module "m" { source = local.a }\nlocals { a = local.a }', 2, "Circular reference"],
  [call('version = "1"'), 2, "Invalid registry module source address"],
  [
    call("count = 1"),
    3,
    "Module is incompatible with count, for_each, enabled and depends_on",
    'provider "a" { x = 1 }',
  ],
  [call("providers = { a = a }"), 3, "Cannot override provider configuration", 'provider "a" { x = 1 }'],
  [call("providers = { a = a }"), 3, "Provider type mismatch", requires('a = { source = "other/a" }')],
  [call(), 1, "Missing required provider configuration", requires("a = { configuration_aliases = [a.x] }")],
];

for (const [text, line, summary, child = ""] of REFUSED) {
  test(`refuses: ${summary}`, async () => {
    assert.deepEqual(await errorsOf(() => load({ "main.tf": text, "m/main.tf": child })), [
      `main.tf:${line} ${summary}`,
    ]);
  });
}

test("a folder that is called twice is decoded once, and its errors are told once", async () => {
  const main = `${call()}module "n" { source = "./m/../m/" }`;
  const root = await load({ "main.tf": main, "m/main.tf": "" });
  assert.equal(root.children.get("m").module, root.children.get("n").module);
  const errors = await errorsOf(() => load({ "main.tf": main, "m/a.tf": "a = 1", "m/b.tf": 'output "o" {}' }));
  assert.deepEqual(errors, ["m/a.tf:1 Unsupported argument", "m/b.tf:1 Missing required argument"]);
});

test("a source may come from variables and locals, through module arguments", async () => {
  const root = await load({
    "main.tf": `variable "v" { default = "x" }\n${call("dir = var.v\nother = a_b.c.id")}`,
    "m/main.tf": 'variable "dir" {}\nlocals { dir = "../${var.dir}" }\nmodule "inner" { source = local.dir }',
    "x/main.tf": "",
  });
  assert.equal(moduleAt(root, ["m", "inner"]).dir, "x");
});

test("an installed module must still match its call", async () => {
  const manifest = [{ key: "m", source: "registry.opentofu.org/a/b/c", version: "1.2.0", dir: "cache" }];
  const loadWith = (source, version) =>
    load(
      { "main.tf": `module "m" {\nsource = "${source}"\nversion = "${version}"\n}`, "cache/main.tf": "" },
      { manifest },
    );
  assert.equal((await loadWith("a/b/c", "~> 1.0")).children.get("m").caller.version, "1.2.0");
  assert.deepEqual(await errorsOf(() => loadWith("a/b/d", "~> 1.0")), ["main.tf:2 Module source has changed"]);
  assert.deepEqual(await errorsOf(() => loadWith("a/b/c", "2")), [
    "main.tf:2 Module version requirements have changed",
  ]);
});

test("providers are required by declaration and by use, across the tree", async () => {
  const root = await load({
    "main.tf": `${requires('a = { source = "x/y", version = "~> 1.0" }')}${resource("")}\n${call()}`,
    "m/main.tf": resource(""),
  });
  assert.deepEqual(
    [...providerRequirements(root)].map(([source, constraints]) => [source, constraints.map(({ text }) => text)]),
    [
      ["registry.opentofu.org/x/y", ["~> 1.0"]],
      ["registry.opentofu.org/hashicorp/a", []],
    ],
  );
});

test("an override merges lifecycle by argument and replaces other blocks by kind", async () => {
  const warnings = [];
  const files = {
    "main.tf": resource('x {}\ny {}\nlifecycle {\nprevent_destroy = true\nignore_changes = [tags["a"]]\n}'),
    "override.tf": resource(
      'dynamic "x" {}\nlifecycle {\ncreate_before_destroy = true\nignore_changes = []\nenabled = false\n}',
    ),
  };
  const merged = (await load(files, { warnings })).module.resources.get("a_b.c");
  assert.deepEqual(
    [merged.createBeforeDestroy, sourceText(merged.preventDestroy.range), merged.ignoreChanges[0].path, merged.enabled],
    [true, "true", ["tags", "a"], undefined],
  );
  const { blocks } = merged.body.content({ blocks: { x: [], y: [], dynamic: ["type"] } }, assert.fail);
  assert.deepEqual(
    blocks.map(({ type }) => type),
    ["y", "dynamic"],
  );
  assert.deepEqual(warnings, ["override.tf:6 Override has no effect"]);
});

test("the escaping block passes reserved names on, and removed forgets by default", async () => {
  const warnings = [];
  const { module } = await load(
    { "main.tf": `removed { from = a_b.d }\n${resource("_ { count = 1 }")}` },
    { warnings },
  );
  const { body, count } = module.resources.get("a_b.c");
  assert.deepEqual(
    [count, [...body.attributes(assert.fail).keys()], module.removed[0].destroy],
    [undefined, ["count"], false],
  );
  assert.deepEqual(warnings, ["main.tf:1 Missing lifecycle from the removed block"]);
});

test("null is the name of a provider", async () => {
  const main = `${resource("provider = null.x")}\n${call("providers = { null = null }")}`;
  const { module } = await load({
    "main.tf": main,
    "m/main.tf": requires("null = { configuration_aliases = [null] }"),
  });
  const { provider, providerSource } = module.resources.get("a_b.c");
  assert.deepEqual([provider.alias, providerSource], ["x", "registry.opentofu.org/hashicorp/null"]);
  assert.equal(module.calls.get("m").providers[0].inParent.name, "null");
});

test("meets a version constraint that any followed 1.x release meets", async () => {
  const required = (text) => ({ "main.tf": `terraform { required_version = "${text}" }` });
  const met = ["= 1.9.8", "~> 1.15.0", "~> 1.0.2", ">= 0.12", "> 1.15.5", "< 1.0.1", "1.6.0-beta1", "< 1.2, != 1.0.0"];
  for (const text of met) await load(required(text));
  for (const text of [">= 1.16", "~> 0.14.0", "< 1.0.0", "> 1.3, < 1.2", "= 1.9.8, != 1.9.8", "2.0.0"]) {
    await assert.rejects(load(required(text)), /Unsupported language version/, text);
  }
  await assert.rejects(load({ "main.tofu": required("~> 1.15.0")["main.tf"] }), /OpenTofu 1.0 to 1.13/);
});

test("reads a language block, and of its constraints only OpenTofu's", async () => {
  const language = (body) => load({ "main.tf": `language {\n${body}\n}` });
  await language('edition = tofu2024\nexperiments = []\ncompatible_with {\nopentofu = ">= 1.12"\nother = var.x\n}');
  await assert.rejects(language('compatible_with { opentofu = ">= 1.14" }'), /Unsupported language version/);
  await assert.rejects(language("edition = tofu2030"), /Unsupported language edition/);
  await assert.rejects(language("experiments = [x]"), /Unsupported experiment/);
});

test("keeps a variable with const = false out of a module's source", async () => {
  const text = 'variable "v" {\nconst = false\ndefault = "./m"\n}\nmodule "m" { source = var.v }';
  await assert.rejects(load({ "main.tf": text, "m/main.tf": "" }), /Variable is not constant/);
});

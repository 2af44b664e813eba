import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { getSetting, setSetting } from "../../../src/pulumi/project/config-file.ts";
import { checkSettings } from "../../../src/pulumi/project/declarations.ts";
import { readProject } from "../../../src/pulumi/project/project.ts";
import { readStackConfig } from "../../../src/pulumi/project/stack-config.ts";
import { secret } from "../../../src/pulumi/properties/properties.ts";
import { keepDefaults, mendDefaults } from "../../../src/pulumi/provider/bridge-defaults.ts";
import { Transcript } from "../../../src/pulumi/provider/transcript.ts";
import { requirePulumiVersion } from "../../../src/pulumi/provider/version.ts";
import { Keyring } from "../../../src/pulumi/secrets/keyring.ts";
import { Autonamer } from "../../../src/pulumi/source/autonaming.ts";
import { parseUrn } from "../../../src/pulumi/urn.ts";
import { Secrets } from "../../../src/secrets/secrets.ts";
import { temporaryFolder } from "../../support/folder.ts";

function stackWith(t, text, env = {}, declarations = "") {
  const dir = temporaryFolder(t, {
    "Pulumi.yaml": `name: shop\nruntime: nodejs\n${declarations}`,
    "Pulumi.dev.yaml": text,
  });
  const files = { project: readProject(dir), stack: "dev", keyring: new Keyring({ dir, env }) };
  const keyOf = (key) => ({ key, isPath: /[.[]/.test(key) });
  return {
    set: (key, value, isSecret = false) => setSetting(files, keyOf(key), value, isSecret),
    get: (key) => getSetting(files, keyOf(key)),
    config: (given) =>
      readStackConfig(files.project, "dev", files.keyring.passphrase, new Transcript(new Secrets()), given),
    check: (config) => checkSettings(files.project, config),
    text: () => readFileSync(path.join(dir, "Pulumi.dev.yaml"), "utf8"),
  };
}

test("a setting is changed where it stands, and the file keeps its comments, scalars and line endings", async (t) => {
  const { set, get, text } = stackWith(
    t,
    "\uFEFF# ours\r\nconfig:\r\n  size: 1 # small\r\n  shop:zip: 007\r\n  shop:v: 1.10\r\n  shop:mask: 0x0F\r\n  shop:big: 12345678901234567890\r\n  shop:db: { port: 1, user: null, role: }\r\n",
  );
  await set("size", "010");
  await set("aws:tags.team", "true");
  await set("ports[0]", "80");
  for (const key of ["session.name", "session.secure", "session.path"]) await set(key, "true");
  assert.match(text(), /^# ours\r\nconfig:\r\n {2}size: "010" # small\r\n/);
  const values = await Promise.all(["size", "zip", "v", "mask", "big", "aws:tags", "ports[0]"].map(get));
  assert.deepEqual(values, ["010", "007", "1.10", "0x0F", "12345678901234567890", '{"team":true}', "80"]);
  assert.equal(await get("db"), '{"port":1,"role":null,"user":null}');
  for (const key of ["zip.code", "ports[5]", "ports.http", "aws:tags[0]", "cookie.secure"])
    await assert.rejects(set(key, "x"), /does not fit/);
  await assert.rejects(set("a:b:c", "x"), /does not have the form/);
  await assert.rejects(get("missing"), /has no value for missing/);
});

test("a structure reaches the program as Pulumi writes it", async (t) => {
  const { config } = stackWith(t, "config:\n  rules: [{ b: a&b, a: 1, 10: x, 9: y }]\n");
  assert.deepEqual(await config(), { "shop:rules": '[{"10":"x","9":"y","a":1,"b":"a\\u0026b"}]' });
});

test("a secret setting needs a passphrase, and the stack's own secrets provider", async (t) => {
  await assert.rejects(stackWith(t, "").set("token", "x", true), /Passphrase required/);
  const env = { PULUMI_CONFIG_PASSPHRASE: "open sesame" };
  await assert.rejects(stackWith(t, "secretsprovider: awskms://k\n", env).set("token", "x", true), /provider awskms/);
  const { set, get, text } = stackWith(t, "", env);
  await set("db.password", "hunter22", true);
  assert.match(text(), /^encryptionsalt: v1:.*password:\n +secure: v1:/s);
  assert.equal(await get("db"), '{"password":"hunter22"}');
});

test("a setting that the project declares secret is one, wherever its value comes from", async (t) => {
  const declarations =
    "config:\n  token: { secret: true }\n  key: { type: string, secret: true }\n  pin: { secret: true }\n";
  const { set, text, config } = stackWith(
    t,
    "config:\n  key: plain\n",
    { PULUMI_CONFIG_PASSPHRASE: "x" },
    declarations,
  );
  await set("token", "hunter22");
  assert.doesNotMatch(text(), /hunter22/);
  const expected = { "shop:key": secret("plain"), "shop:token": secret("hunter22"), "shop:pin": secret("1234") };
  assert.deepEqual(await config({ pin: "1234" }), expected);
});

test("a declared setting must have a value of its type", (t) => {
  const checker = (declaration) =>
    stackWith(t, "", {}, `config:\n  a: ${declaration}\n  aws:region: { type: string }\n`).check;
  assert.throws(() => checker("{ description: Any }")({}), /Missing setting/);
  const cases = [
    ["{ type: integer }", "-12", "1.5"],
    ["{ type: boolean }", "false", "no"],
    ["{ type: object }", '{"a":1}', "[]"],
    ["{ type: array, items: { type: string } }", '["1"]', "[1]"],
    ["{ type: array, items: { type: array, items: { type: integer } } }", "[[1]]", "[1]"],
  ];
  for (const [declaration, fitting, other] of cases) {
    const check = checker(declaration);
    check({ "shop:a": secret(fitting) });
    assert.throws(() => check({ "shop:a": other }), /Invalid setting/);
  }
});

test("the most specific rule of pulumi:autonaming names a resource", () => {
  const namer = (rules, config = {}) =>
    new Autonamer({ project: "shop", stack: "dev" }, { ...config, "pulumi:autonaming": JSON.stringify(rules) });
  const naming = (rules, type, config) =>
    namer(rules, config).namingOf(parseUrn(`urn:pulumi:dev::shop::${type}::web`), Buffer.from("seed"));
  const resources = {
    "a:i:Fixed": { pattern: "${config.team}-${stack}", enforce: true },
    "a:i:Plain": { mode: "default" },
  };
  const rules = { pattern: "${name}-${hex(4)}-${hex(4)}", providers: { a: { mode: "verbatim", resources } } };

  const general = naming(rules, "b:i:T");
  assert.match(general.name, /^web-([0-9a-f]{4})-(?!\1)[0-9a-f]{4}$/);
  assert.deepEqual([naming(rules, "b:i:T"), general.mode, general.isFixed], [general, "propose", false]);
  assert.deepEqual(naming(rules, "a:i:T"), { mode: "enforce", name: "web", isFixed: true, isInsistent: true });
  assert.equal(naming(rules, "a:i:Fixed", { "shop:team": "ops" }).name, "ops-dev");
  assert.equal(naming(rules, "a:i:Plain"), undefined);
  assert.throws(() => naming(rules, "a:i:Fixed", { "shop:team": secret("ops") }), /which is a secret/);
  for (const bad of [
    "verbatim",
    { mod: 1 },
    { mode: "x" },
    { enforce: true },
    { providers: { a: { mode: "default", pattern: "" } } },
  ]) {
    assert.throws(() => namer(bad), /Invalid autonaming/);
  }
});

test("version requirements", () => {
  for (const range of [">=3.0.0", ">=3.0.0 <4.0.0 !3.1.0", "<2.0.0 || 3.x"]) requirePulumiVersion(range);
  for (const range of ["<3.0.0", ">=3.0.0 !=3.248.0", ">=99.0.0"]) {
    assert.throws(() => requirePulumiVersion(range), /does not satisfy/);
  }
  assert.throws(() => requirePulumiVersion("newest"), /Invalid version range/);
});

test("a bridged plugin's lists of defaults outlast a Read at every level, and lost ones are rebuilt", () => {
  const old = {
    __defaults: ["name"],
    name: "n",
    rules: [{ __defaults: [], port: 1 }],
    key: secret({ __defaults: [], a: 1 }),
    tags: {},
  };
  const read = { __defaults: ["name"], name: "n", rules: [{ port: 1 }], key: secret({ a: 1 }), tags: {} };
  assert.deepEqual(keepDefaults(read, old), old);
  const lost = { name: "n", force: true, tags: {} };
  const mended = mendDefaults(lost, { ...lost, __defaults: ["name", "force"] }, { force: true, tags: {} });
  assert.deepEqual(mended, { ...lost, __defaults: ["name"] });
});

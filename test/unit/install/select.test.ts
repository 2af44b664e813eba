import assert from "node:assert/strict";
import { test } from "node:test";
import { parseVersion } from "../../../src/addresses/version.ts";
import { parseProviderConstraints } from "../../../src/addresses/version-constraints.ts";
import { formatModuleVersions, parseModuleVersions } from "../../../src/install/providers/module-versions.ts";
import { selectVersions } from "../../../src/install/providers/select.ts";

function select(byModule: Record<string, string>, options = {}) {
  const requirements = Object.entries(byModule).map(([name, text]) => ({
    module: name ? name.split(".") : [],
    constraints: text ? parseProviderConstraints(text) : [],
  }));
  const available = async () => ["1.0.0", "1.5.0", "2.0.0", "3.0.0", "4.0.0-rc1"].map((text) => parseVersion(text));
  return selectVersions({ source: "example.test/acme/widget", requirements, perModule: true, available, ...options });
}

const summary = (lock) => ({ "": lock.version, ...Object.fromEntries(lock.perModule?.modules ?? []) });

test("one version serves all modules whenever it can", async () => {
  assert.deepEqual(summary(await select({ "": ">= 1", a: "< 3", b: "" })), { "": "2.0.0" });
  assert.deepEqual(summary(await select({ "": ">= 1", a: "4.0.0-rc1" })), { "": "4.0.0-rc1" });
});

test("in a conflict, a module shares its caller's version if it can, and no version goes unused", async () => {
  assert.deepEqual(summary(await select({ a: "~> 1.0", "a.x": ">= 1", b: "2.0.0" })), {
    "": "2.0.0",
    "module.a": "1.5.0",
    "module.a.module.x": "1.5.0",
    "module.b": "2.0.0",
  });
  assert.deepEqual(summary(await select({ "": "1.0.0", a: ">= 2" })), { "": "1.0.0", "module.a": "3.0.0" });
});

test("locked versions stay when a conflicting module arrives, and move only on upgrade", async () => {
  const first = { version: "1.0.0", constraints: "", hashes: [] };
  const lock = await select({ "": "~> 1.0", a: "2.0.0" }, { lock: first });
  assert.deepEqual(summary(lock), { "": "1.0.0", "module.a": "2.0.0" });
  assert.deepEqual(summary(await select({ "": "~> 1.0", a: ">= 2" }, { lock, available: assert.fail })), summary(lock));
  await assert.rejects(select({ "": "~> 1.0", a: "3.0.0" }, { lock }), /locked at 2.0.0[\s\S]*-upgrade/);
  await assert.rejects(select({ "": "~> 1.0", a: "1.5.0" }, { lock: first }), /locked at 1.0.0/);
});

test("the opt-in is offered only where it would help", async () => {
  await assert.rejects(select({ a: "1.0.0", b: "2.0.0" }, { perModule: false }), /-per-module-versions/);
  await assert.rejects(select({ a: "1.0.0", b: "9.0.0" }), (cause: Error) => !cause.message.includes("-per-module"));
});

test("a constraint that nothing meets is answered with what there is", async () => {
  await assert.rejects(select({ "": "3.0.1" }), /newest on offer: 2\.0\.0, 3\.0\.0, 4\.0\.0-rc1\./);
});

test("the file of module versions reads back, and a later format is refused", async () => {
  const { perModule } = await select({ a: "1.0.0", b: "2.0.0" });
  const stored = new Map([["example.test/acme/widget", { ...perModule, hashes: new Map([["1.0.0", ["h1:x"]]]) }]]);
  assert.deepEqual(parseModuleVersions(formatModuleVersions(stored)), stored);
  assert.throws(() => parseModuleVersions('{"version": 2}'), /later release/);
  assert.throws(() => parseModuleVersions("<<<<<<< HEAD"), /damaged/);
});

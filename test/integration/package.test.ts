import assert from "node:assert/strict";
import { chmodSync, cpSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Running } from "../support/process.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
const SOURCES = [".gitignore", "LICENSE", "package.json", "package-lock.json", "tsconfig.json", "scripts", "src"];
const TSC = path.join(REPOSITORY, "node_modules/.bin/tsc");
const MANIFEST = JSON.parse(readFileSync(path.join(REPOSITORY, "package.json"), "utf8"));
const NOBODY = 65534;
const INSTALL_TIME_LIMIT = 600_000;

const USE_LIBRARY = `
import { openWorkspace } from "tufa";
const workspace = await openWorkspace({ dir: "site" });
console.log((await workspace.plan({ variables: { title: "Another" } })).summary.change);
console.log((await workspace.destroy()).summary.destroy);
await workspace.close();`;

const USE_TYPES = `
import { openWorkspace, TufaError, type Workspace } from "tufa";
// @ts-expect-error Nothing but the entry is public.
import type { Value } from "tufa/dist/types/values/value.js";
const workspace: Workspace = await openWorkspace({ dir: "site" });
export const added: number = (await workspace.plan()).summary.add;
export const summaries = (cause: TufaError): string[] => cause.diagnostics.map(({ summary }) => summary);
// @ts-expect-error There is no such mode.
await workspace.plan({ mode: "gentle" });`;

/** Runs npm with the configuration of whoever runs the tests, and with neither a compiler nor Node's headers. */
async function npm(box: Sandbox, cwd: string, ...args: string[]): Promise<void> {
  const inherited = Object.entries(process.env).filter(([name]) => name !== "npm_config_local_prefix");
  const env = { ...Object.fromEntries(inherited), CC: "false", CXX: "false", npm_config_nodedir: box.path("none") };
  const flags = ["--prefer-offline", "--no-audit", "--no-fund"];
  const running = new Running("npm", [...args, ...flags], { cwd: box.path(cwd), env }, INSTALL_TIME_LIMIT);
  const { status, stdout, stderr } = await running.result;
  assert.equal(status, 0, stdout + stderr);
}

async function checkInstalled(box: Sandbox): Promise<void> {
  const cwd = "app";
  const shipped = readdirSync(box.path("app/node_modules/tufa/dist"));
  assert.ok(!shipped.some((name) => name.endsWith(".cache")));

  rmSync(box.path("app/site"), { recursive: true, force: true });
  for (const name of ["main.tufa.ts", "site.provider.ts"]) {
    cpSync(path.join(REPOSITORY, "examples/static-site", name), box.path(`app/site/${name}`));
  }
  const tufa = (...args: string[]) => box.run(box.path("app/node_modules/.bin/tufa"), args, { cwd });
  assert.ok((await tufa("version")).stdout.includes(MANIFEST.version));
  await tufa("-chdir=site", "init");
  assert.match((await tufa("-chdir=site", "apply", "-auto-approve")).stdout, /4 added/);
  assert.match(box.read("app/site/public/index.html"), /Made by Tufa/);
  assert.equal((await box.run(process.execPath, ["use.js"], { cwd })).stdout, "3\n4\n");

  await box.run(TSC, [], { cwd: "app/site" });
  for (const skipLibCheck of ["true", "false"]) {
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--skipLibCheck", skipLibCheck];
    await box.run(TSC, [...flags, "types.ts"], { cwd });
  }
}

test("the package works outside the checkout", async (t) => {
  // A build replaces dist/, which the other tests are running, so the package is made from a copy.
  const box = await sandbox(t, {
    "app/package.json": '{ "type": "module" }',
    "app/use.js": USE_LIBRARY,
    "app/types.ts": USE_TYPES,
  });
  for (const name of SOURCES) cpSync(path.join(REPOSITORY, name), box.path(`source/${name}`), { recursive: true });
  await box.shell("git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test", {
    cwd: "source",
  });

  await t.test("installed from a git URL", async () => {
    await npm(box, "app", "install", `git+${pathToFileURL(box.path("source"))}`);
    await checkInstalled(box);
  });

  await t.test("installed from npm pack", async () => {
    symlinkSync(path.join(REPOSITORY, "node_modules"), box.path("source/node_modules"));
    await npm(box, "source", "pack");
    rmSync(box.path("app/node_modules/tufa"), { recursive: true, force: true });
    await npm(box, "app", "install", box.path(`source/tufa-${MANIFEST.version}.tgz`));
    await checkInstalled(box);
  });

  await t.test("in a read-only folder, beside the code cache of another Node", async () => {
    const dist = box.path("app/node_modules/tufa/dist");
    for (const name of readdirSync(dist).filter((file) => file.endsWith(".cache"))) {
      renameSync(path.join(dist, name), path.join(dist, name.replace(process.version, "v18.0.0")));
    }
    const before = readdirSync(dist);
    chmodSync(box.root, 0o755);
    chmodSync(dist, 0o555);
    // Root may write anywhere.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
    const options = { cwd: box.dir, env: box.env, ...user };
    const { status, stderr } = await new Running(process.execPath, [path.join(dist, "cli.js"), "-help"], options)
      .result;
    chmodSync(dist, 0o755);
    assert.deepEqual({ status, stderr, files: readdirSync(dist) }, { status: 0, stderr: "", files: before });
  });
});

test("the lock file names no registry, so that it installs from any", () => {
  assert.doesNotMatch(readFileSync(path.join(REPOSITORY, "package-lock.json"), "utf8"), /"resolved":/);
});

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
/** The oldest that the types are for. It infers differently from the one that builds them. */
const OLD_TYPESCRIPT = "5.9.3";
const MANIFEST = JSON.parse(readFileSync(path.join(REPOSITORY, "package.json"), "utf8"));
const MAX_MEGABYTES = 60;
const NOBODY = 65534;
const INSTALL_TIME_LIMIT = 600_000;

const USE_LIBRARY = `
import { openWorkspace } from "tufa";
const workspace = await openWorkspace({ dir: "site" });
console.log((await workspace.plan({ variables: { title: "Another" } })).summary.change);
console.log((await workspace.destroy({ variables: {} })).summary.destroy);
await workspace.close();`;

const USE_TYPES = `
import { defineModule, openWorkspace, TufaError, type Workspace } from "tufa";
// @ts-expect-error Nothing but the entry is public.
import type { Value } from "tufa/dist/types/values/value.js";
const workspace: Workspace = await openWorkspace({ dir: "site" });
export const added: number = (await workspace.plan()).summary.add;
export const summaries = (cause: TufaError): string[] => cause.diagnostics.map(({ summary }) => summary);
// @ts-expect-error There is no such mode.
await workspace.plan({ mode: "gentle" });

declare global {
  interface TufaProviders {
    "a/b#c": { config: {}; resources: {}; data: {}; functions: { f: { args: []; returns: number } } };
  }
}
defineModule({
  providers: { c: { source: "a/b", parameterization: { name: "c", version: "1.0.0", value: "" } } },
  // @ts-expect-error The parameterized package has no such function.
  run: ({ providers }) => ({ value: providers.c.call("g") }),
});`;

/** Runs npm with the configuration of whoever runs the tests, and with neither a compiler nor Node's headers. */
function tryNpm(box: Sandbox, cwd: string, ...args: string[]) {
  const inherited = Object.entries(process.env).filter(([name]) => name !== "npm_config_local_prefix");
  const env = { ...Object.fromEntries(inherited), CC: "false", CXX: "false", npm_config_nodedir: box.path("none") };
  const flags = ["--prefer-offline", "--no-audit", "--no-fund"];
  return new Running("npm", [...args, ...flags], { cwd: box.path(cwd), env }, INSTALL_TIME_LIMIT).result;
}

async function npm(box: Sandbox, cwd: string, ...args: string[]): Promise<void> {
  const { status, stdout, stderr } = await tryNpm(box, cwd, ...args);
  assert.equal(status, 0, stdout + stderr);
}

/** Makes a repository of the folder "source", and returns its URL. */
async function commitSource(box: Sandbox): Promise<string> {
  const commit = "git -c user.name=test -c user.email=test@example.com commit -qm test";
  await box.shell(`git init -q && git add . && ${commit}`, { cwd: "source" });
  return `git+${pathToFileURL(box.path("source"))}`;
}

async function checkInstalled(box: Sandbox, tsc: string): Promise<void> {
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

  await box.run(tsc, [], { cwd: "app/site" });
  for (const skipLibCheck of ["true", "false"]) {
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--skipLibCheck", skipLibCheck];
    await box.run(tsc, [...flags, "types.ts"], { cwd });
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
  const url = await commitSource(box);

  await t.test("installed from a git URL", async () => {
    await npm(box, "app", "install", url, `typescript@${OLD_TYPESCRIPT}`);
    await checkInstalled(box, box.path("app/node_modules/.bin/tsc"));
  });

  await t.test("installed from npm pack", async () => {
    symlinkSync(path.join(REPOSITORY, "node_modules"), box.path("source/node_modules"));
    await npm(box, "source", "pack");
    rmSync(box.path("app/node_modules/tufa"), { recursive: true, force: true });
    await npm(box, "app", "install", box.path(`source/tufa-${MANIFEST.version}.tgz`));
    await checkInstalled(box, TSC);
  });

  await t.test("alone, it stays small, and has the licences of what it bundles", async () => {
    box.write({ "alone/package.json": "{}" });
    await npm(box, "alone", "install", box.path(`source/tufa-${MANIFEST.version}.tgz`));
    const { stdout } = await box.shell("du -sm alone/node_modules");
    assert.ok(Number.parseInt(stdout, 10) < MAX_MEGABYTES, stdout);
    const licences = box.read("alone/node_modules/tufa/dist/THIRD-PARTY-LICENSES.txt");
    for (const name of ["@aws-sdk/client-s3", "@azure/storage-blob", "openpgp"])
      assert.ok(licences.includes(`# ${name} `));
    const loadAll = `
      for (const file of fs.readdirSync("."))
        for (const load of Object.values(require(path.resolve(file)))) load();`;
    await box.run(process.execPath, ["-e", loadAll], { cwd: "alone/node_modules/tufa/dist/vendor" });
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

test("a global install works from a clone and from a packed git URL, and of the URL itself says so", async (t) => {
  // What is at stake is how npm runs `prepare`, so a package with one small dependency and a short build will do.
  const { prepare } = MANIFEST.scripts;
  const manifest = { name: "tufa", version: "1.0.0", bin: "cli.js", files: ["cli.js"], scripts: { prepare } };
  const box = await sandbox(t, {
    "source/.gitignore": "node_modules",
    "source/package.json": JSON.stringify({ ...manifest, devDependencies: { tool: "file:tool" } }),
    "source/tool/package.json": '{ "name": "tool", "version": "1.0.0" }',
    "source/tool/index.js": 'require("fs").writeFileSync("cli.js", "#!/bin/sh\\necho built", { mode: 0o755 });',
    "source/scripts/build.mjs": 'import "tool";',
    "source/scripts/install.mjs": readFileSync(path.join(REPOSITORY, "scripts/install.mjs")),
  });
  await npm(box, "source", "install", "--package-lock-only", "--ignore-scripts");
  const url = await commitSource(box);
  const into = (prefix: string) => ["install", "--global", "--prefix", box.path(prefix)];

  const { status, stderr } = await tryNpm(box, ".", ...into("direct"), url);
  assert.equal(status, 1);
  assert.ok(stderr.includes(`npm pack --silent ${url}`), stderr);

  await npm(box, ".", "pack", url);
  await npm(box, ".", ...into("packed"), "tufa-1.0.0.tgz");
  await npm(box, "source", ...into("linked"), ".");
  for (const prefix of ["packed", "linked"]) {
    assert.equal((await box.run(box.path(`${prefix}/bin/tufa`), [])).stdout, "built\n");
  }
});

test("the lock file names no registry, so that it installs from any", () => {
  assert.doesNotMatch(readFileSync(path.join(REPOSITORY, "package-lock.json"), "utf8"), /"resolved":/);
});

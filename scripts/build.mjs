// Builds dist/: the whole product as one script, tufa.js, and the small CommonJS files that load it.
// Loading is most of a small plan's time, and V8's code cache can spare that only to a script, not to ES modules.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { buildChunks, deferToChunks, licensesOf } from "./vendor.mjs";

/** Small, and needed by most runs. Of the others, `dependencies` are installed, and the rest become chunks. */
const INLINED = [
  "@exodus/bytes",
  "diff",
  "fastest-levenshtein",
  "fs-native-extensions",
  "p-limit",
  "protobufjs",
  "yocto-queue",
];
const COMMON = { bundle: true, format: "cjs", platform: "node", target: "node20", logLevel: "warning" };

const keepNativeImportOut = {
  name: "native-import",
  setup(builder) {
    builder.onResolve({ filter: /\/native-import\.ts$/ }, () => ({ path: "./native-import.js", external: true }));
  },
};

/** The package takes 20 ms to search for its binary. Its version is pinned, so the place is known. */
const findLockAddon = {
  name: "lock-addon",
  setup(builder) {
    const contents = `
      const path = require("node:path");
      const prebuilds = path.join(require.resolve("fs-native-extensions"), "../prebuilds");
      module.exports = require(path.join(prebuilds, process.platform + "-" + process.arch, "fs-native-extensions.node"));`;
    builder.onLoad({ filter: /fs-native-extensions[\\/]binding\.js$/ }, () => ({ contents }));
  },
};

/** The bundler follows only a `require` that the file has not declared. */
const followRequire = {
  name: "require",
  setup(builder) {
    builder.onLoad({ filter: /functions[\\/]libraries\.ts$/ }, ({ path: file }) => ({
      contents: readFileSync(file, "utf8").replace(/^const require = .*$/m, ""),
      loader: "ts",
    }));
  },
};

/** The bundle is a function expression. A module in it runs only when something first asks for it. */
async function buildBundle() {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const installed = Object.keys(dependencies).filter((name) => !INLINED.includes(name));
  const deferred = new Set();
  const isLeftAlone = (name) => INLINED.includes(name) || installed.includes(name);
  const contents = `
    entries.command = (rememberCode) => require("./src/cli/main.ts").main(rememberCode);
    entries.call = () => require("./src/library/call-process.ts");
    entries.library = () => require("./src/index.ts");`;
  const { metafile } = await build({
    ...COMMON,
    stdin: { contents, resolveDir: process.cwd() },
    outfile: "dist/tufa.js",
    external: installed,
    banner: { js: '(function (require, __filename) { "use strict"; const entries = {};' },
    footer: { js: "return entries; })" },
    define: { "import.meta.url": "__filename" },
    supported: { "dynamic-import": false },
    // A computed import() has to go through nativeImport.
    logOverride: {
      "unsupported-dynamic-import": "error",
      "empty-import-meta": "error",
      "require-resolve-not-external": "silent",
    },
    plugins: [keepNativeImportOut, findLockAddon, followRequire, deferToChunks(deferred, isLeftAlone)],
    metafile: true,
  });
  // Comments and patterns keep their characters. One outside ASCII would double the script in memory, and slow its loading.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync("dist/tufa.js", readFileSync("dist/tufa.js", "utf8").replace(/[\u0080-\uffff]/g, escaped));
  return [...Object.keys(metafile.inputs), ...(await buildChunks(deferred, { ...COMMON, external: installed }))];
}

async function libraryExports() {
  const options = { ...COMMON, format: "esm", packages: "external", write: false, metafile: true };
  const { metafile } = await build({ ...options, entryPoints: ["src/index.ts"] });
  return Object.values(metafile.outputs)[0].exports;
}

async function buildEntries() {
  await build({
    ...COMMON,
    entryPoints: { load: "src/boot/load.ts", "native-import": "src/loader/native-import.ts" },
    outdir: "dist",
  });
  const command = ["#!/usr/bin/env node", 'require("./load.js").runCommand();'];
  // Node finds the named exports of a CommonJS module by reading its text.
  const library = [
    'const library = require("./load.js").load().library();',
    ...(await libraryExports()).map((name) => `exports.${name} = library.${name};`),
  ];
  writeFileSync("dist/cli.js", `${command.join("\n")}\n`, { mode: 0o755 });
  writeFileSync("dist/call.js", 'require("./load.js").load().call();\n');
  writeFileSync("dist/index.js", `${library.join("\n")}\n`);
  writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
}

/** The library's types, which are also what a program is checked against. */
function writeTypes() {
  const tsc = path.join("node_modules", "@typescript", "native", "bin", "tsc");
  execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.types.json"], { stdio: "inherit" });
  // A declaration is written for every source file; only those that the entry leads to are kept.
  const list = [tsc, "--ignoreConfig", "--listFilesOnly", "dist/types/index.d.ts"];
  const reached = execFileSync(process.execPath, list, { encoding: "utf8" }).trim().split(/\r?\n/);
  const kept = new Set(reached.map((file) => path.resolve(file)));
  for (const name of readdirSync("dist/types", { recursive: true })) {
    const file = path.resolve("dist/types", name);
    if (name.endsWith(".d.ts") && !kept.has(file)) rmSync(file);
  }
  // Some refer to Node's own types, which TypeScript 6 and later load only when asked.
  const entry = "dist/types/index.d.ts";
  writeFileSync(entry, `/// <reference types="node" />\n${readFileSync(entry, "utf8")}`);
}

rmSync("dist", { recursive: true, force: true });
const bundled = await buildBundle();
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licensesOf(bundled));
await buildEntries();
writeTypes();
// The first run begins the code cache.
execFileSync(process.execPath, ["dist/cli.js", "-help"], { stdio: ["ignore", "ignore", "inherit"] });

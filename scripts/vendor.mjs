// Bundles the libraries that most runs do not need into dist/vendor/, one file for each npm scope or unscoped package,
// which loads when one of its modules is first imported. As packages they would make an install three times as large.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { build } from "esbuild";

const PREFACE = `tufa.js and the files in vendor/ hold these packages. The source of each is the npm package of that name and
version. A file in vendor/ is loaded at run time, and can be replaced with another build of its packages.`;

const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
/** The packages of one scope share most of their code. */
const chunkOf = (specifier) => specifier.split("/")[0].replace("@", "");

/** A plugin that leaves every import of a package to a chunk, unless `isLeftAlone`, and notes it in `specifiers`. */
export function deferToChunks(specifiers, isLeftAlone) {
  return {
    name: "vendor",
    setup(builder) {
      builder.onResolve({ filter: /^[^./]/ }, ({ path: specifier, importer }) => {
        if (isBuiltin(specifier) || isLeftAlone(packageOf(specifier)) || importer.includes("node_modules")) return;
        specifiers.add(specifier);
        return { path: specifier, namespace: "vendor" };
      });
      builder.onResolve({ filter: /^\.\/vendor\// }, ({ path: chunk }) => ({ path: chunk, external: true }));
      builder.onLoad({ filter: /./, namespace: "vendor" }, ({ path: specifier }) => ({
        contents: `module.exports = require("./vendor/${chunkOf(specifier)}.js")[${JSON.stringify(specifier)}]();`,
      }));
    },
  };
}

/** Returns the files that went into the chunks. */
export async function buildChunks(specifiers, options) {
  const buildChunk = async (chunk) => {
    const members = [...specifiers].filter((specifier) => chunkOf(specifier) === chunk).sort();
    const lines = members.map((each) => `exports[${JSON.stringify(each)}] = () => require(${JSON.stringify(each)});`);
    const { metafile } = await build({
      ...options,
      stdin: { contents: lines.join("\n"), resolveDir: process.cwd() },
      outfile: `dist/vendor/${chunk}.js`,
      banner: { js: 'const chunkUrl = require("node:url").pathToFileURL(__filename).href;' },
      define: { "import.meta.url": "chunkUrl" },
      logLevel: "error",
      metafile: true,
    });
    return Object.keys(metafile.inputs);
  };
  return (await Promise.all([...new Set([...specifiers].map(chunkOf))].map(buildChunk))).flat();
}

/** The licence and notices of every package that any of the files belongs to. */
export function licensesOf(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [PREFACE, ...[...folders].sort().map(licenseOf)].join("\n\n");
}

function licenseOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} has no licence, so it cannot be bundled.`);
  const texts = files.map((file) => readFileSync(path.join(folder, file), "utf8"));
  const stated = `Its manifest gives the licence as ${license}${author ? `, by ${author.name ?? author}` : ""}.`;
  return [`# ${name} ${version}`, ...(texts.length > 0 ? texts : [stated])].join("\n\n");
}

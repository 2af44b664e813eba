import { randomUUID } from "node:crypto";
import { readFile, realpath } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import {
  build,
  type Message,
  type OnLoadResult,
  type OnResolveArgs,
  type OnResolveResult,
  type PluginBuild,
  transform,
} from "esbuild";
import { type Diagnostic, error, fail, messageOf, TufaError } from "../diagnostics/diagnostic.ts";
import { sha256 } from "../support/sha256.ts";
import { decodeFile } from "../support/text.ts";
import { compareStrings } from "../values/order.ts";
import { lineRange, type UserFiles } from "./places.ts";

const OWN_NAMESPACE = "tufa";
const SCRIPT = /\.[cm]?[jt]sx?$/;
const RUNS_AS_IT_IS = /[\\/]node_modules[\\/].*\.([cm]?js|node)$/;
const ASKS_WHERE_IT_IS = /import\.meta|__dirname|__filename/;
const RESOLVING = Symbol("resolving");

export interface BundleOptions {
  /** Relative to `dir`, or absolute. */
  readonly file: string;
  /** The working directory, which the names in messages are relative to. */
  readonly dir: string;
  /** What "tufa" exports where the folder has no copy. */
  readonly apiNames: readonly string[];
}

export interface Bundle extends UserFiles {
  /** The file's real path. */
  readonly entry: string;
  /** One ES module, which imports only by absolute URL, and exports a `BundleFunction` as its default. */
  readonly code: string;
  readonly sourceMap: string;
  /** Covers the names and contents of the user's own files, and not the packages in node_modules. */
  readonly hash: string;
}

/** Runs the user's files, with new variables each time. */
export type BundleFunction = (require: NodeJS.Require, api: object, result: { exports?: object }) => Promise<void>;

/** Joins a file and its relative imports into one module. Packages stay where they are, for Node to load. */
export async function bundle({ file, dir: given, apiNames }: BundleOptions): Promise<Bundle> {
  const [dir, entry] = await Promise.all([realpath(given), realpath(path.resolve(given, file))]).catch((cause) =>
    fail("Cannot read a TypeScript file", `${file} cannot be opened: ${messageOf(cause)}.`),
  );
  const texts = new Map<string, string>();
  const fallback = `export const { ${apiNames.join(", ")} } = tufaApi;`;
  const mark = randomUUID();
  const setup = (builder: PluginBuild): void => {
    builder.onResolve({ filter: /^[^.]/ }, (request) => resolvePackage(builder, request, mark));
    builder.onLoad({ filter: /^/, namespace: OWN_NAMESPACE }, () => ({ contents: fallback }));
    builder.onLoad({ filter: /^/, namespace: "file" }, async (source) => {
      const text = decodeFile(await readFile(source.path));
      texts.set(source.path, text);
      return withOwnPlace(source.path, text);
    });
  };
  const { outputFiles } = await build({
    stdin: {
      contents: `import * as all from ${JSON.stringify(`./${path.basename(entry)}`)}; tufaResult.exports = all;`,
      resolveDir: path.dirname(entry),
    },
    absWorkingDir: dir,
    outfile: "bundle.js",
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    // Without the conditions that only bundlers know, a package resolves as it does in Node.
    conditions: [],
    sourcemap: "external",
    sourcesContent: false,
    logLevel: "silent",
    banner: { js: "export default async function (require, tufaApi, tufaResult) {" },
    footer: { js: "}" },
    plugins: [{ name: "tufa", setup }],
  }).catch((cause: { errors?: Message[] }) => {
    throw cause.errors ? new TufaError(cause.errors.map((message) => describe(message, { dir, texts }))) : cause;
  });
  const output = (suffix: string): string => outputFiles.find((item) => item.path.endsWith(suffix))?.text ?? "";
  const code = withImportsLast(output(".js"), mark);
  return { dir, texts, entry, code, sourceMap: output(".map"), hash: hashSources(path.dirname(entry), texts) };
}

/**
 * An import cannot stand in a function. `mark` is before each one's path, which tells it from a line of the user's text.
 * Every other line stays where the source map has it.
 */
function withImportsLast(code: string, mark: string): string {
  const statement = new RegExp(`^import [^;"'\`]*"${mark}.*;$`, "gm");
  const imports = code.match(statement) ?? [];
  const body = code.replace(statement, (text) => text.replace(/.+/g, ""));
  return body + imports.join("\n").replaceAll(mark, "");
}

async function resolvePackage(
  builder: PluginBuild,
  request: OnResolveArgs,
  mark: string,
): Promise<OnResolveResult | undefined> {
  const { path: specifier, kind, resolveDir, importer } = request;
  if (request.pluginData === RESOLVING) return undefined;
  const external = (to: string): OnResolveResult => ({
    path: kind === "import-statement" ? mark + to : to,
    external: true,
  });
  const found = await builder.resolve(specifier, { kind, resolveDir, importer, pluginData: RESOLVING });
  if (found.external) return external(found.path);
  const isFound = found.errors.length === 0;
  if (specifier === "tufa" && !isFound) return { path: specifier, namespace: OWN_NAMESPACE };
  if (!isFound || (specifier !== "tufa" && !RUNS_AS_IT_IS.test(found.path))) return undefined;
  return external(kind === "require-call" ? found.path : pathToFileURL(found.path).href);
}

/** In a bundle, every file would otherwise take the bundle's place for its own. */
async function withOwnPlace(file: string, text: string): Promise<OnLoadResult> {
  const unchanged: OnLoadResult = { contents: text, loader: "default" };
  if (!SCRIPT.test(file) || !ASKS_WHERE_IT_IS.test(text)) return unchanged;
  const [filename, dirname] = [JSON.stringify(file), JSON.stringify(path.dirname(file))];
  const define = {
    "import.meta.url": JSON.stringify(pathToFileURL(file).href),
    "import.meta.filename": filename,
    "import.meta.dirname": dirname,
    __filename: filename,
    __dirname: dirname,
  };
  return transform(text, { loader: "default", sourcefile: path.basename(file), sourcemap: "inline", define }).then(
    ({ code }) => ({ contents: code, loader: "js" }),
    // The bundler meets the same syntax error, and reports it with the file's path.
    () => unchanged,
  );
}

function describe({ text, location }: Message, files: UserFiles): Diagnostic {
  const isMissingPackage = /^Could not resolve "[^.]/.test(text);
  const detail = `${text}.${isMissingPackage ? " Install the package in this folder or one above it." : ""}`;
  if (!location) return error("Invalid TypeScript", detail);
  const column = Buffer.from(location.lineText).toString("utf8", 0, location.column).length;
  return error("Invalid TypeScript", detail, lineRange(files, location.file, location.line - 1, column));
}

function hashSources(base: string, texts: ReadonlyMap<string, string>): string {
  const named = [...texts].map(([file, text]) => JSON.stringify([path.relative(base, file).split(path.sep), text]));
  return sha256(named.sort(compareStrings).join("\n"), "base64");
}

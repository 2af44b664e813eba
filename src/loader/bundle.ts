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
  /** The text of the module that "tufa" stands for where the folder has no copy. */
  readonly fallback: string;
}

export interface Bundle extends UserFiles {
  /** One ES module, which imports only by absolute URL. */
  readonly code: string;
  readonly sourceMap: string;
  /** Covers the names and contents of the user's own files, and not the packages in node_modules. */
  readonly hash: string;
}

/** Joins a file and its relative imports into one module. Packages stay where they are, for Node to load. */
export async function bundle({ file, dir: given, fallback }: BundleOptions): Promise<Bundle> {
  const [dir, entry] = await Promise.all([realpath(given), realpath(path.resolve(given, file))]).catch((cause) =>
    fail("Cannot read a TypeScript file", `${file} cannot be opened: ${messageOf(cause)}.`),
  );
  const texts = new Map<string, string>();
  const setup = (builder: PluginBuild): void => {
    builder.onResolve({ filter: /^[^.]/ }, (request) => resolvePackage(builder, request));
    builder.onLoad({ filter: /^/, namespace: OWN_NAMESPACE }, () => ({ contents: fallback }));
    builder.onLoad({ filter: /^/, namespace: "file" }, async (source) => {
      const text = decodeFile(await readFile(source.path));
      texts.set(source.path, text);
      return withOwnPlace(source.path, text);
    });
  };
  const { outputFiles } = await build({
    entryPoints: [entry],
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
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(${JSON.stringify(entry)});` },
    plugins: [{ name: "tufa", setup }],
  }).catch((cause: { errors?: Message[] }) => {
    throw cause.errors ? new TufaError(cause.errors.map((message) => describe(message, { dir, texts }))) : cause;
  });
  const output = (suffix: string): string => outputFiles.find((item) => item.path.endsWith(suffix))?.text ?? "";
  return { dir, texts, code: output(".js"), sourceMap: output(".map"), hash: hashSources(path.dirname(entry), texts) };
}

async function resolvePackage(builder: PluginBuild, request: OnResolveArgs): Promise<OnResolveResult | undefined> {
  const { path: specifier, kind, resolveDir, importer } = request;
  if (request.pluginData === RESOLVING || kind === "entry-point") return undefined;
  if (request.namespace === OWN_NAMESPACE) return { external: true };
  const found = await builder.resolve(specifier, { kind, resolveDir, importer, pluginData: RESOLVING });
  const isFound = found.errors.length === 0 && !found.external;
  if (specifier === "tufa" && !isFound) return { path: specifier, namespace: OWN_NAMESPACE };
  if (!isFound || (specifier !== "tufa" && !RUNS_AS_IT_IS.test(found.path))) return undefined;
  return { path: kind === "require-call" ? found.path : pathToFileURL(found.path).href, external: true };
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

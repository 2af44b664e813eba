// The declaration files that `init` writes, so that plain `tsc` and editors check a program. Nothing loads them.

import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import path from "node:path";
import { splitProviderSource } from "../../addresses/provider-source.ts";
import { allModules, type ModuleNode } from "../../config/module-node.ts";
import { PROGRAM_FILES } from "../../config/program.ts";
import { messageOf, TufaError, warning } from "../../diagnostics/diagnostic.ts";
import { createFunctions, surroundings } from "../../expressions/functions/index.ts";
import { OWN_FOLDER } from "../../loader/own-place.ts";
import type { ResolvePackage } from "../../providers/provider.ts";
import { requestIdentity } from "../../providers/request-name.ts";
import { isTypeScriptProgram } from "../../sources/typescript/program.ts";
import { functionTypes, member, moduleTypes, providerTypes } from "../../sources/typescript/typings/schema-types.ts";
import { type Context, dataDir } from "../context.ts";
import * as api from "./authoring.ts";

const HEADER = "// Written by tufa init. Do not edit.\n";
const FUNCTIONS_LINK = '/// <reference path="./functions.d.ts" />\n';
const LINK_FILE = "tufa-env.d.ts";
/** Those of authoring.ts, each with its parameters. An ambient module cannot simply export them again. */
const EXPORTED_TYPES = {
  Component: [],
  Condition: [],
  HandlerContext: ["T = Record<string, { type: 'any' }>"],
  Input: ["T"],
  ModuleDefinition: ["T = unknown"],
  Output: ["T"],
  ProviderDefinition: [],
  ProviderHandle: ["Source extends string = string"],
  Resource: ["Source extends string", "Type extends string"],
  ResourceArgs: ["Source extends string", "Type extends string"],
  ResourceOptions: ["T extends string = string", "Self = any"],
  RunContext: [],
};
const TSCONFIG = {
  compilerOptions: {
    target: "ES2023",
    lib: ["ES2023"],
    module: "Preserve",
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
  },
};

/** Types by the key that `defineModule` looks up. A key that means two things in one tree is left unchecked. */
class Table {
  private readonly types = new Map<string, string | undefined>();

  add(key: string, type: string): void {
    this.types.set(key, !this.types.has(key) || this.types.get(key) === type ? type : undefined);
  }

  declare(name: string): string {
    return `interface ${name} {\n${[...this.types].map(([key, type]) => (type ? member(key, type) : "")).join("")}}\n`;
  }
}

const specifier = (from: string, file: string): string =>
  JSON.stringify(`./${path.relative(from, file).replaceAll(path.sep, "/")}`);

/** A folder that cannot be written to is still initialized. */
export async function writeProgramTypes(context: Context, root: ModuleNode, resolve: ResolvePackage): Promise<void> {
  try {
    await writeTypes(context, root, resolve);
  } catch (cause) {
    if (cause instanceof TufaError) throw cause;
    context.report(warning("Types were not written", `${messageOf(cause)}.`));
  }
}

async function writeTypes(context: Context, root: ModuleNode, resolve: ResolvePackage): Promise<void> {
  const folder = path.join(dataDir(context), "types");
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  const tables = (await providerTable(root, resolve, folder)) + moduleTable(context, root, folder);
  await writeFile(path.join(folder, "functions.d.ts"), HEADER + functionsFile(context));
  const index = path.join(folder, "index.d.ts");
  await writeFile(index, HEADER + FUNCTIONS_LINK + environment(context.dir, folder) + tables);
  await writeFile(
    path.join(context.dir, LINK_FILE),
    `${HEADER}/// <reference path=${specifier(context.dir, index)} />\n`,
  );
  const tsconfig = path.join(context.dir, "tsconfig.json");
  // An inline module belongs to a project that has its own settings.
  if (!context.inlineModule && !existsSync(tsconfig))
    await writeFile(tsconfig, `${JSON.stringify(TSCONFIG, null, 2)}\n`);
}

async function providerTable(root: ModuleNode, resolve: ResolvePackage, folder: string): Promise<string> {
  const table = new Table();
  const bySource = new Map<string, string>();
  const files = new Map<string, string>();
  const programs = [...allModules(root)].map(({ module }) => module.program).filter(isTypeScriptProgram);
  for (const { request, typesKey, sourceText } of programs.flatMap(({ providers }) => [...providers.values()])) {
    const identity = requestIdentity(request);
    const name = files.get(identity) ?? `${splitProviderSource(request.source).type}-${files.size}`;
    if (!files.has(identity)) {
      const schema = await (await resolve(request)).schema();
      await writeFile(path.join(folder, `${name}.d.ts`), HEADER + providerTypes(schema));
    }
    files.set(identity, name);
    const type = `import("./${name}.js").Provider`;
    table.add(typesKey, type);
    if (!bySource.has(sourceText)) bySource.set(sourceText, member(sourceText, type));
  }
  return `${table.declare("TufaProviders")}interface TufaProviderSources {\n${[...bySource.values()].join("")}}\n`;
}

function moduleTable({ dir: rootDir }: Context, root: ModuleNode, folder: string): string {
  const table = new Table();
  for (const { caller, module, dir } of allModules(root)) {
    if (!caller?.parent.module.program) continue;
    const file = path.resolve(rootDir, dir, PROGRAM_FILES.typescript).replace(/\.ts$/, ".js");
    const version = caller.versionConstraint ? `@${caller.versionConstraint.text}` : "";
    table.add(
      caller.sourceText + version,
      moduleTypes(module, module.program && `typeof import(${specifier(folder, file)}).default`),
    );
  }
  return table.declare("TufaModules");
}

function functionsFile({ dir, env }: Context): string {
  const members = functionTypes(createFunctions({ ...surroundings(dir, env), pure: true }));
  return `import type { Input, Output } from "tufa";
type Data = string | number | bigint | boolean | null | readonly Data[] | { readonly [name: string]: Data };
declare global {\ninterface TufaFunctions {\n${members}}\n}\n`;
}

function findPackage(name: string, from: string): string | undefined {
  const places = createRequire(path.join(from, "index.js")).resolve.paths(name) ?? [];
  return places.map((place) => path.join(place, name)).find((place) => existsSync(place));
}

/** The types of Node and of "tufa" itself, for a folder that has installed neither. */
function environment(dir: string, folder: string): string {
  const node = findPackage("@types/node", dir) ?? findPackage("@types/node", OWN_FOLDER);
  const reference = node ? `/// <reference path=${specifier(folder, path.join(node, "index.d.ts"))} />\n` : "";
  if (findPackage("tufa", dir)) return reference;
  const own = `import(${specifier(folder, path.join(OWN_FOLDER, "../dist/types/index.js"))})`;
  const values = Object.keys(api).map((name) => `  export const ${name}: typeof ${own}.${name};\n`);
  const types = Object.entries<readonly string[]>(EXPORTED_TYPES).map(([name, parameters]) => {
    const list = (items: readonly string[]): string => (items.length > 0 ? `<${items.join(", ")}>` : "");
    const names = parameters.map((parameter) => parameter.replace(/ .*/, ""));
    return `  export type ${name}${list(parameters)} = ${own}.${name}${list(names)};\n`;
  });
  return `${reference}declare module "tufa" {\n${[...values, ...types].join("")}}\n`;
}

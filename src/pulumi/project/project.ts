import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { split } from "shlex";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isDirectory } from "../../install/files.ts";
import { type Bag, bagOf, textOf } from "../provider/properties.ts";
import { readYaml, type YamlFile } from "./yaml.ts";

const CODE_FILE = /\.[cm]?[jt]sx?$|^package\.json$/;
/** What Pulumi calls the owner of a stack that has no account. */
export const ORGANIZATION = "organization";

/** What `Pulumi.yaml` says. All paths are absolute. */
export interface PulumiProject {
  readonly name: string;
  readonly dir: string;
  readonly fileName: string;
  readonly file: YamlFile;
  /** Where the program and the plugins run. */
  readonly workDir: string;
  /** The program's file within `workDir`, or `.`. */
  readonly entry: string;
  readonly options: { readonly typescript: boolean; readonly tsconfig?: string; readonly nodeArgs: readonly string[] };
  /** The versions of Pulumi that it may be run with. */
  readonly requiredVersion?: string;
  readonly localPlugins: readonly { readonly name: string; readonly version?: string; readonly dir: string }[];
}

/** A feature of Pulumi that Tufa lacks. */
export function refuseFeature(feature: string, subject: string): never {
  return fail("Unsupported Pulumi feature", `Tufa does not support ${feature}, which ${subject} uses.`);
}

/** `NAME.yaml` or `NAME.yml`, whichever exists. */
export function yamlName(dir: string, stem: string): string | undefined {
  return [`${stem}.yaml`, `${stem}.yml`].find((name) => existsSync(path.resolve(dir, name)));
}

export function runtimeOf({ runtime }: Bag): string | undefined {
  return textOf(runtime) ?? textOf(bagOf(runtime).name);
}

export function readProject(dir: string): PulumiProject {
  const fileName = yamlName(dir, "Pulumi") ?? "Pulumi.yaml";
  const file = readYaml(dir, fileName);
  const { typed, written } = file;
  const name = textOf(written.name) ?? fail("Invalid Pulumi file", `${fileName} must give the project's name.`);
  const runtime = runtimeOf(typed) ?? fail("Invalid Pulumi file", `${fileName} must name a runtime.`);
  if (runtime !== "nodejs") refuseFeature(`the ${runtime} runtime`, fileName);

  const main = path.resolve(dir, textOf(typed.main) ?? ".");
  if (!existsSync(main))
    fail("Invalid Pulumi file", `${fileName} names ${main} as its main, and there is nothing there.`);
  const [workDir, entry] = isDirectory(main) ? [main, "."] : [path.dirname(main), path.basename(main)];
  const { typescript, tsconfig, nodeargs } = bagOf(bagOf(typed.runtime).options);
  const options = {
    typescript: typescript !== false,
    tsconfig: textOf(tsconfig),
    nodeArgs: split(textOf(nodeargs) ?? ""),
  };
  return {
    name,
    dir,
    fileName,
    file,
    workDir,
    entry,
    options,
    requiredVersion: textOf(written.requiredPulumiVersion),
    localPlugins: localPlugins(dir, written),
  };
}

function localPlugins(dir: string, { plugins, packages }: Bag): PulumiProject["localPlugins"] {
  const { providers } = bagOf(plugins);
  const listed = (Array.isArray(providers) ? providers : []).map(bagOf).map(({ name, version, path: place }) => ({
    name: String(name),
    version: textOf(version),
    dir: path.resolve(dir, textOf(place) ?? "."),
  }));
  const packaged = Object.entries(bagOf(packages)).flatMap(([name, spec]) => {
    const source = textOf(spec) ?? textOf(bagOf(spec).source) ?? "";
    return /^\.{0,2}\//.test(source) ? [{ name, dir: path.resolve(dir, source.replace(/@v?\d[^/]*$/, "")) }] : [];
  });
  return [...listed, ...packaged];
}

/** A setting's name as `namespace:name`. */
export function qualified(key: string, project: PulumiProject): string {
  return key.includes(":") ? key.replace(/^([^:]+):config:/, "$1:") : `${project.name}:${key}`;
}

/** Where the file with a stack's configuration belongs, relative to the project and without its extension. */
export function stackFileStem({ file }: PulumiProject, stack: string): string {
  return path.join(textOf(file.typed.stackConfigDir) ?? textOf(file.typed.config) ?? ".", `Pulumi.${stack}`);
}

export function stackFileName(project: PulumiProject, stack: string): string | undefined {
  return yamlName(project.dir, stackFileStem(project, stack));
}

/** Covers the project's file, the stack's, and the code, but for what is in `node_modules` and hidden folders. */
export function hashProject(project: PulumiProject, stack: string): string {
  const settings = [project.fileName, stackFileName(project, stack) ?? []].flat();
  const hash = createHash("sha256");
  for (const file of [...settings.map((name) => path.resolve(project.dir, name)), ...codeFiles(project.workDir)]) {
    const content = readFileSync(file);
    hash.update(`${path.relative(project.dir, file)}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

function codeFiles(dir: string): string[] {
  const entries = readdirSync(dir, { withFileTypes: true }).filter(({ name }) => !/^\.|^node_modules$/.test(name));
  const files = entries.flatMap((entry) => {
    if (entry.isDirectory()) return isReadable(path.join(dir, entry.name)) ? codeFiles(path.join(dir, entry.name)) : [];
    return entry.isFile() && CODE_FILE.test(entry.name) ? [path.join(dir, entry.name)] : [];
  });
  return files.sort();
}

/** A project may hold a folder of another user, such as a container's volume. */
function isReadable(dir: string): boolean {
  try {
    accessSync(dir, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The SDK describes an uncaught error in colour. On Node 20.20, colouring a frame of the SDK's own loops for a minute
 * or more, until memory runs short. So errors are described without.
 */
const PLAIN_ERRORS = `import util from "node:util";
util.inspect = new Proxy(util.inspect, {
  apply: (inspect, _, args) =>
    args[0] instanceof Error && args[1]?.colors ? inspect(args[0], { ...args[1], colors: false }) : inspect(...args),
});`;

/** Node's arguments for one of the programs in the copy of the SDK that the first of these folders with one would load. */
export function sdkArguments(name: "run" | "run-plugin" | "dynamic-provider", ...dirs: readonly string[]): string[] {
  try {
    const file = createRequire(import.meta.url).resolve(`@pulumi/pulumi/cmd/${name}`, { paths: [...dirs] });
    return [`--import=data:text/javascript,${encodeURIComponent(PLAIN_ERRORS)}`, file];
  } catch {
    return fail("Pulumi SDK not installed", `@pulumi/pulumi cannot be found from ${dirs[0]}. Run "npm install" there.`);
  }
}

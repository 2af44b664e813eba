import { existsSync } from "node:fs";
import path from "node:path";
import { split } from "shlex";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isDirectory } from "../../install/files.ts";
import { type Bag, bagOf, textOf } from "../properties/properties.ts";
import { readYaml, type YamlFile } from "./yaml.ts";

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
  // Only running the program takes its main, which a build may not have made yet.
  const workDir = isDirectory(main) ? main : existsSync(main) ? path.dirname(main) : dir;
  const entry = path.relative(workDir, main) || ".";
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

// How the name in a StackReference finds its state.

import path from "node:path";
import { ignoreFailure } from "../../diagnostics/causes.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { namesIn } from "../../install/files.ts";
import type { StateOutput } from "../../state/state.ts";
import { sortStrings } from "../../values/order.ts";
import { parseSetting } from "../project/declarations.ts";
import { type PulumiProject, yamlName } from "../project/project.ts";
import { readYaml } from "../project/yaml.ts";
import { type Bag, isBag, member, textOf } from "../properties/properties.ts";
import { sealedTextOf } from "../properties/values.ts";
import { outputProperties } from "./outputs.ts";

const SETTING = "tufa:projects";
const SUMMARY = "Cannot read another stack";

/** The outputs of a workspace in the backend of a folder. Nothing if it has no state. */
export type ReadOutputs = (dir: string, workspace: string) => Promise<ReadonlyMap<string, StateOutput> | undefined>;

/** `name` is `STACK`, `ORGANIZATION/STACK` or `ORGANIZATION/PROJECT/STACK`. Secrets that stay sealed are left out. */
export async function readStackReference(
  name: string,
  own: PulumiProject,
  config: Bag,
  read: ReadOutputs,
): Promise<Bag> {
  const parts = name.split("/");
  if (parts.length > 3 || parts.includes(""))
    fail(SUMMARY, `"${name}" does not have the form ORGANIZATION/PROJECT/STACK.`);
  const [stack = "", project = own.name] = parts.length === 3 ? parts.reverse() : parts.slice(-1);
  const dir = folderOf(project, own, config);
  const stored =
    (await read(dir, stack)) ??
    fail(SUMMARY, `"${name}" names the workspace "${stack}" of ${dir}, which has no state.`);
  const outputs = [...stored].filter(([, { value }]) => sealedTextOf(value) === undefined);
  const secretOutputNames = sortStrings(outputs.filter(([, { sensitive }]) => sensitive).map(([key]) => key));
  return { name, outputs: outputProperties(outputs), secretOutputNames };
}

function folderOf(project: string, own: PulumiProject, config: Bag): string {
  const given = textOf(member(foldersIn(config), project));
  if (given) return path.resolve(own.dir, given);
  if (project === own.name) return own.dir;
  const parent = path.dirname(own.dir);
  const siblings = namesIn(parent).map((name) => path.join(parent, name));
  const [found, ...others] = siblings.filter((dir) => projectNameIn(dir) === project);
  if (found && others.length === 0) return found;
  const detail =
    `${found ? "More than one" : "No"} folder beside this project holds the project "${project}". ` +
    `Name its folder with: tufa config set -path ${SETTING}.${project} FOLDER`;
  return fail(SUMMARY, detail);
}

function foldersIn(config: Bag): Bag {
  const folders = parseSetting(config[SETTING] ?? "{}");
  return isBag(folders)
    ? folders
    : fail(SUMMARY, `The setting ${SETTING} must be a mapping from projects to their folders.`);
}

/** A neighbour's faults are no concern of this project. */
function projectNameIn(dir: string): string | undefined {
  try {
    const file = yamlName(dir, "Pulumi");
    return file && textOf(readYaml(dir, file).written.name);
  } catch (cause) {
    return ignoreFailure(cause);
  }
}

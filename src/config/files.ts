import type { Dialect } from "../addresses/dialect.ts";
import { compareStrings } from "../values/order.ts";
import { programKindOf } from "./program.ts";

const CONFIG_EXTENSION = /\.(tf|tofu)(\.json)?$/;
const TOFU_EXTENSION = /\.tofu((?:test\.hcl|test\.json|\.json)?)$/;
const OVERRIDE = /(^|[/_])override\.(tf|tofu)(\.json)?$/;

/** Hidden files, and what editors leave behind. */
export function isIgnoredFile(name: string): boolean {
  return name.startsWith(".") || name.endsWith("~") || (name.startsWith("#") && name.endsWith("#"));
}

export function isOverrideFile(path: string): boolean {
  return OVERRIDE.test(path);
}

export function isQueryFile(name: string): boolean {
  return /\.tfquery\.(hcl|json)$/.test(name);
}

/** Whether only OpenTofu reads a file of this name. */
export function isTofuFile(name: string): boolean {
  return TOFU_EXTENSION.test(name);
}

/** Which of a folder's files make up its module, in the order in which they load. */
export function configFileNames(names: readonly string[], dialect: Dialect): string[] {
  const candidates = names.filter((name) => CONFIG_EXTENSION.test(name) || programKindOf(name));
  return filesInUse(candidates, dialect);
}

/** Sorted, and without the ignored ones. `a.tofu` hides `a.tf`, and `a.tofutest.hcl` hides `a.tftest.hcl`. */
export function filesInUse(names: readonly string[], { readsTofuFiles }: Dialect): string[] {
  const tofuFiles = names.filter(isTofuFile);
  const hidden = new Set(readsTofuFiles ? tofuFiles.map((name) => name.replace(TOFU_EXTENSION, ".tf$1")) : tofuFiles);
  return names.filter((name) => !isIgnoredFile(name) && !hidden.has(name)).sort(compareStrings);
}

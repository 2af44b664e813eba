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

/** Which of a folder's files make up its module, in the order in which they load. */
export function configFileNames(names: readonly string[]): string[] {
  return filesInUse(names.filter((name) => CONFIG_EXTENSION.test(name) || programKindOf(name)));
}

/** Sorted, and without the ignored ones. `a.tofu` hides `a.tf`, and `a.tofutest.hcl` hides `a.tftest.hcl`. */
export function filesInUse(names: readonly string[]): string[] {
  const hidden = new Set(
    names.filter((name) => TOFU_EXTENSION.test(name)).map((name) => name.replace(TOFU_EXTENSION, ".tf$1")),
  );
  return names.filter((name) => !isIgnoredFile(name) && !hidden.has(name)).sort(compareStrings);
}

import { compareStrings } from "../values/order.ts";
import { programKindOf } from "./program.ts";

const CONFIG_EXTENSION = /\.(tf|tofu)(\.json)?$/;
const OVERRIDE = /(^|[/_])override\.(tf|tofu)(\.json)?$/;

/** Hidden files, and what editors leave behind. */
export function isIgnoredFile(name: string): boolean {
  return name.startsWith(".") || name.endsWith("~") || (name.startsWith("#") && name.endsWith("#"));
}

export function isOverrideFile(path: string): boolean {
  return OVERRIDE.test(path);
}

/** Which of a folder's files make up its module, in the order in which they load. `a.tofu` hides `a.tf`. */
export function configFileNames(names: readonly string[]): string[] {
  const candidates = new Set(
    names.filter((name) => (CONFIG_EXTENSION.test(name) && !isIgnoredFile(name)) || programKindOf(name)),
  );
  const isHidden = (name: string): boolean => {
    const twin = name.replace(CONFIG_EXTENSION, ".tofu$2");
    return twin !== name && candidates.has(twin);
  };
  return [...candidates].filter((name) => !isHidden(name)).sort(compareStrings);
}

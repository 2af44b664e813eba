import type { Type } from "./type.ts";

/**
 * A place inside a value. A string is an attribute or a map key, a number is a list or tuple index;
 * the value or type at that point tells which. No path leads into a set.
 */
export type Path = readonly PathStep[];
export type PathStep = string | number;

export function isPlainName(text: string): boolean {
  return /^[A-Za-z_][\w-]*$/.test(text) || (!isPlainText(text) && /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(text));
}

/** Printable ASCII without quotes and backslashes. Asking this first spares compiling a pattern over all of Unicode. */
export function isPlainText(text: string): boolean {
  return /^[ !#-[\]-~]*$/.test(text);
}

/** `.pools["web"].ports[0]`, to follow a root. Without the root's type, a key that could be a name is shown as one. */
export function formatPath(path: Path, rootType?: Type): string {
  let text = "";
  let type = rootType;
  for (const step of path) {
    const isName = typeof step === "string" && type?.kind !== "map" && isPlainName(step);
    text += isName ? `.${step}` : `[${JSON.stringify(step)}]`;
    type = type && typeAtStep(type, step);
  }
  return text;
}

export function typeAtStep(type: Type, step: PathStep): Type | undefined {
  if (type.kind === "object") return type.attributes.get(String(step));
  if (type.kind === "tuple") return type.elements[Number(step)];
  return "element" in type ? type.element : undefined;
}

import type { Type } from "../values/type.ts";

const STEP = "    ";

/** A type as the console's `type()` shows it. */
export function renderType(type: Type, indent = ""): string {
  const inner = indent + STEP;
  const enclose = (open: string, items: readonly string[], close: string): string =>
    items.length === 0
      ? open + close
      : `${open}\n${items.map((item) => `${inner}${item},\n`).join("")}${indent}${close}`;

  if (type.kind === "object") {
    const attributes = [...type.attributes].map(([name, attribute]) => `${name}: ${renderType(attribute, inner)}`);
    return enclose("object({", attributes, "})");
  }
  if (type.kind === "tuple") {
    const elements = type.elements.map((element) => renderType(element, inner));
    return enclose("tuple([", elements, "])");
  }
  if (!("element" in type)) return type.kind;
  const isStructure = type.element.kind === "object" || type.element.kind === "tuple";
  if (isStructure) return enclose(`${type.kind}(`, [renderType(type.element, inner)], ")");
  return `${type.kind}(${renderType(type.element, indent)})`;
}

import { formatFloat } from "./number-text.ts";
import { quote } from "./quote.ts";
import type { Value } from "./value.ts";

/**
 * The text by which OpenTofu orders sets of anything but strings and numbers. The order shows in every list made
 * from a set, so each detail counts, down to numbers having ten digits.
 */
export function sortKey(value: Value): string {
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "number":
      return formatFloat(value.value, "g", 10);
    case "string":
      return quote(value.value);
    case "list":
    case "set":
      return `[${sortKeys(value.items)}]`;
    case "tuple":
      return `<${sortKeys(value.items)}>`;
    case "object":
      return `<${sortKeys(value.entries.values())}>`;
    case "map":
      return `{${Array.from(value.entries, ([key, item]) => `${quote(key)}:${sortKey(item)};`).join("")}}`;
  }
}

function sortKeys(values: Iterable<Value>): string {
  let text = "";
  for (const value of values) text += `${sortKey(value)};`;
  return text;
}

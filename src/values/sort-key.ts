import { formatFloat } from "./number-text.ts";
import { isPlainText } from "./path.ts";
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

const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  '"': '"',
  "\\": "\\",
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
};

function quote(text: string): string {
  if (isPlainText(text)) return `"${text}"`;
  const needsEscape = /["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu;
  return `"${text.replace(needsEscape, (character) => `\\${SHORT_ESCAPES[character] ?? hexEscape(character)}`)}"`;
}

function hexEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code < 0x80) return `x${hex.padStart(2, "0")}`;
  return code <= 0xffff ? `u${hex.padStart(4, "0")}` : `U${hex.padStart(8, "0")}`;
}

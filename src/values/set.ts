import { identical } from "./equality.ts";
import { mark, unmarkDeep } from "./marks.ts";
import { compareNumbers } from "./number.ts";
import { formatFloat } from "./number-text.ts";
import { compareStrings } from "./order.ts";
import { setType, type Type } from "./type.ts";
import { listValue, type SetValue, type Value } from "./value.ts";

/** The items must already be of the element type. Those with anything unknown in them never count as duplicates. */
export function setValue(element: Type, given: readonly Value[]): SetValue {
  let marks = 0;
  for (const item of given) marks |= item.deepMarks;
  const bare = marks === 0 ? given : given.map((item) => unmarkDeep(item));
  const items = bare.length < 2 ? bare : distinctInOrder(bare);
  return mark({ ...listValue(element, items), kind: "set", type: setType(element) }, marks);
}

interface Member {
  readonly value: Value;
  readonly key: string;
}

function distinctInOrder(items: readonly Value[]): Value[] {
  const members: Member[] = [];
  const seen = new Map<string, Value[]>();
  for (const value of items) {
    const key = value.kind === "string" ? value.value : sortKey(value);
    if (!value.hasUnknown) {
      const alike = seen.get(key);
      if (alike?.some((other) => identical(other, value))) continue;
      if (alike) alike.push(value);
      else seen.set(key, [value]);
    }
    members.push({ value, key });
  }
  return members.sort(compareMembers).map((member) => member.value);
}

/** Known values come first, then unknown ones, then null. */
function rank(value: Value): number {
  if (value.kind === "null") return 2;
  return value.kind === "unknown" ? 1 : 0;
}

function compareMembers(a: Member, b: Member): number {
  if (a.value.kind === "number" && b.value.kind === "number") return compareNumbers(a.value.value, b.value.value);
  return rank(a.value) - rank(b.value) || compareStrings(a.key, b.key);
}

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

const NEEDS_ESCAPE = /["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu;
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
  return `"${text.replace(NEEDS_ESCAPE, (character) => `\\${SHORT_ESCAPES[character] ?? hexEscape(character)}`)}"`;
}

function hexEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code < 0x80) return `x${hex.padStart(2, "0")}`;
  return code <= 0xffff ? `u${hex.padStart(4, "0")}` : `U${hex.padStart(8, "0")}`;
}

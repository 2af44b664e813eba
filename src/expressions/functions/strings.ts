import { checkLimit, LIMITS } from "../../diagnostics/limits.ts";
import { trimEnd, trimStart } from "../../hcl/characters.ts";
import { countGraphemes, graphemes } from "../../support/graphemes.ts";
import { boolType, listType, stringType } from "../../values/type.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import { declare, type FunctionTable, param, reject, stringFunction, stringList, textOf } from "./declare.ts";
import { lowerCase, titleCase, upperCase } from "./letter-case.ts";
import { repeated } from "./text-builder.ts";

function joined(pieces: readonly string[], separator: string): string {
  const length = pieces.reduce((sum, piece) => sum + piece.length + separator.length, -separator.length);
  checkLimit(LIMITS.stringLength, length);
  return pieces.join(separator);
}

function occurrences(text: string, part: string): number {
  if (part === "") return text.length;
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** An empty part is found before and after every code point. */
export function replaceText(text: string, part: string, replacement: string): string {
  checkLimit(LIMITS.stringLength, text.length + occurrences(text, part) * (replacement.length - part.length));
  if (part === "") return ["", ...codePoints(text), ""].join(replacement);
  return text.replaceAll(part, replacement.replaceAll("$", "$$$$"));
}

function codePoints(text: string): string[] {
  checkLimit(LIMITS.elements, text.length);
  return [...text];
}

function trim(text: string, cutset: string): string {
  const cut = new Set(cutset);
  let start: number | undefined;
  let end = 0;
  let offset = 0;
  for (const character of text) {
    offset += character.length;
    if (cut.has(character)) continue;
    start ??= offset - character.length;
    end = offset;
  }
  return text.slice(start, end);
}

function reverse(text: string): string {
  checkLimit(LIMITS.elements, text.length);
  return graphemes(text).reverse().join("");
}

function chomp(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

function substring(text: string, offset: number, length: number): string {
  const rest = (countGraphemes(text) === text.length ? text : graphemes(text)).slice(offset);
  // From a negative offset, a length of zero reaches to the end, as it does in OpenTofu.
  const isOpenEnded = length < 0 || (length === 0 && offset < 0);
  const taken = isOpenEnded ? rest : rest.slice(0, length);
  return typeof taken === "string" ? taken : taken.join("");
}

function startsWith(text: Value, prefix: string): Value | boolean {
  if (text.kind !== "unknown") return textOf(text, 0).startsWith(prefix);
  const known = text.refinements?.prefix ?? "";
  return Buffer.byteLength(known) >= Buffer.byteLength(prefix) ? known.startsWith(prefix) : unknownValue(boolType);
}

export const stringFunctions: FunctionTable = {
  chomp: stringFunction("Removes all line endings from the end of a string.", chomp),
  endswith: declare({
    description: "Tells whether a string ends with a suffix.",
    parameters: [param.string("str"), param.string("suffix")],
    returns: boolType,
    call: ([text, suffix]) => text.endsWith(suffix),
  }),
  indent: declare({
    description: "Puts a number of spaces before every line of a string but the first.",
    parameters: [param.integer("spaces"), param.string("str")],
    returns: stringType,
    call([spaces, text]) {
      if (spaces < 0) reject("must not be negative", 0);
      return replaceText(text, "\n", `\n${repeated(" ", spaces)}`);
    },
  }),
  join: declare({
    description: "Joins the strings of one or more lists, with a separator between them.",
    parameters: [param.string("separator")],
    variadic: param.sequence("lists", { type: listType(stringType) }),
    returns: stringType,
    call([separator, ...lists]) {
      if (lists.length === 0) reject("at least one list is required");
      if (lists.some((list) => list.hasUnknown)) return unknownValue(stringType);
      const pieces = lists.flatMap((list, index) => list.items.map((item) => textOf(item, index + 1)));
      return joined(pieces, separator);
    },
  }),
  lower: stringFunction("Changes every letter of a string to lower case.", lowerCase),
  split: declare({
    description: "Cuts a string at every occurrence of a separator. An empty separator cuts between code points.",
    parameters: [param.string("separator"), param.string("str")],
    returns: listType(stringType),
    call([separator, text]) {
      checkLimit(LIMITS.elements, occurrences(text, separator));
      return stringList(separator === "" ? codePoints(text) : text.split(separator));
    },
  }),
  startswith: declare({
    description: "Tells whether a string starts with a prefix. The known start of an unknown string can settle this.",
    parameters: [param.value("str", { type: stringType, allowUnknown: true }), param.string("prefix")],
    returns: boolType,
    call: ([text, prefix]) => startsWith(text, prefix),
  }),
  strcontains: declare({
    description: "Tells whether one string occurs in another.",
    parameters: [param.string("str"), param.string("substr")],
    returns: boolType,
    mayBeNull: true,
    call: ([text, part]) => text.includes(part),
  }),
  strrev: stringFunction("Reverses the characters of a string.", reverse),
  substr: declare({
    description:
      "Takes characters from a string. A negative offset counts from the end, and a negative length takes all the rest.",
    parameters: [param.string("str"), param.integer("offset"), param.integer("length")],
    returns: stringType,
    call: ([text, offset, length]) => substring(text, offset, length),
  }),
  title: stringFunction("Capitalizes the first letter of every word of a string.", titleCase),
  trim: declare({
    description: "Removes any of a set of characters from both ends of a string.",
    parameters: [param.string("str"), param.string("cutset")],
    returns: stringType,
    call: ([text, cutset]) => trim(text, cutset),
  }),
  trimprefix: declare({
    description: "Removes a prefix from a string once, if it is there.",
    parameters: [param.string("str"), param.string("prefix")],
    returns: stringType,
    call: ([text, prefix]) => (text.startsWith(prefix) ? text.slice(prefix.length) : text),
  }),
  trimspace: stringFunction("Removes white space from both ends of a string.", (text) => trimEnd(trimStart(text))),
  trimsuffix: declare({
    description: "Removes a suffix from a string once, if it is there.",
    parameters: [param.string("str"), param.string("suffix")],
    returns: stringType,
    call: ([text, suffix]) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text),
  }),
  upper: stringFunction("Changes every letter of a string to upper case.", upperCase),
};

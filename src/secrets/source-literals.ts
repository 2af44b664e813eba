// Secrets that are written out in HCL. They are found by their spelling, because an error in the file may keep it
// from being evaluated or even parsed.
import type { SourceFile } from "../diagnostics/range.ts";
import { memoize } from "../support/memoize.ts";

const VARIABLE_BLOCK = /^variable\b[\s\S]*?(?=^[a-z]+ +["{]|$(?![\s\S]))/gm;
const IS_SECRET = /\b(?:sensitive|ephemeral) *= *true\b/;
const ARGUMENTS = "type|description|sensitive|ephemeral|nullable|deprecated|const";
const DEFAULT = new RegExp(
  String.raw`(?<=^[ \t]*default *=)[\s\S]*?(?=^[ \t]{0,2}(?:(?:${ARGUMENTS}) *=|validation *\{)|^\}|$(?![\s\S]))`,
  "m",
);
const MARKED_STRING = /(?<=\bsensitive\(")(?:[^"\\$\n]|\\.|\$(?!\{))+(?="\))/g;

function starred(text: string): string {
  return text.replace(/[^\s"]/g, "*");
}

/** Stars out the defaults of sensitive variables, and plain strings in `sensitive()`. Every offset stays where it is. */
export const withoutLiteralSecrets = memoize(({ text }: SourceFile): string =>
  text
    .replace(VARIABLE_BLOCK, (block) => (IS_SECRET.test(block) ? block.replace(DEFAULT, starred) : block))
    .replace(MARKED_STRING, starred),
);

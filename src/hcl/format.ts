import { type SourceFile, sourceText } from "../diagnostics/range.ts";
import type { Expression } from "./ast.ts";
import { layOut } from "./format-layout.ts";
import type { NativeBody } from "./native-body.ts";
import { parseNativeFile } from "./parse.ts";
import { type Token, tokensOf } from "./scanner.ts";

/** How variable types were written before they were expressions. */
const MODERN_TYPES: ReadonlyMap<string, string> = new Map([
  ['"string"', "string"],
  ['"list"', "list(string)"],
  ['"map"', "map(string)"],
  ["list", "list(any)"],
  ["map", "map(any)"],
  ["set", "set(any)"],
]);

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The file in the canonical style. Throws a TufaError if it does not parse. */
export function formatSource(file: SourceFile): string {
  const edits = [...modernize(parseNativeFile(file), [])].sort((a, b) => a.start - b.start);
  let text = "";
  let position = 0;
  for (const edit of edits) {
    text += file.text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return layOut({ name: file.name, text: text + file.text.slice(position) });
}

function* modernize(body: NativeBody, within: readonly string[]): Generator<Edit> {
  for (const { name, expression } of body.assigned.values()) {
    const isType = name === "type" && within.length === 1 && within[0] === "variable";
    const text = isType ? MODERN_TYPES.get(sourceText(expression.range)) : unwrapped(expression);
    if (text !== undefined) yield { ...expression.range, text };
  }
  for (const block of body.blocks) {
    for (const range of block.labelRanges) {
      if (!sourceText(range).startsWith('"')) yield { ...range, text: `"${sourceText(range)}"` };
    }
    yield* modernize(block.body, [...within, block.type]);
  }
}

/** `x` for `"${x}"`; undefined for anything else, and where taking the quotes away would need more than that. */
function unwrapped(expression: Expression): string | undefined {
  const source = sourceText(expression.range);
  if (expression.kind !== "wrapped" || !source.startsWith('"')) return undefined;
  const inside = [...tokensOf({ name: "", text: source })].slice(2, -2);
  const content = inside.filter(({ kind }) => kind !== "newline");
  const [first, last] = [content[0], content.at(-1)];
  const needsLineEnd = ({ kind, end }: Token): boolean => kind === "closeHeredoc" || source[end - 1] === "\n";
  if (!first || !last || content.some((token) => token.kind !== "text" && needsLineEnd(token))) return undefined;

  const text = source.slice(first.start, last.end);
  const { inner } = expression;
  const innermost = text === sourceText(inner.range) ? unwrapped(inner) : undefined;
  if (innermost !== undefined) return innermost;
  const isParenthesized = inner.kind === "wrapped" && first.kind === "(" && last.kind === ")";
  const spansLines = inside.some(({ kind, start }) => kind === "newline" && start > first.start && start < last.end);
  return spansLines && !isParenthesized ? `(${text})` : text;
}

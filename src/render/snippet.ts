import { positionAt, type Range } from "../diagnostics/range.ts";

/** The whole lines that a range touches. */
export interface Snippet {
  /** The header of the top-level block around them: `resource "aws_vpc" "main"`. */
  readonly context?: string;
  readonly code: string;
  readonly firstLine: number;
  /** Offsets into `code`. */
  readonly start: number;
  readonly end: number;
}

const BLOCK_HEADER = /^([a-z_]+(?:[ \t]+(?:"[^"\n]*"|[\w-]+))*)[ \t]*\{/gm;

export function snippetOf(range: Range): Snippet {
  const { text, isPrivate } = range.file;
  if (isPrivate) {
    const { line, column } = positionAt(range.file, range.start);
    return {
      code: `(column ${column}; not shown, since this file may hold secrets)`,
      firstLine: line,
      start: 0,
      end: 0,
    };
  }
  const from = range.start === 0 ? 0 : text.lastIndexOf("\n", range.start - 1) + 1;
  const lineEnd = text.indexOf("\n", Math.max(range.start, range.end - 1));
  const to = lineEnd === -1 ? text.length : lineEnd;
  const lines = (end: number): string => text.slice(from, end).replace(/\r(?=\n|$)/g, "");
  const code = lines(to);
  return {
    context: /\.[cm]?[jt]sx?$/.test(range.file.name) ? undefined : enclosingHeader(text.slice(0, to)),
    code,
    firstLine: positionAt(range.file, from).line,
    start: lines(range.start).length,
    end: Math.min(lines(range.end).length, code.length),
  };
}

/** Goes by layout, not by the parser, since the file may be one that does not parse. */
function enclosingHeader(text: string): string | undefined {
  return [...text.matchAll(BLOCK_HEADER)].at(-1)?.[1]?.replace(/[ \t]+/g, " ");
}

import { countGraphemes } from "../support/graphemes.ts";
import { memoize } from "../support/memoize.ts";

/** A text that ranges point into. `name` is what users see: a path relative to the working directory. */
export interface SourceFile {
  readonly name: string;
  readonly text: string;
  /** Any line of it may hold a secret, as in a variable file, so no message quotes it. */
  readonly isPrivate?: boolean;
}

/** A half-open span of UTF-16 offsets. Lines and columns are worked out only when something is shown. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Lines and columns count from 1, columns in graphemes; `byte` is the UTF-8 offset from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
  readonly byte: number;
}

interface LineStart {
  readonly offset: number;
  readonly byte: number;
}

const FIRST_LINE: LineStart = { offset: 0, byte: 0 };

const lineStarts = memoize((file: SourceFile): readonly LineStart[] => {
  const starts = [FIRST_LINE];
  let last = FIRST_LINE;
  for (let end = file.text.indexOf("\n"); end >= 0; end = file.text.indexOf("\n", end + 1)) {
    last = { offset: end + 1, byte: last.byte + Buffer.byteLength(file.text.slice(last.offset, end + 1)) };
    starts.push(last);
  }
  return starts;
});

export function positionAt(file: SourceFile, offset: number): Position {
  const starts = lineStarts(file);
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? FIRST_LINE).offset <= offset) low = middle;
    else high = middle - 1;
  }
  const start = starts[low] ?? FIRST_LINE;
  const before = file.text.slice(start.offset, offset);
  return { line: low + 1, column: countGraphemes(before) + 1, byte: start.byte + Buffer.byteLength(before) };
}

export function spanning(first: Range, last: Range): Range {
  return { file: first.file, start: first.start, end: last.end };
}

export function sourceText(range: Range): string {
  return range.file.text.slice(range.start, range.end);
}

/** `main.tf:12`, for messages that name a second place. */
export function formatPlace(range: Range): string {
  return `${range.file.name}:${positionAt(range.file, range.start).line}`;
}

/** `on main.tf line 12`, the words of an error's heading, for a second place that may as well be the one to mend. */
export function onLine(range: Range): string {
  return `on ${range.file.name} line ${positionAt(range.file, range.start).line}`;
}

/** The same place in a copy of the file that is blank outside `visible`, so that showing its line shows no more. */
export function secluded(range: Range, visible: Range): Range {
  const { name, text } = range.file;
  const before = text.slice(0, visible.start).replace(/[^\n]/g, " ");
  return { ...range, file: { name, text: before + sourceText(visible) } };
}

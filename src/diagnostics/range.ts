/** A text that ranges point into. `name` is what users see: a path relative to the working directory. */
export interface SourceFile {
  readonly name: string;
  readonly text: string;
}

/** A half-open span of UTF-16 offsets. Lines and columns are worked out only when something is shown. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Lines and columns count from 1; `byte` is the UTF-8 offset from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
  readonly byte: number;
}

export function positionAt(file: SourceFile, offset: number): Position {
  const before = file.text.slice(0, offset);
  const lineStart = before.lastIndexOf("\n") + 1;
  return {
    line: before.split("\n").length,
    column: [...before.slice(lineStart)].length + 1,
    byte: Buffer.byteLength(before),
  };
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

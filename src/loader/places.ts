import path from "node:path";
import type { Range } from "../diagnostics/range.ts";

export interface UserFiles {
  readonly dir: string;
  /** By absolute path. */
  readonly texts: ReadonlyMap<string, string>;
}

/** From that column to the end of its line, both counted from 0. Nothing if the file is not one of the user's. */
export function lineRange({ dir, texts }: UserFiles, file: string, line: number, column: number): Range | undefined {
  const absolute = path.resolve(dir, file);
  const text = texts.get(absolute);
  if (text === undefined) return undefined;
  const lines = text.split("\n", line + 1);
  const content = (lines.pop() ?? "").trimEnd();
  const lineStart = lines.reduce((offset, earlier) => offset + earlier.length + 1, 0);
  const name = path.relative(dir, absolute).replaceAll(path.sep, "/");
  return { file: { name, text }, start: lineStart + Math.min(column, content.length), end: lineStart + content.length };
}

export function stackOf(cause: unknown): string {
  return typeof cause === "object" && cause !== null && "stack" in cause ? String(cause.stack) : "";
}

/** The calls that were under way, without the functions that only awaited them. */
export function framesOf(site: object): string[] {
  const [, ...frames] = stackOf(site).split("\n");
  return frames.filter((frame) => !frame.includes(" at async "));
}

/** The innermost frame that is no plumbing. */
export function callerOf(site: object, plumbing: RegExp): string | undefined {
  return framesOf(site).find((frame) => !plumbing.test(frame));
}

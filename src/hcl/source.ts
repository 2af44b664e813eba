import { unlessFailing } from "../diagnostics/causes.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { decodeFile, isLossy, REPLACEMENT } from "../support/text.ts";
import { tokensOf } from "./scanner.ts";

/** The text of a file, without its byte order mark. */
export function decodeSource(name: string, bytes: Uint8Array, isPrivate = false): SourceFile {
  const file = decode(name, bytes, isPrivate);
  if (isLossy(file.text, bytes)) refuse(file, file.text.indexOf(REPLACEMENT));
  return file;
}

/** Like `decodeSource`, but the comments of the native syntax may be in any encoding, since nothing reads them. */
export function decodeConfigSource(name: string, bytes: Uint8Array, isPrivate = false): SourceFile {
  if (name.endsWith(".json")) return decodeSource(name, bytes, isPrivate);
  const file = decode(name, bytes, isPrivate);
  const offset = isLossy(file.text, bytes) ? firstOutsideComments(file) : -1;
  if (offset >= 0) refuse(file, offset);
  return file;
}

export function checkFileSize(name: string, bytes: number): void {
  checkLimit(LIMITS.fileSize, bytes, { file: { name, text: "" }, start: 0, end: 0 });
}

function decode(name: string, bytes: Uint8Array, isPrivate: boolean): SourceFile {
  checkFileSize(name, bytes.length);
  return { name, text: decodeFile(bytes), ...(isPrivate && { isPrivate }) };
}

function firstOutsideComments(file: SourceFile): number {
  let offset = file.text.indexOf(REPLACEMENT);
  // Scanning stops at such a byte outside a string.
  unlessFailing(() => {
    for (const token of tokensOf(file)) {
      if (offset >= token.end) continue;
      if (offset < 0 || token.kind !== "comment") break;
      offset = file.text.indexOf(REPLACEMENT, token.end);
    }
  });
  return offset;
}

function refuse(file: SourceFile, offset: number): never {
  const detail = `${file.name} is neither UTF-8 nor UTF-16 with a byte order mark; it may be in Latin-1. Save it as UTF-8.`;
  fail("Invalid character encoding", detail, { file, start: offset, end: offset + 1 });
}

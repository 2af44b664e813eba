import { fail } from "../diagnostics/diagnostic.ts";
import { LimitError } from "../diagnostics/limits.ts";
import type { Range } from "../diagnostics/range.ts";
import { parseNumber } from "../values/number-text.ts";
import { numberValue, stringValue } from "../values/value.ts";
import type { Literal } from "./ast.ts";

const ESCAPED: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };
const SEQUENCE_ESCAPE = /\$\$\{|%%\{/g;
const QUOTED_ESCAPE = /\$\$\{|%%\{|\\(?:u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}|.?)/gsu;

export function stringLiteral(text: string, range: Range): Literal {
  return { kind: "literal", value: stringValue(text), range };
}

export function numberLiteral(text: string, range: Range): Literal {
  try {
    const number = parseNumber(text) ?? fail("Invalid number literal", "This is not a number.", range);
    return { kind: "literal", value: numberValue(number), range };
  } catch (cause) {
    throw cause instanceof LimitError ? new LimitError(cause.limit, range) : cause;
  }
}

/** Heredocs and template files know only the escapes `$${` and `%%{`. */
export function unescapeSequences(raw: string): string {
  return raw.replace(SEQUENCE_ESCAPE, (sequence) => sequence.slice(1));
}

export function unescapeQuoted(raw: string, range: Range): string {
  return raw.replace(QUOTED_ESCAPE, (sequence) => {
    const rest = sequence.slice(1);
    if (!sequence.startsWith("\\")) return rest;
    return ESCAPED[rest] ?? unicodeEscape(sequence, range);
  });
}

function unicodeEscape(sequence: string, range: Range): string {
  if (sequence.length < "\\u0000".length) {
    const known = '\\n, \\r, \\t, \\", \\\\, \\uNNNN and \\UNNNNNNNN';
    fail("Invalid escape sequence", `The escapes are ${known}, not ${sequence}. For a backslash, write two.`, range);
  }
  const code = Number.parseInt(sequence.slice(2), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    const detail = `${sequence} is not a Unicode character. Write one beyond U+FFFF whole, as in \\U0001F680.`;
    fail("Invalid escape sequence", detail, range);
  }
  return String.fromCodePoint(code);
}

import type { Diagnostic, Report } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Secrets } from "./secrets.ts";
import { withoutLiteralSecrets } from "./source-literals.ts";

const SENSITIVE_STATEMENT = "has a sensitive value";
/** In quotes, and more than punctuation. */
const QUOTED_WORD = /"([^"\s]*[\p{L}\p{N}][^"\s]*)"/gu;
const ASSIGNED_NAME = /^[ \t]*"?([\w-]+)"?[ \t]*[=:]/gm;

/** The diagnostic as it may be shown. */
export function concealDiagnostic(given: Diagnostic, secrets: Secrets): Diagnostic {
  const diagnostic = given.range?.file.isPrivate ? withoutQuotations(given, given.range) : given;
  if (diagnostic.showsSecrets) return diagnostic;
  const { summary, detail, range, address, values } = diagnostic;
  return {
    ...diagnostic,
    summary: secrets.maskMessage(summary),
    detail: secrets.maskMessage(detail),
    ...(range && { range: concealLines(range, secrets) }),
    ...(address && { address: secrets.scrub(address) }),
    ...(values && {
      values: values.map((value) =>
        secrets.beginsIn(value.statement) ? { ...value, statement: SENSITIVE_STATEMENT } : value,
      ),
    }),
  };
}

/** For a stream. A warning waits for a running program, while an error may be the last thing that the command says. */
export function passOnConcealed(diagnostic: Diagnostic, secrets: Secrets, report: Report): void {
  const passOn = (): void => report(concealDiagnostic(diagnostic, secrets));
  if (diagnostic.severity === "warning") secrets.embargo.after(passOn);
  else passOn();
}

/** A file that does not parse cannot say which of its values are secrets. Only the names that it assigns are safe. */
function withoutQuotations(diagnostic: Diagnostic, range: Range): Diagnostic {
  const { text } = range.file;
  const names = new Set([...text.matchAll(ASSIGNED_NAME)].map(([, name]) => name));
  const hide = (message: string): string =>
    message.replace(QUOTED_WORD, (quoted, word: string) =>
      text.includes(word) && !names.has(word) ? '"..."' : quoted,
    );
  const file = { ...range.file, text: text.replace(/[^\r\n]/g, " ") };
  return {
    ...diagnostic,
    summary: hide(diagnostic.summary),
    detail: hide(diagnostic.detail),
    range: { ...range, file },
  };
}

/** A secret may be written out in the source, as a variable's default is. */
function concealLines(range: Range, secrets: Secrets): Range {
  const text = withoutLiteralSecrets(range.file);
  const start = text.lastIndexOf("\n", range.start - 1) + 1;
  const lineEnd = text.indexOf("\n", range.end);
  const end = lineEnd === -1 ? text.length : lineEnd;
  const blanked = secrets.blank(text.slice(start, end));
  if (blanked === range.file.text.slice(start, end)) return range;
  return { ...range, file: { ...range.file, text: text.slice(0, start) + blanked + text.slice(end) } };
}

import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { type Position, positionAt, type Range } from "../../diagnostics/range.ts";
import { snippetOf } from "../snippet.ts";

export type DiagnosticJson = {
  readonly severity: Diagnostic["severity"];
  readonly summary: string;
  readonly detail: string;
  readonly address?: string;
  readonly range?: { readonly filename: string; readonly start: Readonly<Position>; readonly end: Readonly<Position> };
  readonly snippet?: SnippetJson;
};

type SnippetJson = {
  readonly context: string | null;
  readonly code: string;
  readonly start_line: number;
  /** In UTF-8 bytes of `code`. */
  readonly highlight_start_offset: number;
  readonly highlight_end_offset: number;
  readonly values: NonNullable<Diagnostic["values"]>;
};

/** A diagnostic as `validate -json` and the event stream give it. */
export function diagnosticJson({ severity, summary, detail, address, range, values = [] }: Diagnostic): DiagnosticJson {
  if (!range) return { severity, summary, detail, address };
  const { file } = range;
  return {
    severity,
    summary,
    detail,
    address,
    range: { filename: file.name, start: positionAt(file, range.start), end: positionAt(file, range.end) },
    snippet: snippetJson(range, values),
  };
}

function snippetJson(range: Range, values: SnippetJson["values"]): SnippetJson {
  const { context, code, firstLine, start, end } = snippetOf(range);
  return {
    context: context ?? null,
    code,
    start_line: firstLine,
    highlight_start_offset: Buffer.byteLength(code.slice(0, start)),
    highlight_end_offset: Buffer.byteLength(code.slice(0, end)),
    values,
  };
}

import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { positionAt, type Range } from "../diagnostics/range.ts";
import { plural } from "../support/plural.ts";
import { snippetOf } from "./snippet.ts";
import type { Style } from "./style.ts";
import { printable } from "./words.ts";

export interface DiagnosticOptions {
  /** Give warnings by summary and place only, unless there are errors too. */
  readonly compactWarnings?: boolean;
  /** Show the first of several warnings with one summary, and count the others. On unless false. */
  readonly consolidateWarnings?: boolean;
  readonly consolidateErrors?: boolean;
}

interface Group {
  readonly first: Diagnostic;
  others: number;
}

const MAX_SNIPPET_LINES = 12;
const MAX_RUN_LENGTH = 200;

/** Each diagnostic after a blank line. Empty when there are none. */
export function renderDiagnostics(
  diagnostics: readonly Diagnostic[],
  style: Style,
  options: DiagnosticOptions = {},
): string {
  if (diagnostics.length === 0) return "";
  const groups = fold(diagnostics, options);
  if (options.compactWarnings && groups.every(({ first }) => first.severity === "warning")) {
    return compactWarnings(groups, style);
  }
  return groups.map((group) => `\n${renderGroup(group, style).join("\n")}\n`).join("");
}

function fold(diagnostics: readonly Diagnostic[], options: DiagnosticOptions): Group[] {
  const folds = { warning: options.consolidateWarnings ?? true, error: options.consolidateErrors ?? false };
  const groups = new Map<string | number, Group>();
  for (const [index, diagnostic] of diagnostics.entries()) {
    // Without a place, the detail is all that tells two diagnostics apart.
    const subject = diagnostic.range ? "" : diagnostic.detail;
    const key = folds[diagnostic.severity] ? `${diagnostic.severity}\n${diagnostic.summary}\n${subject}` : index;
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { first: diagnostic, others: 0 });
  }
  return [...groups.values()];
}

function renderGroup({ first, others }: Group, style: Style): string[] {
  const label = first.severity === "error" ? style.red("Error: ") : style.yellow("Warning: ");
  const lines = [style.bold(label + printable(first.summary))];
  const place = [
    ...(first.address === undefined ? [] : [`  with ${first.address}${first.range ? "," : ""}`]),
    ...(first.range ? sourceLines(first.range, style) : []),
    ...valueLines(first, style),
  ];
  if (place.length > 0) lines.push("", ...place);
  if (first.detail !== "") lines.push("", printable(first.detail));
  if (others > 0) lines.push("", `(and ${plural(others, `more similar ${first.severity}`)} elsewhere)`);
  return lines;
}

function sourceLines(range: Range, style: Style): string[] {
  const { context, code, firstLine, start, end } = snippetOf(range);
  const highlighted = printable(clip(code.slice(start, end), "end")).replace(/.+/g, (line) => style.underline(line));
  const lines = (
    printable(clip(code.slice(0, start), "start")) +
    highlighted +
    printable(clip(code.slice(end), "end"))
  ).split("\n");
  const shown = lines.slice(0, MAX_SNIPPET_LINES);
  return [
    `  on ${range.file.name} line ${firstLine}${context ? `, in ${context}` : ""}:`,
    ...shown.map((line, index) => `${String(firstLine + index).padStart(4)}: ${line}`),
    ...(lines.length > shown.length ? [style.dim(`      (${plural(lines.length - shown.length, "more line")})`)] : []),
  ];
}

/** Shortens each line at one side, since a generated file may be one very long line. */
function clip(text: string, side: "start" | "end"): string {
  return text.replace(/.+/g, (line) => {
    if (line.length <= MAX_RUN_LENGTH) return line;
    return side === "start" ? `…${line.slice(-MAX_RUN_LENGTH)}` : `${line.slice(0, MAX_RUN_LENGTH)}…`;
  });
}

function valueLines({ values = [] }: Diagnostic, style: Style): string[] {
  if (values.length === 0) return [];
  return [
    `    ${style.dim("├────────────────")}`,
    ...values.map(
      ({ traversal, statement }) => `    ${style.dim("│")} ${style.bold(traversal)} ${printable(statement)}`,
    ),
  ];
}

function compactWarnings(groups: readonly Group[], style: Style): string {
  const lines = groups.flatMap(({ first: { summary, range }, others }) => {
    const title = `- ${printable(summary)}`;
    if (!range) return [title];
    const more = others > 0 ? ` (and ${others} more)` : "";
    return [title, `  on ${range.file.name} line ${positionAt(range.file, range.start).line}${more}`];
  });
  const heading = style.bold(style.yellow("Warnings:"));
  return `\n${heading}\n\n${lines.join("\n")}\n\nRun again without -compact-warnings to read them in full.\n`;
}

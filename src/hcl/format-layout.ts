import type { SourceFile } from "../diagnostics/range.ts";
import { countGraphemes } from "../support/graphemes.ts";
import { type Token, type TokenKind, tokensOf } from "./scanner.ts";

/** A token's kind, or the part that it plays where that changes its spacing. */
type Role = TokenKind | "negation" | "in";
type Pairs = Partial<Record<Role, ReadonlySet<string>>>;

const roles = (list: string): ReadonlySet<string> => new Set(list.split(" "));

/** A minus sign negates at the start of a line, and after these. */
const AWAIT_OPERAND = roles("( [ { = : , ? + - * / % == != < <= > >= && || ! negation");

// One space parts two tokens, unless one of them hugs the other.
const HUG_NEXT = roles("( [ ${ %{ . :: ! negation text openQuote openHeredoc closeSequence");
const HUG_PREVIOUS = roles(") ] closeSequence . , ... text closeQuote closeHeredoc newline");
/** Calls, namespaces, indexes and empty braces: the second token, and what it joins all the same. */
const JOINS: Pairs = {
  "(": roles("name in"),
  "::": roles("name in"),
  "[": roles("name number ) ] }"),
  "}": roles("{"),
};
/** An object inside a template, a last comma, and what follows an `in`: the second token, and what it stays off. */
const STAYS_OFF: Pairs = { "{": roles("${ %{"), closeSequence: roles("} in"), ")": roles(", in"), "]": roles(", in") };

function nesting(kind: TokenKind): number {
  if (kind === "(" || kind === "[" || kind === "{" || kind === "${" || kind === "%{") return 1;
  return kind === ")" || kind === "]" || kind === "}" || kind === "closeSequence" ? -1 : 0;
}

/** How many more brackets open than close. */
export function bracketBalance(tokens: readonly Token[]): number {
  return tokens.reduce((sum, { kind }) => sum + nesting(kind), 0);
}

/** Sets the spaces between tokens as OpenTofu's formatter does, since teams check its output in CI. Lines stay. */
export function layOut(file: SourceFile): string {
  const tokens = [...tokensOf(file)];
  const rows: Row[] = [];
  let depth = 0;
  // A line that opens brackets, however many, indents what follows by one level until the depth is back where it was.
  let indentedFrom: number[] = [];
  for (const line of linesOf(file.text, tokens)) {
    const { cells, opened } = typeset(file.text, line);
    const reached = Math.max(0, depth + opened);
    if (opened < 0) indentedFrom = indentedFrom.filter((start) => start < reached);
    if (line[0]?.kind !== "newline") cells[0] = "  ".repeat(indentedFrom.length) + cells[0];
    if (opened > 0) indentedFrom.push(depth);
    depth = reached;
    rows.push(cells);
  }
  const trailingSpaces = file.text.length - (tokens.at(-1)?.end ?? 0);
  return tabulate(rows) + " ".repeat(trailingSpaces);
}

/** A heredoc is part of the line that opens it. */
function linesOf(source: string, tokens: readonly Token[]): Token[][] {
  const lines: Token[][] = [];
  let hasEnded = true;
  for (const token of tokens) {
    if (hasEnded) lines.push([]);
    lines[lines.length - 1]?.push(token);
    hasEnded = token.kind === "newline" || (token.kind === "comment" && source[token.end - 1] === "\n");
  }
  return lines;
}

/** A line, cut at its tab stops. A cell is empty where the line lacks that stop. */
type Row = [start: string, fromEquals: string, comment: string];

/** The cells of a line, and how many brackets it leaves open before any heredoc. */
function typeset(source: string, line: readonly Token[]): { cells: Row; opened: number } {
  const textOf = (token: Token | undefined) => (token ? source.slice(token.start, token.end) : "");
  const cells: Row = ["", "", ""];
  const equals = line.findIndex(({ kind }, index) => kind === "=" && index > 0);
  // An equals sign is a tab stop only if its value ends on this line.
  const stop = equals > 0 && bracketBalance(line.slice(equals)) === 0 ? equals : line.length;
  let previous: Role | undefined;
  line.forEach((token, index) => {
    const text = textOf(token);
    const role = roleOf(token.kind, text, previous);
    if (role === "comment" && index > 0 && index === line.length - 1) cells[2] = text;
    else {
      // `a.0 .1` must not become `a.0.1`, which ends in one number.
      const wouldFuse = previous === "number" && role === "." && /^(e-?)?\d/i.test(textOf(line[index + 1]));
      const hasSpace = previous && index !== stop && (wouldFuse || isSpaced(previous, role));
      cells[index < stop ? 0 : 1] += hasSpace ? ` ${text}` : text;
    }
    previous = role;
  });
  const end = line.findIndex(({ kind }, index) => kind === "openHeredoc" || index === stop);
  return { cells, opened: bracketBalance(end < 0 ? line : line.slice(0, end)) };
}

function roleOf(kind: TokenKind, text: string, previous: Role | undefined): Role {
  if (kind === "-" && (!previous || AWAIT_OPERAND.has(previous))) return "negation";
  return text === "in" && kind === "name" && (previous === "name" || previous === "in") ? "in" : kind;
}

function isSpaced(left: Role, right: Role): boolean {
  if (HUG_NEXT.has(left) || HUG_PREVIOUS.has(right)) return STAYS_OFF[right]?.has(left) ?? false;
  return !JOINS[right]?.has(left);
}

/** In neighbouring rows that have a tab stop, it stands one space after the widest text before it. */
function tabulate(rows: readonly Row[]): string {
  for (const column of [1, 2]) {
    const widths = rows.map((row) => (row[column] ? countGraphemes(row[0]) + 1 : 0));
    const stops = spreadWidest(spreadWidest(widths).reverse()).reverse();
    for (const [index, row] of rows.entries()) {
      const width = widths[index];
      if (width) row[0] += `${" ".repeat((stops[index] ?? width) - width)} ${row[column]}`;
    }
  }
  return rows.map((row) => row[0]).join("");
}

/** Carries the greatest width so far forward, as far as the next zero. */
function spreadWidest(widths: readonly number[]): number[] {
  let widest = 0;
  return widths.map((width) => {
    widest = width === 0 ? 0 : Math.max(widest, width);
    return widest;
  });
}

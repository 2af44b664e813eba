import type { SourceFile } from "../diagnostics/range.ts";
import { countGraphemes } from "../support/graphemes.ts";
import { type Token, type TokenKind, tokensOf } from "./scanner.ts";

interface Word {
  readonly kind: TokenKind;
  readonly text: string;
}

/** Neighbouring lines align their second and third columns. A heredoc is part of the line that opens it. */
interface Line {
  /** The indentation and everything before the other columns. */
  head: string;
  /** From the equals sign on, where the value ends on this line. */
  readonly assignment?: string;
  readonly comment?: string;
}

const OPENING: ReadonlySet<TokenKind> = new Set(["(", "[", "{", "${", "%{"]);
const CLOSING: ReadonlySet<TokenKind> = new Set([")", "]", "}", "closeSequence"]);
const BEFORE_TEXT: ReadonlySet<TokenKind> = new Set(["text", "openQuote", "openHeredoc"]);
const AFTER_TEXT: ReadonlySet<TokenKind> = new Set(["text", "closeQuote", "closeHeredoc"]);

/** After these, a minus sign clings to its operand. */
const BEFORE_NEGATION: ReadonlySet<string> = new Set("( [ { = : , ? + - * / % == != < <= > >= && || !".split(" "));

/** Sets the spaces between tokens as OpenTofu's formatter does, since teams check its output in CI. Lines stay. */
export function layOut(file: SourceFile): string {
  const indentation = new Indentation();
  const tokens = [...tokensOf(file)];
  const lines = splitLines(file, tokens).map((words) => toLine(words, indentation));
  align(lines, (line) => line.assignment !== undefined);
  for (const line of lines) line.head += line.assignment ?? "";
  align(lines, (line) => line.comment !== undefined);
  const trailingSpaces = file.text.length - (tokens.at(-1)?.end ?? 0);
  return lines.map((line) => line.head + (line.comment ?? "")).join("") + " ".repeat(trailingSpaces);
}

function splitLines(file: SourceFile, tokens: readonly Token[]): Word[][] {
  const lines: Word[][] = [];
  let line: Word[] = [];
  for (const { kind, start, end } of tokens) {
    const text = file.text.slice(start, end);
    line.push({ kind, text });
    if (kind === "newline" || (kind === "comment" && text.endsWith("\n"))) {
      lines.push(line);
      line = [];
    }
  }
  return line.length > 0 ? [...lines, line] : lines;
}

/** How many more brackets open than close. */
export function bracketBalance(tokens: readonly { readonly kind: TokenKind }[]): number {
  return tokens.reduce((sum, { kind }) => sum + Number(OPENING.has(kind)) - Number(CLOSING.has(kind)), 0);
}

function toLine(all: readonly Word[], indentation: Indentation): Line {
  if (all[0]?.kind === "newline") return { head: all[0].text };
  const comment = all.length > 1 && all.at(-1)?.kind === "comment" ? all.at(-1)?.text : undefined;
  const words = comment === undefined ? all : all.slice(0, -1);
  const equals = words.findIndex(({ kind }, index) => kind === "=" && index > 0);
  const split = equals > 0 && bracketBalance(words.slice(equals)) === 0 ? equals : words.length;
  const head = words.slice(0, split);
  const heredoc = head.findIndex(({ kind }) => kind === "openHeredoc");
  const indent = "  ".repeat(indentation.levelOf(bracketBalance(heredoc < 0 ? head : head.slice(0, heredoc))));
  return {
    head: indent + join(head),
    assignment: split < words.length ? join(words.slice(split)) : undefined,
    comment,
  };
}

/** A line that opens brackets, however many, indents what follows by one level until they are all closed. */
class Indentation {
  private readonly open: number[] = [];

  levelOf(lineBalance: number): number {
    if (lineBalance > 0) return this.open.push(lineBalance) - 1;
    let left = lineBalance;
    while (left < 0 && this.open.length > 0) left += this.open.pop() ?? 0;
    if (left > 0) this.open.push(left);
    return this.open.length;
  }
}

/** Pads the heads of each run of lines that have a further column, so that it starts at the same place in all. */
function align(lines: readonly Line[], hasColumn: (line: Line) => boolean): void {
  let run: Line[] = [];
  for (const line of [...lines, undefined]) {
    if (line && hasColumn(line)) {
      run.push(line);
      continue;
    }
    const width = run.reduce((widest, { head }) => Math.max(widest, countGraphemes(head)), 0);
    for (const member of run) member.head += " ".repeat(width - countGraphemes(member.head) + 1);
    run = [];
  }
}

function join(words: readonly Word[]): string {
  let text = "";
  for (const [index, word] of words.entries()) {
    const next = words[index + 1];
    const spaced = next && (wouldFuse(word, next, words[index + 2]) || isSpaced(words[index - 1], word, next));
    text += spaced ? `${word.text} ` : word.text;
  }
  return text;
}

/** `a.0 .1` must not become `a.0.1`, which ends in one number. */
function wouldFuse(left: Word, dot: Word, right: Word | undefined): boolean {
  return left.kind === "number" && dot.kind === "." && /^(e-?)?\d/i.test(right?.text ?? "");
}

/** The first rule that applies decides. */
function isSpaced(earlier: Word | undefined, word: Word, { kind: right }: Word): boolean {
  const left = word.kind;
  if (BEFORE_TEXT.has(left) || AFTER_TEXT.has(right)) return false;
  if (right === "newline" || right === "," || right === "..." || right === "." || left === ".") return false;
  if (left === "name" ? right === "(" || right === "::" : left === "::") return false;
  if (left === "," || (word.text === "in" && earlier?.kind === "name")) return true;
  if (right === "[" && (left === "name" || left === "number" || CLOSING.has(left))) return false;
  if (left === "!") return false;
  if (left === "-") return earlier !== undefined && !BEFORE_NEGATION.has(earlier.kind);
  if (left === "{" || right === "}") return left !== "{" || right !== "}";
  if (left === "${" || left === "%{") return right === "{";
  if (right === "closeSequence") return left === "}";
  return left !== "closeSequence" && !OPENING.has(left) && !CLOSING.has(right);
}

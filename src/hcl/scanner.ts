import { fail } from "../diagnostics/diagnostic.ts";
import { formatPlace, type Range, type SourceFile } from "../diagnostics/range.ts";
import type { BinaryOperator } from "./ast.ts";
import { describeInvalidCharacter, identifierEnd, trimEnd, trimStart } from "./characters.ts";

type Punctuation = BinaryOperator | "(" | ")" | "[" | "]" | "{" | "}" | "." | "," | "=" | "!" | "?" | ":";

export type TokenKind =
  | Punctuation
  | "::"
  | "..."
  | "=>"
  | "name"
  | "number"
  | "newline"
  /** A line comment includes its line ending. */
  | "comment"
  | "openQuote"
  | "closeQuote"
  | "openHeredoc"
  | "closeHeredoc"
  /** Literal text of a template, never longer than one line. */
  | "text"
  | "${"
  | "%{"
  | "closeSequence"
  | "end";

export interface Token {
  readonly kind: TokenKind;
  readonly start: number;
  readonly end: number;
}

/** Text to scan, and the place in a file that each part of it came from. */
export interface ScanInput {
  readonly text: string;
  range(start: number, end: number): Range;
}

export function fileInput(file: SourceFile): ScanInput {
  return { text: file.text, range: (start, end) => ({ file, start, end }) };
}

type Mode =
  | { readonly kind: "code"; braces: number }
  | { readonly kind: "quoted" | "template" }
  | { readonly kind: "heredoc"; readonly marker: string; readonly start: number };

/** By first character, longest first. */
const SYMBOLS: Readonly<Record<string, readonly TokenKind[]>> = {
  "(": ["("],
  ")": [")"],
  "[": ["["],
  "]": ["]"],
  ",": [","],
  "?": ["?"],
  "+": ["+"],
  "-": ["-"],
  "*": ["*"],
  "/": ["/"],
  "%": ["%"],
  ".": ["...", "."],
  ":": ["::", ":"],
  "=": ["==", "=>", "="],
  "!": ["!=", "!"],
  "<": ["<=", "<"],
  ">": [">=", ">"],
  "&": ["&&"],
  "|": ["||"],
};

const isDigit = (character: string | undefined): boolean =>
  character !== undefined && character >= "0" && character <= "9";

/** Hands out the tokens of the native syntax one at a time, and throws a TufaError at text that is none. */
export class Scanner {
  private readonly text: string;
  private readonly outer: Mode[] = [];
  private mode: Mode;
  private position = 0;

  constructor(
    private readonly input: ScanInput,
    start: "code" | "template" = "code",
  ) {
    this.text = input.text;
    this.mode = start === "code" ? { kind: "code", braces: 0 } : { kind: "template" };
  }

  next(): Token {
    const { mode } = this;
    if (mode.kind === "code") return this.code(mode);
    if (mode.kind === "heredoc") return this.heredocEnd(mode) ?? this.sequenceStart() ?? this.lineText();
    if (mode.kind === "quoted") return this.sequenceStart() ?? this.quotedText();
    if (this.position === this.text.length) return this.emit("end", this.position);
    return this.sequenceStart() ?? this.lineText();
  }

  private emit(kind: TokenKind, end: number): Token {
    const token = { kind, start: this.position, end };
    this.position = end;
    return token;
  }

  private enter(mode: Mode, kind: TokenKind, end: number): Token {
    this.outer.push(this.mode);
    this.mode = mode;
    return this.emit(kind, end);
  }

  private leave(kind: TokenKind, end: number): Token {
    this.mode = this.outer.pop() ?? this.mode;
    return this.emit(kind, end);
  }

  private code(mode: Mode & { kind: "code" }): Token {
    const { text } = this;
    while (text[this.position] === " " || text[this.position] === "\t") this.position++;
    const at = this.position;
    const following = text[at + 1];
    const endsSequence = mode.braces === 0 && this.outer.length > 0;
    switch (text[at]) {
      case undefined:
        return this.emit("end", at);
      case "\n":
        return this.emit("newline", at + 1);
      case "\r":
        return following === "\n" ? this.emit("newline", at + 2) : this.invalidCharacter();
      case '"':
        return this.enter({ kind: "quoted" }, "openQuote", at + 1);
      case "#":
        return this.lineComment();
      case "/":
        if (following === "*") return this.blockComment();
        return following === "/" ? this.lineComment() : this.word();
      case "<":
        return following === "<" ? this.heredocStart() : this.word();
      case "{":
        mode.braces++;
        return this.emit("{", at + 1);
      case "}":
        if (endsSequence) return this.leave("closeSequence", at + 1);
        mode.braces--;
        return this.emit("}", at + 1);
      case "~":
        return endsSequence && following === "}" ? this.leave("closeSequence", at + 2) : this.invalidCharacter();
      default:
        return this.word();
    }
  }

  private word(): Token {
    const { text, position } = this;
    const first = text.charAt(position);
    const symbol = SYMBOLS[first]?.find((candidate) => text.startsWith(candidate, position));
    if (symbol) return this.emit(symbol, position + symbol.length);
    if (isDigit(first)) return this.number();
    const end = identifierEnd(text, position);
    return end > position ? this.emit("name", end) : this.invalidCharacter();
  }

  /** Takes every digit, inner dot and exponent; whether they make a number is the parser's question. */
  private number(): Token {
    const { text } = this;
    let end = this.position;
    for (let at = end; ; at++) {
      if (text[at] === ".") continue;
      if (text[at] === "e" || text[at] === "E") at += text[at + 1] === "+" || text[at + 1] === "-" ? 2 : 1;
      if (!isDigit(text[at])) return this.emit("number", end);
      end = at + 1;
    }
  }

  private lineEnd(): number {
    const newline = this.text.indexOf("\n", this.position);
    return newline < 0 ? this.text.length : newline + 1;
  }

  private lineComment(): Token {
    const { text, position } = this;
    const end = this.lineEnd();
    // In a file whose lines end in CR alone, the comment would swallow every resource after it.
    const lineBreak = text[end - 1] === "\n" ? -1 : text.slice(position).search(/\r[^\r]/);
    if (lineBreak >= 0) this.fail("Invalid character", describeInvalidCharacter("\r"), position + lineBreak, 1);
    return this.emit("comment", end);
  }

  private blockComment(): Token {
    const close = this.text.indexOf("*/", this.position + 2);
    if (close < 0) this.fail("Unterminated comment", 'This comment has no closing "*/".', this.position, 2);
    return this.emit("comment", close + 2);
  }

  private heredocStart(): Token {
    const { text, position: start } = this;
    const markerStart = start + (text[start + 2] === "-" ? 3 : 2);
    const markerEnd = identifierEnd(text, markerStart);
    const newline = text[markerEnd] === "\r" ? markerEnd + 1 : markerEnd;
    if (markerEnd === markerStart || text[newline] !== "\n") {
      const detail = 'A heredoc starts with "<<" or "<<-" and a name, and nothing may follow the name on that line.';
      this.fail("Invalid heredoc", detail, start, 2);
    }
    return this.enter(
      { kind: "heredoc", marker: text.slice(markerStart, markerEnd), start },
      "openHeredoc",
      newline + 1,
    );
  }

  private heredocEnd({ marker, start }: Mode & { kind: "heredoc" }): Token | undefined {
    const { text, position } = this;
    if (position === text.length) {
      const place = formatPlace(this.input.range(start, start));
      const detail = `The heredoc that starts at ${place} needs a line with nothing but ${marker} to end it.`;
      this.fail("Unterminated template string", detail, position, 0);
    }
    if (text[position - 1] !== "\n") return undefined;
    const line = text.slice(position, this.lineEnd());
    if (trimEnd(trimStart(line)) !== marker) return undefined;
    // The line ending is left over, to end the argument.
    const ending = line.endsWith("\r\n") ? 2 : Number(line.endsWith("\n"));
    return this.leave("closeHeredoc", position + line.length - ending);
  }

  private sequenceStart(): Token | undefined {
    const { text, position } = this;
    if (!this.opensSequence(position)) return undefined;
    const end = position + (text[position + 2] === "~" ? 3 : 2);
    return this.enter({ kind: "code", braces: 0 }, text[position] === "$" ? "${" : "%{", end);
  }

  private opensSequence(at: number): boolean {
    return this.text[at + 1] === "{" && (this.text[at] === "$" || this.text[at] === "%");
  }

  /** The position after one character of template text, or after a whole `$${` or `%%{`. */
  private afterText(at: number): number {
    return this.text[at] === this.text[at + 1] && this.opensSequence(at + 1) ? at + 3 : at + 1;
  }

  private lineText(): Token {
    const { text } = this;
    let at = this.position;
    while (at < text.length && !this.opensSequence(at)) {
      if (text[at] === "\n") return this.emit("text", at + 1);
      at = this.afterText(at);
    }
    return this.emit("text", at);
  }

  private quotedText(): Token {
    const { text, position } = this;
    if (text[position] === '"') return this.leave("closeQuote", position + 1);
    let at = position;
    while (text[at] !== '"' && !this.opensSequence(at)) {
      if (at >= text.length || text[at] === "\n" || text[at] === "\r") {
        const detail = 'This string has no closing quote on its line. For several lines, use "\\n" or a heredoc.';
        this.fail("Unterminated template string", detail, position, at - position);
      }
      const escapes = text[at] === "\\" && (text[at + 1] === '"' || text[at + 1] === "\\");
      at = escapes ? at + 2 : this.afterText(at);
    }
    return this.emit("text", at);
  }

  private invalidCharacter(): never {
    const character = String.fromCodePoint(this.text.codePointAt(this.position) ?? 0);
    this.fail("Invalid character", describeInvalidCharacter(character), this.position, character.length);
  }

  private fail(summary: string, detail: string, start: number, length: number): never {
    fail(summary, detail, this.input.range(start, start + length));
  }
}

export function* tokensOf(file: SourceFile): Generator<Token> {
  const scanner = new Scanner(fileInput(file));
  for (let token = scanner.next(); token.kind !== "end"; token = scanner.next()) yield token;
}

import { fail } from "../diagnostics/diagnostic.ts";
import { formatPlace, type Range, spanning } from "../diagnostics/range.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Expression, For } from "./ast.ts";
import { trimEnd, trimStart } from "./characters.ts";
import { Cursor } from "./cursor.ts";
import { type LoopHeader, readExpression, readLoopHeader } from "./expression-parser.ts";
import { stringLiteral, unescapeQuoted, unescapeSequences } from "./literals.ts";
import type { ScanInput, Token } from "./scanner.ts";

/** Literal text. It stays mutable until strip markers and a heredoc's indentation have had their effect. */
interface Text {
  readonly kind: "text";
  text: string;
  readonly range: Range;
}

type Piece =
  | Text
  | { readonly kind: "interpolation"; readonly expression: Expression }
  | { readonly kind: "if"; readonly condition: Expression; whenTrue: Piece[]; whenFalse: Piece[]; range: Range }
  | { readonly kind: "for"; readonly header: LoopHeader; readonly content: Piece[]; readonly range: Range };

const CLOSERS = ["else", "endif", "endfor"];

/** Pieces, and the directive that ended them; none at the end of the template. */
interface Run {
  readonly pieces: Piece[];
  readonly closer?: string;
  readonly closerRange: Range;
}

export function readWholeTemplate(input: ScanInput): Expression {
  return readTemplate(new Cursor(input, false, "template"));
}

/** Reads the template after an opening quote or heredoc marker; without one, up to the end of the text. */
export function readTemplate(cursor: Cursor, open?: Token): Expression {
  const first = open ?? cursor.peek();
  const reader = new TemplateReader(cursor, open?.kind === "openQuote");
  const { pieces, closer, closerRange } = reader.run();
  if (closer) fail(`Unexpected ${closer} directive`, "No directive is open here.", closerRange);
  if (open?.kind === "openHeredoc" && cursor.textOf(open).startsWith("<<-")) removeIndentation(reader.sequence);
  const range = cursor.rangeFrom(first);
  const [only] = pieces;
  if (pieces.length === 1 && only?.kind === "interpolation") return { kind: "wrapped", inner: only.expression, range };
  return assemble(pieces, range);
}

class TemplateReader {
  /** Every text in source order, with a gap for each interpolation or directive. */
  readonly sequence: (Text | undefined)[] = [];
  private stripNext = false;

  constructor(
    private readonly cursor: Cursor,
    private readonly quoted: boolean,
  ) {}

  run(): Run {
    const { cursor } = this;
    const pieces: Piece[] = [];
    for (;;) {
      const token = cursor.take();
      if (token.kind === "text") {
        pieces.push(this.text(token));
      } else if (token.kind === "${") {
        pieces.push({ kind: "interpolation", expression: this.inside(token, () => readExpression(cursor)) });
      } else if (token.kind === "%{") {
        const directive = this.inside(token, () => this.directive());
        if (typeof directive === "string") return { pieces, closer: directive, closerRange: cursor.rangeFrom(token) };
        pieces.push(cursor.nested(token, () => this.controlled(token, directive)));
      } else {
        return { pieces, closerRange: cursor.rangeOf(token) };
      }
    }
  }

  private text(token: Token): Text {
    const raw = this.cursor.textOf(token);
    const range = this.cursor.rangeOf(token);
    const text = this.quoted ? unescapeQuoted(raw, range) : unescapeSequences(raw);
    const piece: Text = { kind: "text", text: this.stripNext ? trimStart(text) : text, range };
    this.stripNext = false;
    this.sequence.push(piece);
    return piece;
  }

  /** Reads between `${` or `%{` and `}`. A `~` strips the neighbouring text, which is at most one line. */
  private inside<T>(open: Token, read: () => T): T {
    const { cursor } = this;
    const previous = this.sequence.at(-1);
    if (previous && cursor.textOf(open).endsWith("~")) previous.text = trimEnd(previous.text);
    this.sequence.push(undefined);
    const readAndClose = (): T => {
      const result = read();
      if (cursor.at("end")) cursor.unclosed(open);
      if (!cursor.at("closeSequence")) {
        const advice = `To write "${open.kind}" as plain text, double its first character: "${open.kind[0]}${open.kind}".`;
        cursor.unexpected("Extra characters after interpolation expression", '"}"', advice);
      }
      this.stripNext = cursor.textOf(cursor.take()).startsWith("~");
      return result;
    };
    return cursor.nested(open, readAndClose, false);
  }

  /** The head of an `if` or `for`, or the keyword that closes one. */
  private directive(): { readonly condition: Expression } | LoopHeader | string {
    const { cursor } = this;
    const token = cursor.expect("name", "Invalid template directive", '"if" or "for" (or "%%{" for plain text)');
    const keyword = cursor.textOf(token);
    if (keyword === "if") return { condition: readExpression(cursor) };
    if (keyword === "for") return readLoopHeader(cursor);
    if (CLOSERS.includes(keyword)) return keyword;
    const advice = didYouMean(keyword, ["if", "for", ...CLOSERS]) || ' To write "%{" as plain text, use "%%{".';
    fail("Invalid template control keyword", `There is no directive "${keyword}".${advice}`, cursor.rangeOf(token));
  }

  private controlled(open: Token, head: { readonly condition: Expression } | LoopHeader): Piece {
    const first = this.run();
    if (!("condition" in head)) {
      this.checkCloser(open, first, "endfor");
      return { kind: "for", header: head, content: first.pieces, range: this.cursor.rangeFrom(open) };
    }
    const second = first.closer === "else" ? this.run() : undefined;
    this.checkCloser(open, second ?? first, "endif");
    const range = this.cursor.rangeFrom(open);
    return { kind: "if", condition: head.condition, whenTrue: first.pieces, whenFalse: second?.pieces ?? [], range };
  }

  private checkCloser(open: Token, { closer, closerRange }: Run, wanted: string): void {
    if (closer === wanted) return;
    const summary = closer ? `Unexpected ${closer} directive` : "Unexpected end of template";
    fail(summary, `The directive at ${formatPlace(this.cursor.rangeOf(open))} needs its ${wanted} first.`, closerRange);
  }
}

/** Takes the indentation that all lines share off each of them. Blank lines neither count nor change. */
function removeIndentation(sequence: readonly (Text | undefined)[]): void {
  const lines: Text[] = [];
  let shared = Number.POSITIVE_INFINITY;
  let startsLine = true;
  for (const piece of sequence) {
    const text = piece?.text ?? "";
    const endsLine = text.endsWith("\n");
    const indentation = startsLine ? text.length - trimStart(text).length : 0;
    if (startsLine && !(endsLine && indentation === text.length)) {
      shared = Math.min(shared, indentation);
      if (piece) lines.push(piece);
    }
    startsLine = endsLine;
  }
  for (const line of lines) line.text = line.text.slice(shared);
}

function assemble(pieces: readonly Piece[], range: Range): Expression {
  if (pieces.every((piece) => piece.kind === "text")) {
    return stringLiteral(pieces.map((piece) => piece.text).join(""), range);
  }
  const parts: Expression[] = [];
  let pending: Text | undefined;
  for (const piece of pieces) {
    if (piece.kind === "text") {
      pending = pending
        ? { ...piece, text: pending.text + piece.text, range: spanning(pending.range, piece.range) }
        : piece;
      continue;
    }
    if (pending) parts.push(stringLiteral(pending.text, pending.range));
    pending = undefined;
    parts.push(expressionOf(piece));
  }
  if (pending) parts.push(stringLiteral(pending.text, pending.range));
  return { kind: "template", parts, range };
}

function expressionOf(piece: Exclude<Piece, Text>): Expression {
  if (piece.kind === "interpolation") return piece.expression;
  const { range } = piece;
  if (piece.kind === "for") {
    const loop: For = { kind: "for", ...piece.header, value: assemble(piece.content, range), grouped: false, range };
    return { kind: "join", loop, range };
  }
  const whenTrue = assemble(piece.whenTrue, range);
  const whenFalse = assemble(piece.whenFalse, range);
  return { kind: "conditional", condition: piece.condition, whenTrue, whenFalse, range };
}

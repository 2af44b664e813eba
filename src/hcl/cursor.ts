import { fail } from "../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import { onLine, type Range } from "../diagnostics/range.ts";
import { type ScanInput, Scanner, type Token, type TokenKind } from "./scanner.ts";

const DESCRIPTIONS: Partial<Record<TokenKind, string>> = {
  end: "the end of the text",
  newline: "the end of the line",
  openQuote: "a string",
  openHeredoc: "a heredoc",
};

/** The parser's place among the tokens. It drops comments, and new lines where they mean nothing. */
export class Cursor {
  private readonly scanner: Scanner;
  private upcoming: Token | undefined;
  private depth = 0;
  private lastEnd = 0;

  constructor(
    readonly input: ScanInput,
    private newlinesMatter: boolean,
    start?: "code" | "template",
  ) {
    this.scanner = new Scanner(input, start);
  }

  peek(): Token {
    for (;;) {
      const token = this.upcoming ?? this.scan();
      this.upcoming = token.kind === "newline" && !this.newlinesMatter ? undefined : token;
      if (this.upcoming) return token;
    }
  }

  private scan(): Token {
    for (;;) {
      const token = this.scanner.next();
      if (token.kind !== "comment") return token;
      if (this.input.text[token.end - 1] === "\n") return { kind: "newline", start: token.start, end: token.end };
    }
  }

  take(): Token {
    const token = this.peek();
    this.upcoming = undefined;
    this.lastEnd = token.end;
    return token;
  }

  at(kind: TokenKind): boolean {
    return this.peek().kind === kind;
  }

  accept(kind: TokenKind): Token | undefined {
    return this.at(kind) ? this.take() : undefined;
  }

  acceptKeyword(keyword: string): Token | undefined {
    return this.at("name") && this.textOf(this.peek()) === keyword ? this.take() : undefined;
  }

  expect(kind: TokenKind, summary: string, wanted: string): Token {
    return this.accept(kind) ?? this.unexpected(summary, wanted);
  }

  /** Like `expect`, but blames the opening token when the text ends first. */
  expectClosing(kind: TokenKind, open: Token, summary: string, wanted: string): Token {
    if (this.at("end")) this.unclosed(open);
    return this.expect(kind, summary, wanted);
  }

  unclosed(open: Token): never {
    const detail = `Nothing closes this "${this.textOf(open)}".\n\nThe text ends ${onLine(this.rangeOf(this.peek()))}.`;
    fail("Unclosed bracket", detail, this.rangeOf(open));
  }

  unexpected(summary: string, wanted: string, advice = ""): never {
    const token = this.peek();
    const found = DESCRIPTIONS[token.kind] ?? `"${this.textOf(token).slice(0, 40)}"`;
    fail(summary, `Expected ${wanted}, but found ${found}. ${advice}`.trimEnd(), this.rangeOf(token));
  }

  /** Parses one level deeper. Inside brackets, `newlinesMatter` says what a new line means there. */
  nested<T>(open: Token, parse: () => T, newlinesMatter = this.newlinesMatter): T {
    checkLimit(LIMITS.nesting, ++this.depth, this.rangeOf(open));
    const outer = this.newlinesMatter;
    this.newlinesMatter = newlinesMatter;
    const result = parse();
    this.newlinesMatter = outer;
    this.depth--;
    return result;
  }

  skipNewlines(): void {
    while (this.at("newline")) this.take();
  }

  textOf(token: Token): string {
    return this.input.text.slice(token.start, token.end);
  }

  rangeOf(token: Token): Range {
    return this.input.range(token.start, token.end);
  }

  /** From the start of the token to the end of the last one taken. */
  rangeFrom(token: Token): Range {
    return this.input.range(token.start, this.lastEnd);
  }
}

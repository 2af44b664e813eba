import { fail } from "../diagnostics/diagnostic.ts";
import { checkLimit, LIMITS } from "../diagnostics/limits.ts";
import type { Range, SourceFile } from "../diagnostics/range.ts";
import type { Expression, JsonString, ObjectItem } from "./ast.ts";
import { CONSTANTS, readWholeExpression } from "./expression-parser.ts";
import { numberLiteral } from "./literals.ts";
import type { ScanInput } from "./scanner.ts";
import { readWholeTemplate } from "./template-parser.ts";

const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const BARE_WORD = /[\w+.-]*/y;
const SPACE = /[ \t\r\n]*/y;

/** The document as an expression, with every place kept, and repeated keys too: they declare several blocks. */
export function parseJsonSyntax(file: SourceFile): Expression {
  return new JsonParser(file).document();
}

class JsonParser {
  private position = 0;

  constructor(private readonly file: SourceFile) {}

  document(): Expression {
    const value = this.value(0);
    if (this.peek() !== undefined) this.unexpected("the end of the file");
    return value;
  }

  private skip(pattern: RegExp): void {
    pattern.lastIndex = this.position;
    if (pattern.test(this.file.text)) this.position = pattern.lastIndex;
  }

  private peek(): string | undefined {
    this.skip(SPACE);
    return this.file.text[this.position];
  }

  private accept(character: string): boolean {
    const found = this.peek() === character;
    if (found) this.position++;
    return found;
  }

  private rangeFrom(start: number): Range {
    return { file: this.file, start, end: this.position };
  }

  private unexpected(wanted: string): never {
    const found = this.peek();
    const advice = found === "/" || found === "#" ? ' JSON has no comments; a property named "//" can hold one.' : "";
    const description = found === undefined ? "the end of the file" : JSON.stringify(found);
    fail("Invalid JSON", `Expected ${wanted}, but found ${description}.${advice}`, this.rangeFrom(this.position));
  }

  private value(depth: number): Expression {
    const first = this.peek();
    const start = this.position;
    if (first === '"') return this.string();
    if (first !== "[" && first !== "{") return this.word();
    this.position++;
    checkLimit(LIMITS.nesting, depth + 1, this.rangeFrom(start));
    if (first === "[") {
      const items = this.items("]", () => this.value(depth + 1));
      return { kind: "tuple", items, range: this.rangeFrom(start) };
    }
    const items = this.items("}", () => this.property(depth + 1));
    return { kind: "object", items, uniqueKeys: true, range: this.rangeFrom(start) };
  }

  private items<T>(close: string, read: () => T): T[] {
    const open = this.rangeFrom(this.position - 1);
    const items: T[] = [];
    if (this.accept(close)) return items;
    for (;;) {
      items.push(read());
      if (this.accept(close)) return items;
      if (this.peek() === undefined) fail("Invalid JSON", `No "${close}" closes this before the file ends.`, open);
      if (!this.accept(",")) this.unexpected(`a comma or "${close}"`);
      const comma = this.rangeFrom(this.position - 1);
      if (this.peek() === close) fail("Invalid JSON", "JSON allows no comma after the last item. Remove it.", comma);
    }
  }

  private property(depth: number): ObjectItem {
    if (this.peek() !== '"') this.unexpected("the name of a property, in double quotes");
    const key = this.string();
    if (!this.accept(":")) this.unexpected('":" after the name of the property');
    return { key, value: this.value(depth) };
  }

  private word(): Expression {
    const start = this.position;
    this.skip(BARE_WORD);
    if (this.position === start) this.unexpected("a value");
    const text = this.file.text.slice(start, this.position);
    const range = this.rangeFrom(start);
    const value = CONSTANTS.get(text);
    if (value) return { kind: "literal", value, range };
    if (NUMBER.test(text)) return numberLiteral(text, range);
    fail("Invalid JSON", "This is not a JSON number, true, false or null. Text belongs in double quotes.", range);
  }

  private string(): JsonString {
    const { text } = this.file;
    const start = this.position;
    let end = start + 1;
    while (end < text.length && text[end] !== '"' && text[end] !== "\n") end += text[end] === "\\" ? 2 : 1;
    this.position = Math.min(end + 1, text.length);
    const range = this.rangeFrom(start);
    try {
      return new LazyString(JSON.parse(text.slice(start, this.position)), range);
    } catch {
      const detail = "This string has no closing quote on its line, an unknown escape, or a raw control character.";
      fail("Invalid JSON", detail, range);
    }
  }
}

class LazyString implements JsonString {
  readonly kind = "json";
  private template: Expression | undefined;

  constructor(
    readonly text: string,
    readonly range: Range,
  ) {}

  asTemplate(): Expression {
    this.template ??= readWholeTemplate(this.input());
    return this.template;
  }

  asExpression(): Expression {
    return readWholeExpression(this.input());
  }

  /** Escapes make the source longer than the text, so each character's place is worked out. */
  private input(): ScanInput {
    const { file, start, end } = this.range;
    const places: number[] = [];
    for (let at = start + 1; at < end; at++) {
      places.push(at);
      if (file.text[at] === "\\") at += file.text[at + 1] === "u" ? 5 : 1;
    }
    return { text: this.text, range: (from, to) => ({ file, start: places[from] ?? start, end: places[to] ?? end }) };
  }
}

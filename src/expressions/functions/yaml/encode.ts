import { formatNumber } from "../../../values/number-text.ts";
import { isMapping, isSequence, type MappingValue, type SequenceValue, type Value } from "../../../values/value.ts";
import { TextBuilder } from "../text-builder.ts";

// The layout is OpenTofu's to the byte, which no option of the yaml package gives.
const FOLD_AFTER_COLUMN = 80;
const LONGEST_INLINE_KEY = 128;
const LINE_BREAK = /[\n\r\u0085\u2028\u2029]/;
const UNPRINTABLE = /[^\n -~\u00a0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const NEEDS_ESCAPE = new RegExp(`${UNPRINTABLE.source}|${LINE_BREAK.source}|["\\\\]`, "gu");
const SPACE_AT_LINE_END = / (?:[\n\u2028\u2029]|$)/;
const ESCAPE_LETTERS = new Map([...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029'].map(withLetter));

function withLetter(character: string, index: number): [string, string] {
  return [character, '0abtnvfre"\\N_LP'.charAt(index)];
}

function escaped(character: string): string {
  const letter = ESCAPE_LETTERS.get(character);
  if (letter !== undefined) return `\\${letter}`;
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}

function quoted(text: string): string {
  return `"${text.replace(text.startsWith("\ufeff") ? /./gsu : NEEDS_ESCAPE, escaped)}"`;
}

function isFilled(value: Value): value is SequenceValue | MappingValue {
  return isSequence(value) ? value.items.length > 0 : isMapping(value) && value.entries.size > 0;
}

function plain(value: Value): string {
  if (value.kind === "number") return formatNumber(value.value);
  if (value.kind === "bool") return String(value.value);
  if (isSequence(value)) return "[]";
  return isMapping(value) ? "{}" : "null";
}

/** The value must be wholly known. */
export function encodeYaml(value: Value): string {
  const writer = new Writer();
  writer.node(value, isFilled(value) ? 0 : 2);
  writer.startLine(0);
  const isOpenEnded = value.kind === "number" || value.kind === "bool" || value.kind === "null";
  return isOpenEnded ? `${writer.output.text}...\n` : writer.output.text;
}

class Writer {
  readonly output = new TextBuilder();
  private column = 0;

  startLine(indent: number): void {
    if (this.column > 0) this.output.add("\n");
    this.column = 0;
    this.write(" ".repeat(indent));
  }

  /** Starts where the line now stands; `indent` is for the lines that follow. */
  node(value: Value, indent: number): void {
    if (value.kind === "string") this.string(value.value, indent);
    else if (!isFilled(value)) this.write(plain(value));
    else if (isSequence(value)) this.lines(value.items, indent, (item) => this.introduced("- ", item, indent));
    else this.lines([...value.entries], indent, ([key, item]) => this.entry(key, item, indent));
  }

  private write(text: string): void {
    this.output.add(text);
    this.column += text.length;
  }

  private lines<T>(parts: readonly T[], indent: number, write: (part: T) => void): void {
    for (const [index, part] of parts.entries()) {
      if (index > 0) this.startLine(indent);
      write(part);
    }
  }

  private introduced(indicator: string, value: Value, indent: number): void {
    this.write(indicator);
    this.node(value, indent + 2);
  }

  private entry(key: string, value: Value, indent: number): void {
    if (LINE_BREAK.test(key) || Buffer.byteLength(key) > LONGEST_INLINE_KEY) {
      this.write("? ");
      this.string(key, indent + 2);
      this.startLine(indent);
      this.introduced(": ", value, indent);
    } else if (isFilled(value)) {
      const inner = isSequence(value) ? indent : indent + 2;
      this.write(`${quoted(key)}:`);
      this.startLine(inner);
      this.node(value, inner);
    } else {
      this.introduced(`${quoted(key)}: `, value, indent);
    }
  }

  private string(text: string, indent: number): void {
    const suitsBlock = text.includes("\n") && !UNPRINTABLE.test(text) && !SPACE_AT_LINE_END.test(text);
    if (suitsBlock) this.block(text, indent);
    else this.folded(quoted(text), indent);
  }

  private block(text: string, indent: number): void {
    const indentHint = text.startsWith(" ") || LINE_BREAK.test(text.charAt(0)) ? "2" : "";
    const endsInBreak = LINE_BREAK.test(text.slice(-1));
    const endsInBlankLine = text.length === 1 || LINE_BREAK.test(text.slice(-2, -1));
    const keep = endsInBlankLine ? "+" : "";
    this.output.add(`|${indentHint}${endsInBreak ? keep : "-"}\n`);
    const margin = " ".repeat(indent);
    for (const [line] of text.matchAll(/[\n\u2028\u2029]+|[^\n\u2028\u2029]+/g)) {
      this.output.add(LINE_BREAK.test(line) ? line : margin + line);
    }
    this.column = endsInBreak ? 0 : indent;
  }

  /** Once past the margin, a line breaks at the first space of a run, unless that is next to a quote mark. */
  private folded(text: string, indent: number): void {
    for (const { 0: piece, index } of text.matchAll(/ +|[^ ]+/g)) {
      const isInside = index > 1 && index < text.length - 2;
      if (piece.startsWith(" ") && isInside && this.column > FOLD_AFTER_COLUMN) {
        this.startLine(indent);
        if (piece.length > 1) this.write(`\\${piece.slice(1)}`);
      } else {
        this.write(piece);
      }
    }
  }
}

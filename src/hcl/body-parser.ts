import { fail, type Report } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { type Attribute, addAttribute } from "./body.ts";
import type { Cursor } from "./cursor.ts";
import { readExpression } from "./expression-parser.ts";
import { unescapeQuoted } from "./literals.ts";
import { type NativeBlock, NativeBody } from "./native-body.ts";
import type { Token } from "./scanner.ts";

const ITEM_REQUIRED = "Argument or block definition required";

/** Reads up to the brace that closes `open`; without one, up to the end of the text. */
export function readBody(cursor: Cursor, report: Report, open?: Token): NativeBody {
  const attributes = new Map<string, Attribute>();
  const blocks: NativeBlock[] = [];
  for (cursor.skipNewlines(); !cursor.accept(open ? "}" : "end"); cursor.skipNewlines()) {
    if (open && cursor.at("end")) {
      fail("Unclosed configuration block", "This block has no closing brace.", cursor.rangeOf(open));
    }
    const name = readItemName(cursor);
    if (cursor.accept("=")) {
      addAttribute(attributes, readAttribute(cursor, name), report);
      endLine(cursor, "Missing newline after argument");
    } else {
      blocks.push(readBlock(cursor, name, report));
      endLine(cursor, "Missing newline after block definition");
    }
  }
  return new NativeBody(attributes, blocks, open ? cursor.rangeOf(open) : cursor.input.range(0, 0));
}

function readItemName(cursor: Cursor): Token {
  if (cursor.at("openQuote")) cursor.unexpected("Invalid argument name", "a name", "Write the name without quotes.");
  return cursor.expect("name", ITEM_REQUIRED, "the name of an argument or a block");
}

function endLine(cursor: Cursor, summary: string): void {
  if (cursor.at("end") || cursor.accept("newline")) return;
  cursor.unexpected(summary, "the end of the line", "Each argument and block stands on a line of its own.");
}

function readAttribute(cursor: Cursor, name: Token): Attribute {
  const expression = readExpression(cursor);
  return { name: cursor.textOf(name), expression, nameRange: cursor.rangeOf(name), range: cursor.rangeFrom(name) };
}

function readBlock(cursor: Cursor, type: Token, report: Report): NativeBlock {
  const labels: string[] = [];
  const labelRanges: Range[] = [];
  while (cursor.at("name") || cursor.at("openQuote")) {
    const first = cursor.take();
    labels.push(first.kind === "name" ? cursor.textOf(first) : readQuotedLabel(cursor));
    labelRanges.push(cursor.rangeFrom(first));
  }
  const range = cursor.rangeFrom(type);
  const open =
    labels.length === 0
      ? cursor.expect("{", ITEM_REQUIRED, '"=" and a value, or "{" on the same line')
      : cursor.expect("{", "Invalid block definition", '"{" on the same line as the labels');
  const isSingleLine = !cursor.at("newline") && !cursor.at("}") && !cursor.at("end");
  const body = cursor.nested(open, () =>
    isSingleLine ? readSingleLine(cursor, open) : readBody(cursor, report, open),
  );
  return { type: cursor.textOf(type), labels, body, typeRange: cursor.rangeOf(type), labelRanges, range };
}

function readQuotedLabel(cursor: Cursor): string {
  const text = cursor.accept("text");
  cursor.expect("closeQuote", "Invalid string literal", "a label of plain text");
  return text ? unescapeQuoted(cursor.textOf(text), cursor.rangeOf(text)) : "";
}

function readSingleLine(cursor: Cursor, open: Token): NativeBody {
  const summary = "Invalid single-argument block definition";
  const advice = 'A block on one line holds just one argument. For anything more, start a new line after "{".';
  const name = readItemName(cursor);
  if (!cursor.accept("=")) cursor.unexpected(summary, '"="', advice);
  const attribute = readAttribute(cursor, name);
  if (!cursor.accept("}")) cursor.unexpected(summary, '"}"', advice);
  return new NativeBody(new Map([[attribute.name, attribute]]), [], cursor.rangeOf(open));
}

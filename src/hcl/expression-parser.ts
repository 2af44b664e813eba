import { fail } from "../diagnostics/diagnostic.ts";
import { boolValue, nullValue, stringValue, type Value } from "../values/value.ts";
import type { BinaryOperator, CallNode, Expression, For, IndexStep, ObjectItem, TraversalStep } from "./ast.ts";
import { Cursor } from "./cursor.ts";
import { numberLiteral } from "./literals.ts";
import type { ScanInput, Token, TokenKind } from "./scanner.ts";
import { keywordOf } from "./static.ts";
import { readTemplate } from "./template-parser.ts";

const PRECEDENCE: Readonly<Record<BinaryOperator, number>> = {
  "||": 1,
  "&&": 2,
  "==": 3,
  "!=": 3,
  "<": 4,
  "<=": 4,
  ">": 4,
  ">=": 4,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  "%": 6,
};

export const CONSTANTS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ["true", boolValue(true)],
  ["false", boolValue(false)],
  ["null", nullValue()],
]);

const NO_STEPS: readonly TraversalStep[] = [];

function peekOperator(cursor: Cursor): BinaryOperator | undefined {
  const isOperator = (kind: TokenKind): kind is BinaryOperator => kind in PRECEDENCE;
  const { kind } = cursor.peek();
  return isOperator(kind) ? kind : undefined;
}

export function readWholeExpression(input: ScanInput): Expression {
  const cursor = new Cursor(input, false);
  const expression = readExpression(cursor);
  cursor.expect("end", "Extra characters after expression", "nothing more");
  return expression;
}

export function readExpression(cursor: Cursor): Expression {
  const start = cursor.peek();
  const condition = readOperations(cursor, 0);
  const question = cursor.accept("?");
  if (!question) return condition;
  return cursor.nested(question, () => {
    const whenTrue = readExpression(cursor);
    cursor.expect(":", "Missing false expression in conditional", '":" and the result for a false condition');
    const whenFalse = readExpression(cursor);
    return { kind: "conditional", condition, whenTrue, whenFalse, range: cursor.rangeFrom(start) };
  });
}

/** An operand and all the operators after it that bind tighter than `floor`. */
function readOperations(cursor: Cursor, floor: number): Expression {
  const start = cursor.peek();
  let first = readOperand(cursor);
  let operator = peekOperator(cursor);
  while (operator && PRECEDENCE[operator] > floor) {
    const level = PRECEDENCE[operator];
    const rest: { operator: BinaryOperator; operand: Expression }[] = [];
    while (operator && PRECEDENCE[operator] === level) {
      cursor.take();
      rest.push({ operator, operand: readOperations(cursor, level) });
      operator = peekOperator(cursor);
    }
    first = { kind: "binary", first, rest, range: cursor.rangeFrom(start) };
  }
  return first;
}

function readOperand(cursor: Cursor): Expression {
  const start = cursor.peek();
  if (start.kind === "-" || start.kind === "!") {
    cursor.take();
    const operand = cursor.nested(start, () => readOperand(cursor));
    return { kind: "unary", operator: start.kind, operand, range: cursor.rangeFrom(start) };
  }
  const source = readTerm(cursor);
  if (!cursor.at(".") && !cursor.at("[")) return source;
  const steps = readSteps(cursor);
  const range = cursor.rangeFrom(start);
  return source.kind === "variable"
    ? { kind: "variable", name: source.name, steps, range }
    : { kind: "access", source, steps, range };
}

function readSteps(cursor: Cursor): TraversalStep[] {
  const steps: TraversalStep[] = [];
  for (;;) {
    const open = cursor.accept(".") ?? cursor.accept("[");
    if (!open) return steps;
    if (open.kind === "[") steps.push(readBracketStep(cursor, open));
    else steps.push(cursor.accept("*") ? readLegacySplat(cursor, open) : readDotStep(cursor, open));
  }
}

function readDotStep(cursor: Cursor, dot: Token): TraversalStep {
  if (cursor.at("number")) return readLegacyIndex(cursor, dot);
  const name = cursor.expect("name", "Invalid attribute name", "the name of an attribute after the dot");
  return { kind: "attribute", name: cursor.textOf(name), range: cursor.rangeFrom(dot) };
}

function readLegacyIndex(cursor: Cursor, dot: Token): IndexStep {
  const token = cursor.take();
  const text = cursor.textOf(token);
  if (text.includes(".")) {
    const detail = `Two indexes in a row need brackets: [${text.split(".").join("][")}].`;
    fail("Invalid legacy index syntax", detail, cursor.rangeOf(token));
  }
  return { kind: "index", key: numberLiteral(text, cursor.rangeOf(token)), range: cursor.rangeFrom(dot) };
}

/** `.*` reaches only as far as the dots after it do. */
function readLegacySplat(cursor: Cursor, open: Token): TraversalStep {
  const each: TraversalStep[] = [];
  for (let dot = cursor.accept("."); dot; dot = cursor.accept(".")) {
    if (cursor.at("*")) cursor.unexpected("Nested splat expression not allowed", "a name", 'Use "[*]" to nest splats.');
    each.push(readDotStep(cursor, dot));
  }
  return { kind: "splat", each, range: cursor.rangeFrom(open) };
}

function readBracketStep(cursor: Cursor, open: Token): TraversalStep {
  if (cursor.accept("*")) {
    cursor.expect("]", "Missing close bracket on splat index", '"]"');
    const each = cursor.nested(open, () => readSteps(cursor));
    return { kind: "splat", each, range: cursor.rangeFrom(open) };
  }
  const key = readEnclosed(cursor, open, "]", "Missing close bracket on index");
  return { kind: "index", key, range: cursor.rangeFrom(open) };
}

function readEnclosed(cursor: Cursor, open: Token, close: TokenKind, summary: string): Expression {
  const read = (): Expression => {
    const inner = readExpression(cursor);
    cursor.expect(close, summary, `"${close}"`);
    return inner;
  };
  return cursor.nested(open, read, false);
}

function readTerm(cursor: Cursor): Expression {
  const token = cursor.peek();
  switch (token.kind) {
    case "name":
      return readNamed(cursor, cursor.take());
    case "number":
      return numberLiteral(cursor.textOf(cursor.take()), cursor.rangeOf(token));
    case "openQuote":
    case "openHeredoc":
      return readTemplate(cursor, cursor.take());
    case "(": {
      const inner = readEnclosed(cursor, cursor.take(), ")", "Unbalanced parentheses");
      return { kind: "wrapped", inner, range: cursor.rangeFrom(token) };
    }
    case "[":
      return cursor.nested(cursor.take(), () => readTuple(cursor, token), false);
    case "{":
      return readObject(cursor, cursor.take());
    default: {
      const advice =
        token.kind === "newline" ? "To continue an expression on the next line, put it in parentheses." : "";
      return cursor.unexpected("Invalid expression", "an expression", advice);
    }
  }
}

function readNamed(cursor: Cursor, token: Token): Expression {
  if (cursor.at("(") || cursor.at("::")) return readCall(cursor, token);
  const name = cursor.textOf(token);
  const range = cursor.rangeOf(token);
  const value = CONSTANTS.get(name);
  return value ? { kind: "literal", value, range } : { kind: "variable", name, steps: NO_STEPS, range };
}

function readCall(cursor: Cursor, first: Token): CallNode {
  let name = cursor.textOf(first);
  while (cursor.accept("::")) {
    name += `::${cursor.textOf(cursor.expect("name", "Missing function name", 'a name after "::"'))}`;
  }
  const nameRange = cursor.rangeFrom(first);
  const open = cursor.expect("(", "Missing open parenthesis", "the arguments of the function");
  const read = (): CallNode => {
    const args = readItems(cursor, ")");
    const expandFinal = cursor.accept("...") !== undefined;
    if (expandFinal) cursor.expect(")", "Missing closing parenthesis", '")", since only the last argument can expand');
    else cursor.expectClosing(")", open, "Missing argument separator", 'a comma or ")"');
    return { kind: "call", name, nameRange, args, expandFinal, range: cursor.rangeFrom(first) };
  };
  return cursor.nested(open, read, false);
}

function readItems(cursor: Cursor, close: TokenKind): Expression[] {
  const items: Expression[] = [];
  while (!cursor.at(close) && !cursor.at("end")) {
    items.push(readExpression(cursor));
    if (!cursor.accept(",")) break;
  }
  return items;
}

function readTuple(cursor: Cursor, open: Token): Expression {
  if (cursor.acceptKeyword("for")) return readFor(cursor, open);
  const items = readItems(cursor, "]");
  cursor.expectClosing("]", open, "Missing item separator", 'a comma or "]"');
  return { kind: "tuple", items, range: cursor.rangeFrom(open) };
}

function readObject(cursor: Cursor, open: Token): Expression {
  cursor.skipNewlines();
  if (cursor.acceptKeyword("for")) return cursor.nested(open, () => readFor(cursor, open), false);
  const read = (): Expression => {
    const items: ObjectItem[] = [];
    while (!cursor.at("}") && !cursor.at("end")) {
      items.push(readObjectItem(cursor));
      if (!cursor.accept(",") && !cursor.accept("newline")) break;
      cursor.skipNewlines();
    }
    cursor.expectClosing("}", open, "Missing attribute separator", 'a new line, a comma or "}"');
    return { kind: "object", items, range: cursor.rangeFrom(open) };
  };
  return cursor.nested(open, read, true);
}

function readObjectItem(cursor: Cursor): ObjectItem {
  const first = cursor.peek();
  const written = readExpression(cursor);
  if (!cursor.accept(":")) cursor.expect("=", "Missing key/value separator", '"=" and a value after the key');
  const isBareName = first.kind === "name" && (written.kind === "literal" || keywordOf(written) !== undefined);
  const key: Expression = isBareName
    ? { kind: "literal", value: stringValue(cursor.textOf(first)), range: written.range }
    : written;
  return { key, value: readExpression(cursor) };
}

const INVALID_FOR = "Invalid 'for' expression";

export type LoopHeader = Pick<For, "keyName" | "valueName" | "collection">;

/** What follows the keyword `for`, up to the end of the collection. */
export function readLoopHeader(cursor: Cursor): LoopHeader {
  const readName = (): string => cursor.textOf(cursor.expect("name", INVALID_FOR, "a name for the loop's variable"));
  const first = readName();
  const second = cursor.accept(",") ? readName() : undefined;
  if (!cursor.acceptKeyword("in")) cursor.unexpected(INVALID_FOR, '"in"');
  const collection = readExpression(cursor);
  return second === undefined ? { valueName: first, collection } : { keyName: first, valueName: second, collection };
}

function readFor(cursor: Cursor, open: Token): For {
  const makesObject = open.kind === "{";
  const header = readLoopHeader(cursor);
  cursor.expect(":", INVALID_FOR, '":" after the collection');
  const key = makesObject ? readExpression(cursor) : undefined;
  if (makesObject) cursor.expect("=>", INVALID_FOR, '"=>" and a value, since braces build an object');
  const value = readExpression(cursor);
  if (!makesObject && (cursor.at("=>") || cursor.at("..."))) {
    cursor.unexpected(
      INVALID_FOR,
      '"if" or "]"',
      "Brackets build a tuple, which has no keys. Use braces for an object.",
    );
  }
  const grouped = cursor.accept("...") !== undefined;
  const condition = cursor.acceptKeyword("if") ? readExpression(cursor) : undefined;
  const close = makesObject ? "}" : "]";
  cursor.expect(close, INVALID_FOR, `"${close}"`);
  return { kind: "for", ...header, key, value, condition, grouped, range: cursor.rangeFrom(open) };
}

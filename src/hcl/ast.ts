import type { Range } from "../diagnostics/range.ts";
import type { Value } from "../values/value.ts";

/**
 * An expression of the native or the JSON syntax. Runs of operators and of `.name` or `[key]` steps are flat lists,
 * so a tree is only as deep as its source is nested, and the parser bounds that.
 */
export type Expression =
  | Literal
  | VariableNode
  | Access
  | CallNode
  | Unary
  | Binary
  | Conditional
  | Tuple
  | ObjectConstructor
  | For
  | Template
  | TemplateJoin
  | Wrapped
  | JsonString;

interface Node {
  readonly range: Range;
}

/** A number, `true`, `false`, `null`, a string without interpolation, or a bare name used as an object key. */
export interface Literal extends Node {
  readonly kind: "literal";
  readonly value: Value;
}

/** A name and all the steps that follow it: `var.a[count.index].b`. */
export interface VariableNode extends Node {
  readonly kind: "variable";
  readonly name: string;
  readonly steps: readonly TraversalStep[];
}

/** Steps that follow anything but a name: `f(x)[0].b`. */
export interface Access extends Node {
  readonly kind: "access";
  readonly source: Expression;
  readonly steps: readonly TraversalStep[];
}

export type TraversalStep = AttributeStep | IndexStep | SplatStep;

export interface AttributeStep extends Node {
  readonly kind: "attribute";
  readonly name: string;
}

/** `[key]`, or the legacy `.0`. The key is static when it is a literal. */
export interface IndexStep extends Node {
  readonly kind: "index";
  readonly key: Expression;
}

/** `[*]` or `.*`. The steps in `each` apply to every element; steps after this one apply to the result. */
export interface SplatStep extends Node {
  readonly kind: "splat";
  readonly each: readonly TraversalStep[];
}

export interface CallNode extends Node {
  readonly kind: "call";
  /** With its namespace: `provider::aws::arn_parse`. */
  readonly name: string;
  readonly nameRange: Range;
  readonly args: readonly Expression[];
  /** The last argument is followed by `...`. */
  readonly expandFinal: boolean;
}

export interface Unary extends Node {
  readonly kind: "unary";
  readonly operator: "-" | "!";
  readonly operand: Expression;
}

export type BinaryOperator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%";

/** A run of operators of one precedence, applied from left to right. `rest` is never empty. */
export interface Binary extends Node {
  readonly kind: "binary";
  readonly first: Expression;
  readonly rest: readonly { readonly operator: BinaryOperator; readonly operand: Expression }[];
}

/** Also stands for `%{ if }`, whose branches are templates or string literals. */
export interface Conditional extends Node {
  readonly kind: "conditional";
  readonly condition: Expression;
  readonly whenTrue: Expression;
  readonly whenFalse: Expression;
}

export interface Tuple extends Node {
  readonly kind: "tuple";
  readonly items: readonly Expression[];
}

export interface ObjectItem {
  /** A key that is a variable with steps, such as `a.b`, is ambiguous without parentheses. */
  readonly key: Expression;
  readonly value: Expression;
}

export interface ObjectConstructor extends Node {
  readonly kind: "object";
  readonly items: readonly ObjectItem[];
  /** Set in the JSON syntax, where a repeated key is an error; in the native syntax the last one wins. */
  readonly uniqueKeys?: boolean;
}

export interface For extends Node {
  readonly kind: "for";
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expression;
  /** Present when the result is an object. */
  readonly key?: Expression;
  readonly value: Expression;
  readonly condition?: Expression;
  /** The value is followed by `...`. */
  readonly grouped: boolean;
}

/** The parts, each converted to a string, and concatenated. */
export interface Template extends Node {
  readonly kind: "template";
  readonly parts: readonly Expression[];
}

/** `%{ for }`: the strings of the loop's tuple, concatenated. */
export interface TemplateJoin extends Node {
  readonly kind: "join";
  readonly loop: For;
}

/** `(x)`, or a template that is one interpolation, `"${x}"`. Its value is that of `inner`, unconverted. */
export interface Wrapped extends Node {
  readonly kind: "wrapped";
  readonly inner: Expression;
}

/** A string of the JSON syntax. What it means depends on where it stands, so it is parsed on demand. */
export interface JsonString extends Node {
  readonly kind: "json";
  readonly text: string;
  /** Its meaning as a value. Memoised; throws a TufaError on bad syntax. */
  asTemplate(): Expression;
  /** Its meaning where a type, a keyword or a bare reference is expected. Throws a TufaError on bad syntax. */
  asExpression(): Expression;
}

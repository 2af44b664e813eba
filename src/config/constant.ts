import { fail } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../expressions/evaluate.ts";
import { constantScope } from "../expressions/scope.ts";
import type { Expression } from "../hcl/ast.ts";
import { stringLiteral } from "../hcl/literals.ts";
import { convert } from "../values/convert.ts";
import { ConversionError } from "../values/errors.ts";
import { boolType, stringType, type Type } from "../values/type.ts";
import type { Value } from "../values/value.ts";

const NOTHING = constantScope();

/** The value of an expression that may use neither references nor functions. JSON strings are plain text here. */
export function constantValue(expression: Expression): Value {
  return evaluate(withPlainStrings(expression), NOTHING);
}

function withPlainStrings(expression: Expression): Expression {
  if (expression.kind === "json") return stringLiteral(expression.text, expression.range);
  if (expression.kind === "tuple") return { ...expression, items: expression.items.map(withPlainStrings) };
  if (expression.kind !== "object") return expression;
  const items = expression.items.map(({ key, value }) => ({
    key: withPlainStrings(key),
    value: withPlainStrings(value),
  }));
  return { ...expression, items };
}

/** Converts the expression's value, or blames the expression. */
export function convertResult(value: Value, type: Type, expression: Expression): Value {
  try {
    return convert(value, type);
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    fail("Unsuitable value type", `This value does not fit: ${cause.message}.`, expression.range);
  }
}

export function constantString(expression: Expression): string {
  const value = convertResult(constantValue(expression), stringType, expression);
  return value.kind === "string" ? value.value : fail("Unsuitable value", "A string is required.", expression.range);
}

export function constantBool(expression: Expression): boolean {
  const value = convertResult(constantValue(expression), boolType, expression);
  return value.kind === "bool" ? value.value : fail("Unsuitable value", "Write true or false.", expression.range);
}

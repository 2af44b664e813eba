import assert from "node:assert/strict";
import { type Diagnostic, TufaError } from "../../src/diagnostics/diagnostic.ts";
import { evaluate } from "../../src/expressions/evaluate.ts";
import type { FunctionDefinition } from "../../src/expressions/function.ts";
import { createFunctions } from "../../src/expressions/functions/index.ts";
import { constantScope } from "../../src/expressions/scope.ts";
import { parseExpression } from "../../src/hcl/parse.ts";
import type { Value } from "../../src/values/value.ts";

const builtIn = createFunctions({ baseDir: ".", homeDir: ".", pure: true });

export const expressionOf = (text: string) => parseExpression({ name: "test.tf", text });

export function evaluateText(
  text: string,
  variables: Record<string, Value> = {},
  functions: Record<string, FunctionDefinition> = {},
): Value {
  const scope = constantScope(new Map(Object.entries(variables)), new Map([...builtIn, ...Object.entries(functions)]));
  return evaluate(expressionOf(text), scope);
}

export function diagnosticsOf(work: () => unknown): readonly Diagnostic[] {
  try {
    work();
  } catch (cause) {
    if (cause instanceof TufaError) return cause.diagnostics;
    throw cause;
  }
  return assert.fail("expected an error");
}

import { parseModuleSource } from "../addresses/module-source.ts";
import { parseConstraints } from "../addresses/version-constraints.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../expressions/evaluate.ts";
import type { Scope } from "../expressions/scope.ts";
import type { Expression } from "../hcl/ast.ts";
import { stringType } from "../values/type.ts";
import { convertResult } from "./constant.ts";
import type { ModuleCall } from "./declarations.ts";
import type { Caller, ModuleNode } from "./module-node.ts";

/** Evaluates a call's `source` and `version` in the module that makes it. */
export function evaluateSource(
  call: ModuleCall,
  { module, staticScope: scope }: ModuleNode,
): Pick<Caller, "source" | "sourceText" | "versionConstraint"> {
  const { range } = call.source;
  const sourceText = staticText(call.source, scope, "source");
  if (sourceText === undefined) fail("Invalid module source address", "The source cannot be null.", range);
  const source = parseModuleSource(sourceText, range, module.dialect.registry);
  const text = call.version && staticText(call.version, scope, "version");
  if (!call.version || text === undefined) return { source, sourceText };
  if (source.kind !== "registry") {
    const detail = 'Only a module from a registry can have a version. For a Git source, add "?ref=" to the address.';
    fail("Invalid registry module source address", detail, range);
  }
  parseConstraints(text, call.version.range);
  return { source, sourceText, versionConstraint: { text, range: call.version.range } };
}

/** Undefined for null. */
function staticText(expression: Expression, scope: Scope, argument: string): string | undefined {
  const value = convertResult(evaluate(expression, scope), stringType, expression);
  const summary = `Invalid module ${argument}`;
  if (value.marks !== 0) {
    fail(summary, `The ${argument} is stored and shown, so it cannot be sensitive or ephemeral.`, expression.range);
  }
  if (value.kind === "unknown") {
    fail(
      summary,
      `The ${argument} depends on a variable that has no value. Set it with -var or -var-file.`,
      expression.range,
    );
  }
  return value.kind === "string" ? value.value : undefined;
}

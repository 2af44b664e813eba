import { TufaError } from "../diagnostics/diagnostic.ts";
import { LimitError } from "../diagnostics/limits.ts";
import type { CallNode, Expression } from "../hcl/ast.ts";
import { plural } from "../support/plural.ts";
import { didYouMean } from "../support/suggest.ts";
import { ConversionError, ValueError } from "../values/errors.ts";
import { mark } from "../values/marks.ts";
import { describeOne } from "../values/type-relations.ts";
import { isSequence, unknownValue, type Value } from "../values/value.ts";
import type { Frame, Problem } from "./evaluation.ts";
import { explain } from "./explain.ts";
import {
  ArgumentError,
  callFunction,
  type ExpressionFunction,
  type FunctionDefinition,
  type LazyArgument,
  parameterAt,
  UnsuitableArgument,
} from "./function.ts";

const CORE = "core::";

export function evaluateCall(node: CallNode, frame: Frame): Value {
  const isCore = node.name.startsWith(CORE) && !node.name.includes("::", CORE.length);
  const name = isCore ? node.name.slice(CORE.length) : node.name;
  const fatalBefore = frame.run.fatal.length;
  const callee = frame.function(name);
  if (!callee) return frame.run.fatal.length > fatalBefore ? unknownValue() : refuseUnknown(name, node, frame);
  const sources = node.expandFinal ? expand(node, frame) : node.args;
  if (!sources || !checkCount(callee, sources, node, frame)) return unknownValue();
  if ("callLazily" in callee) return callLazily(callee, sources, node, frame);

  const start = frame.checkpoint;
  const args: Value[] = [];
  for (const source of sources) args.push(frame.value(source));
  if (frame.failedSince(start)) return unknownValue();
  try {
    return callFunction(callee, args);
  } catch (cause) {
    return reportFailure(cause, { callee, sources, args, node }, frame);
  }
}

function refuseUnknown(name: string, node: CallNode, frame: Frame): Value {
  const names = [...frame.scope.functionNames()];
  if (names.length === 0)
    return frame.fail(node, "Function calls not allowed", "Only a constant value can stand here.");
  const detail = `There is no function "${node.name}".${didYouMean(name, names)}`;
  return frame.fail(node, "Call to unknown function", detail, node.nameRange);
}

/** The arguments with the last one spread out; undefined when its elements are not known, or it has none to give. */
function expand(node: CallNode, frame: Frame): readonly Expression[] | undefined {
  const last = node.args.at(-1);
  if (!last) return node.args;
  const start = frame.checkpoint;
  const value = frame.value(last);
  if (frame.failedSince(start)) return undefined;
  if (isSequence(value)) {
    const spread = value.items.map(
      (item): Expression => ({ kind: "literal", value: mark(item, value.marks), range: last.range }),
    );
    return node.args.slice(0, -1).concat(spread);
  }
  const mayBeSequence = ["dynamic", "list", "set", "tuple"].includes(value.type.kind);
  if (value.kind === "unknown" && mayBeSequence) return undefined;
  const found = value.kind === "null" ? "null" : describeOne(value.type);
  frame.fail(
    last,
    "Invalid expanding argument value",
    `Only a list, set or tuple can be expanded, and this is ${found}.`,
  );
  return undefined;
}

function checkCount(callee: FunctionDefinition, sources: readonly Expression[], node: CallNode, frame: Frame): boolean {
  const { parameters, variadic } = callee;
  const missing = parameters[sources.length];
  const extra = variadic ? undefined : sources[parameters.length];
  if (!missing && !extra) return true;
  const count = `${variadic ? "at least " : ""}${plural(parameters.length, "argument")}`;
  if (missing)
    frame.fail(node, "Not enough function arguments", `${node.name} takes ${count}; "${missing.name}" is missing.`);
  else frame.fail(node, "Too many function arguments", `${node.name} takes ${count}.`, extra?.range);
  return false;
}

function callLazily(callee: ExpressionFunction, sources: readonly Expression[], node: CallNode, frame: Frame): Value {
  const caught: Problem[][] = [];
  const args = sources.map(
    (expression): LazyArgument => ({
      expression,
      evaluate() {
        const start = frame.checkpoint;
        const value = frame.value(expression);
        if (frame.failedSince(start)) throw new TufaError(explain(frame.takeBack(start)));
        return value;
      },
      attempt() {
        const start = frame.checkpoint;
        const value = frame.value(expression);
        if (!frame.failedSince(start)) return value;
        caught.push(frame.takeBack(start));
        return undefined;
      },
    }),
  );
  try {
    return callee.callLazily(args);
  } catch (cause) {
    const value = reportFailure(cause, { callee, sources, args: [], node }, frame);
    for (const problem of caught.flat()) frame.run.problems.push(problem);
    return value;
  }
}

interface FailedCall {
  readonly callee: FunctionDefinition;
  readonly sources: readonly Expression[];
  readonly args: readonly Value[];
  readonly node: CallNode;
}

const WITHHELD = "the reason is not shown, because an argument is sensitive or ephemeral";

/** Records an error of the language, and throws anything else on. A function's own words may quote its arguments. */
function reportFailure(cause: unknown, { callee, sources, args, node }: FailedCall, frame: Frame): Value {
  if (cause instanceof LimitError && !cause.diagnostics[0]?.range) throw new LimitError(cause.limit, node.range);
  if (!(cause instanceof TufaError) || cause instanceof LimitError) throw cause;
  const isSecret =
    !(cause instanceof UnsuitableArgument) && (frame.isSecret || args.some((arg) => arg.deepMarks !== 0));
  // A secret first argument may be the very template that the diagnostics point into.
  if (cause instanceof ValueError || (isSecret && (frame.isSecret || args[0]?.deepMarks))) {
    const reason = isSecret ? WITHHELD : describeReason(cause);
    const parameter = cause instanceof ArgumentError ? parameterAt(callee, cause.index) : undefined;
    const source = cause instanceof ArgumentError ? sources[cause.index] : undefined;
    if (!parameter || !source) return frame.fail(node, "Error in function call", `${node.name} failed: ${reason}.`);
    const detail = `Invalid value for "${parameter.name}" in the call to ${node.name}: ${reason}.`;
    return frame.fail(source.kind === "literal" ? node : source, "Invalid function argument", detail, source.range);
  }
  for (const diagnostic of cause.diagnostics) {
    const shown = isSecret
      ? { ...diagnostic, detail: `${node.name} failed: ${WITHHELD}.`, values: undefined }
      : diagnostic;
    frame.report(node, { ...shown, range: diagnostic.range ?? node.range });
  }
  return unknownValue();
}

function describeReason(cause: TufaError): string {
  return (cause instanceof ConversionError ? cause.describe() : cause.message).replace(/\.$/, "");
}

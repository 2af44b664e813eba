import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { sourceText } from "../diagnostics/range.ts";
import type { Expression, VariableNode } from "../hcl/ast.ts";
import { plural } from "../support/plural.ts";
import { formatNumber } from "../values/number-text.ts";
import { describeOne } from "../values/type-relations.ts";
import { childAt, EPHEMERAL, isMapping, SENSITIVE, type Value } from "../values/value.ts";
import type { Frame, Problem } from "./evaluation.ts";
import { freeVariables, referenceOf } from "./references.ts";

const MAX_VALUES = 10;
const MAX_SHOWN_LENGTH = 200;

/** The diagnostics to show: each mistake once, however often a loop met it, with the values that it referred to. */
export function explain(problems: readonly Problem[], fatal: readonly Diagnostic[] = []): Diagnostic[] {
  const seen = new Set<string>();
  const isNew = ({ summary, range }: Diagnostic): boolean => {
    const key = `${range?.file.name}:${range?.start}:${range?.end}:${summary}`;
    return !seen.has(key) && Boolean(seen.add(key));
  };
  return [...fatal.filter(isNew), ...problems.filter((problem) => isNew(problem.diagnostic)).map(withValues)];
}

function withValues({ diagnostic: bare, expression, frame, suggest }: Problem): Diagnostic {
  const diagnostic = suggest ? { ...bare, detail: bare.detail + suggest() } : bare;
  // One that comes from inside a template file has its own values.
  if (diagnostic.range?.file !== expression.range.file) return diagnostic;
  const values = describeReferences(expression, frame);
  return values.length === 0 ? diagnostic : { ...diagnostic, values };
}

export function describeReferences(expression: Expression, frame: Frame): { traversal: string; statement: string }[] {
  const statements = new Map<string, string>();
  for (const variable of freeVariables(expression)) {
    if (statements.size === MAX_VALUES) break;
    const found = describeVariable(variable, frame);
    if (found) statements.set(found.traversal, found.statement);
  }
  return Array.from(statements, ([traversal, statement]) => ({ traversal, statement }));
}

/** The longest static part of a reference that has a value: `var.a` where `var.a.b` is what failed. */
function describeVariable(variable: VariableNode, frame: Frame): { traversal: string; statement: string } | undefined {
  const reference = referenceOf(variable);
  const local = frame.loopVariable(variable.name);
  const resolved = local ? { value: local, consumed: 0 } : frame.lookup(reference);
  if (!resolved) return undefined;
  let { value, consumed } = resolved;
  let marks = value.marks;
  for (const step of reference.steps.slice(consumed)) {
    const child = childAt(value, step);
    if (!child) break;
    value = child;
    marks |= child.marks;
    consumed++;
  }
  const end = variable.steps[consumed - 1]?.range.end ?? variable.range.start + variable.name.length;
  const traversal = sourceText({ ...variable.range, end });
  if (marks & EPHEMERAL) return { traversal, statement: "has an ephemeral value" };
  if (marks & SENSITIVE || (local && frame.isSecret)) return { traversal, statement: "has a sensitive value" };
  return { traversal, statement: `is ${describeValue(value)}` };
}

export function describeValue(value: Value): string {
  switch (value.kind) {
    case "null":
      return "null";
    case "unknown":
      return `${value.type.kind === "dynamic" ? "" : `${describeOne(value.type)}, `}known only after apply`;
    case "bool":
      return String(value.value);
    case "number":
      return shorten(formatNumber(value.value));
    case "string":
      return JSON.stringify(shorten(value.value));
    default: {
      const count = isMapping(value) ? value.entries.size : value.items.length;
      const noun = value.kind === "object" ? "attribute" : "element";
      return `${describeOne(value.type)} with ${count === 0 ? `no ${noun}s` : plural(count, noun)}`;
    }
  }
}

function shorten(text: string): string {
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}...` : text;
}

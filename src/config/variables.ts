import { fail, type Report, warning } from "../diagnostics/diagnostic.ts";
import { onLine, type Range, secluded } from "../diagnostics/range.ts";
import { convertToConstraint, type TypeConstraint } from "../expressions/type-constraint.ts";
import type { Expression } from "../hcl/ast.ts";
import { expressionAt, keyText } from "../hcl/static.ts";
import { didYouMean } from "../support/suggest.ts";
import { ConversionError } from "../values/errors.ts";
import { mark } from "../values/marks.ts";
import { formatPath, typeAtStep } from "../values/path.ts";
import type { Type } from "../values/type.ts";
import { EPHEMERAL, type Marks, SENSITIVE, type Value } from "../values/value.ts";
import type { Variable } from "./declarations.ts";

/** A value for a variable, as it was supplied. */
export interface GivenValue {
  readonly value: Value;
  /** What it was written as, if in a file. Errors point at the part of it that is at fault. */
  readonly expression?: Expression;
  readonly range?: Range;
  /** Its whole assignment in a variable file, where the rest of the line may hold other variables' secrets. */
  readonly assignment?: Range;
  /** Where else it came from, such as "the -var option". */
  readonly origin?: string;
}

export interface Misfit {
  /** The place inside the value, such as `["web"].weight`. */
  readonly path: string;
  readonly reason: string;
  readonly range?: Range;
  /** A paragraph that says where the whole value starts, if that is on another line than `range`. */
  readonly context: string;
}

/** The value with the constraint's defaults filled in, converted to its type. */
export function conformValue(
  value: Value,
  constraint: TypeConstraint,
  expression: Expression | undefined,
  refuse: (misfit: Misfit) => never,
): Value {
  try {
    return convertToConstraint(value, constraint);
  } catch (cause) {
    if (!(cause instanceof ConversionError)) throw cause;
    // The keys of a sensitive value may be part of the secret.
    const path = value.deepMarks === 0 ? formatPath(cause.path, constraint.type) : "";
    const range = expression && expressionAt(expression, cause.path).range;
    const start = expression && onLine(expression.range);
    const context = range && start !== onLine(range) ? `\n\nThe whole value starts ${start}.` : "";
    return refuse({ path, reason: cause.message, range, context });
  }
}

/** The marks that a variable or output puts on its value. */
export function declaredMarks({ sensitive, ephemeral }: Pick<Variable, "sensitive" | "ephemeral">): Marks {
  return (sensitive ? SENSITIVE : 0) | (ephemeral ? EPHEMERAL : 0);
}

/** The value that the variable has inside its module. `address` is what errors call the variable. */
export function prepareVariable(
  variable: Variable,
  given: GivenValue | undefined,
  address = `var.${variable.name}`,
): Value {
  const supplied = given && conformGiven(variable, given, address);
  const isUnset = supplied === undefined || (supplied.kind === "null" && !variable.nullable);
  const value = isUnset ? variable.default : supplied;
  if (value) return mark(value, declaredMarks(variable));
  const detail = `${address} has no default, so it needs a value${given ? " other than null" : ""}.`;
  const range = given?.range ?? given?.expression?.range ?? variable.range;
  fail("Required variable not set", detail, given?.assignment ? secluded(range, given.assignment) : range);
}

function conformGiven(variable: Variable, given: GivenValue, address: string): Value {
  const whole = given.range ?? given.expression?.range;
  if (given.value.deepMarks & EPHEMERAL && !variable.ephemeral) {
    const detail = `The value for ${address} is ephemeral. To accept it, declare the variable with ephemeral = true.`;
    fail("Variable does not allow ephemeral value", detail, whole ?? variable.range);
  }
  return conformValue(given.value, variable.constraint, given.expression, (misfit) => {
    const summary = "Invalid value for input variable";
    const range = misfit.range ?? whole;
    const isSecret = variable.sensitive || variable.ephemeral;
    const problem = `${address}${isSecret ? "" : misfit.path}: ${misfit.reason}.`;
    if (range && !isSecret) {
      const detail = `${problem}\n\nThe variable is declared ${onLine(variable.range)}.`;
      fail(summary, detail, given.assignment ? secluded(range, given.assignment) : range);
    }
    // Pointing at the line that supplied a secret would print it.
    const origin = range ? `is given ${onLine(range)}` : `came from ${given.origin ?? "outside the configuration"}`;
    fail(summary, `${problem}\n\nThe value ${origin}.`, variable.range);
  });
}

/** Conversion silently drops attributes that an object type lacks. One that is written out is probably misspelt. */
export function warnOfIgnoredAttributes(expression: Expression, type: Type, report: Report): void {
  if (expression.kind === "tuple") {
    for (const [index, item] of expression.items.entries()) {
      const itemType = type.kind === "object" ? undefined : typeAtStep(type, index);
      if (itemType) warnOfIgnoredAttributes(item, itemType, report);
    }
  }
  if (expression.kind !== "object") return;
  for (const { key, value } of expression.items) {
    if (type.kind === "map") warnOfIgnoredAttributes(value, type.element, report);
    const name = keyText(key);
    if (type.kind !== "object" || name === undefined || name.includes("${")) continue;
    const attributeType = type.attributes.get(name);
    if (attributeType) {
      warnOfIgnoredAttributes(value, attributeType, report);
    } else {
      const detail = `The variable's type has no attribute "${name}" here.${didYouMean(name, type.attributes.keys())}`;
      report(warning("Object attribute is ignored", detail, key.range));
    }
  }
}

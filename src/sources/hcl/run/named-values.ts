// Variables, outputs and checks.
import { declaredMarks, type GivenValue, prepareVariable } from "../../../config/variables.ts";
import { fail, warning } from "../../../diagnostics/diagnostic.ts";
import { applyDefaults } from "../../../expressions/type-constraint.ts";
import { Mismatch, tryConvert } from "../../../values/convert.ts";
import { mark } from "../../../values/marks.ts";
import { withoutOptional } from "../../../values/type-relations.ts";
import { EPHEMERAL, nullValue, SENSITIVE, unknownValue, type Value } from "../../../values/value.ts";
import type { CheckVertex, OutputVertex, VariableVertex } from "../graph/vertex.ts";
import { severityIn, tryConditions, validateAsserts } from "./conditions.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { withName } from "./scope.ts";

/** From the user, the module call, or the program that calls the module. */
async function givenTo(instance: ModuleInstance, vertex: VariableVertex): Promise<GivenValue | undefined> {
  const { declaration, argument } = vertex;
  const { origin, evaluation } = instance;
  if (origin) {
    if (!argument) return undefined;
    return { value: await instance.evaluate(argument, origin.scope), range: argument.range, expression: argument };
  }
  if (instance.path.length > 0) {
    const input = await evaluation.caller?.input(declaration.name);
    evaluation.note(vertex, input?.dependencies ?? []);
    return input;
  }
  const given = evaluation.options.variables.get(declaration.name);
  if (given && declaration.deprecated !== undefined) {
    const detail = `${vertex.name} is deprecated: ${declaration.deprecated}`;
    evaluation.host.report(warning("Deprecated variable used from the root module", detail, declaration.range));
  }
  return given;
}

export async function computeVariable(instance: ModuleInstance, vertex: VariableVertex): Promise<Value> {
  const { declaration } = vertex;
  const { origin, evaluation } = instance;
  const { host } = evaluation;
  const anyValue = (): Value =>
    mark(unknownValue(withoutOptional(declaration.constraint.type)), declaredMarks(declaration));
  const address = instance.nameOf(`var.${declaration.name}`);
  const given = await givenTo(instance, vertex);
  const isRoot = instance.path.length === 0;
  const isValidating = host.purpose === "validate";
  const mayBeUnset = host.purpose === "evaluate" || host.purpose === "survey";
  const isOpen = isRoot && (isValidating || (mayBeUnset && !given && !declaration.default));
  const value = isOpen ? anyValue() : prepareVariable(declaration, given, address);
  if (declaredMarks(declaration) !== 0) evaluation.options.secrets?.add(value);

  if (declaration.validations.length > 0) {
    // The line of a variable file, or of a sensitive argument, may hold a secret.
    const shown = origin && declaredMarks(declaration) === 0 ? given?.range : undefined;
    await tryConditions(instance, {
      rules: declaration.validations,
      scope: withName(instance.scope, "var", declaration.name, value),
      verdicts: evaluation.checks.open(vertex, address),
      summary: "Invalid value for variable",
      severity: "error",
      subject: shown ?? declaration.range,
      givenAt: shown ? undefined : given?.range,
    });
  }
  // A module is validated for whatever it might be given.
  return isValidating ? anyValue() : value;
}

export async function computeOutput(instance: ModuleInstance, vertex: OutputVertex): Promise<Value> {
  const { name, preconditions, expression, constraint, sensitive, ephemeral, range } = vertex.declaration;
  if (preconditions.length > 0) {
    await tryConditions(instance, {
      rules: preconditions,
      scope: instance.scope,
      verdicts: instance.evaluation.checks.open(vertex, instance.nameOf(`output.${name}`)),
      summary: "Module output value precondition failed",
      severity: severityIn(instance),
    });
  }
  const isCalled = instance.path.length > 0;
  if (ephemeral && !isCalled) {
    fail("Invalid output configuration", "A root output is stored, so it cannot be ephemeral.", range);
  }
  const evaluated = await instance.evaluate(expression);
  const value = constraint ? tryConvert(applyDefaults(evaluated, constraint), constraint.type) : evaluated;
  if (value instanceof Mismatch) {
    return fail(
      "Invalid output value",
      `${value.toError(constraint?.type ?? evaluated.type).describe(`output.${name}`)}.`,
      expression.range,
    );
  }
  if (value.deepMarks & EPHEMERAL && !ephemeral) {
    const remedy = isCalled ? "Declare it with ephemeral = true." : "A root output is stored, so it never can.";
    fail(
      "Output does not allow ephemeral value",
      `The output "${name}" cannot hold an ephemeral value. ${remedy}`,
      expression.range,
    );
  }
  if (value.deepMarks & SENSITIVE && !sensitive && !isCalled) {
    const detail = `The output "${name}" holds a sensitive value. To export it all the same, declare it with sensitive = true.`;
    fail("Output refers to sensitive values", detail, range);
  }
  if (sensitive || ephemeral) instance.evaluation.options.secrets?.add(value);
  return mark(value, declaredMarks(vertex.declaration));
}

export async function computeCheck(instance: ModuleInstance, vertex: CheckVertex): Promise<Value> {
  const { name, asserts, data } = vertex.declaration;
  if (instance.evaluation.host.purpose === "validate") {
    await validateAsserts(instance, asserts);
    return nullValue();
  }
  const verdicts = instance.evaluation.checks.open(vertex, instance.nameOf(`check.${name}`));
  const own = data === undefined ? undefined : instance.graph.vertices.get(data);
  const outcome = own && instance.outcomes.get(own)?.get(undefined);
  const problem = outcome?.status === "planned" ? outcome.problem : undefined;
  if (problem !== undefined) verdicts.add("fail", problem);
  else {
    const conditions = { rules: asserts, scope: instance.scope, verdicts, summary: "Check block assertion failed" };
    await tryConditions(instance, { ...conditions, severity: "warning" });
  }
  return nullValue();
}

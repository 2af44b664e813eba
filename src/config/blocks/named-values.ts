import { error, fail, type Report } from "../../diagnostics/diagnostic.ts";
import { references } from "../../expressions/references.ts";
import { parseTypeConstraint, type TypeConstraint } from "../../expressions/type-constraint.ts";
import type { Expression } from "../../hcl/ast.ts";
import { type Block, type BodySchema, ignoreProblems } from "../../hcl/body.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { keywordOf, literalText } from "../../hcl/static.ts";
import { dynamicType, listType, mapType } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { constantBool, constantString, constantValue } from "../constant.ts";
import type { CheckRule, Local, Output, Variable } from "../declarations.ts";
import { refuseInOverride } from "../overrides.ts";
import { conformValue, warnOfIgnoredAttributes } from "../variables.ts";
import { BlockReader, NAME_RULE } from "./block-reader.ts";
import { decodeDependsOn, decodeRules } from "./meta-arguments.ts";
import { RESERVED_VARIABLE_NAMES } from "./module-call.ts";

const SHARED_ARGUMENTS = ["description", "type", "sensitive", "ephemeral", "deprecated"];

const VARIABLE: BodySchema = {
  attributes: [...SHARED_ARGUMENTS, "default", "nullable", "const"],
  blocks: { validation: [] },
};

const OUTPUT: BodySchema = {
  attributes: [...SHARED_ARGUMENTS, "value", "depends_on"],
  required: ["value"],
  blocks: { precondition: [], postcondition: [] },
};

function decodeShared(
  reader: BlockReader,
): Pick<Output, "description" | "sensitive" | "ephemeral" | "deprecated" | "range"> {
  return {
    description: reader.read("description", constantString),
    sensitive: reader.flag("sensitive"),
    ephemeral: reader.flag("ephemeral"),
    deprecated: reader.read("deprecated", (expression) => decodeDeprecation(expression, reader.block)),
    range: reader.block.range,
  };
}

function decodeDeprecation(expression: Expression, block: Block): string {
  const message = constantString(expression);
  if (message.trim() !== "") return message;
  const range = block.type === "variable" ? block.range : expression.range;
  fail("Invalid `deprecated` value", 'The message in "deprecated" must not be empty. Say what to use instead.', range);
}

function decodeType(expression: Expression): TypeConstraint {
  if (literalText(expression) !== undefined) {
    const detail = "A type is written without quotes, as in string, list(string) or map(string).";
    fail("Invalid quoted type constraints", detail, expression.range);
  }
  const keyword = keywordOf(expression);
  if (keyword === "list") return { type: listType(dynamicType) };
  if (keyword === "map") return { type: mapType(dynamicType) };
  return parseTypeConstraint(expression);
}

export function decodeVariable(block: Block, report: Report): Variable {
  const reader = BlockReader.whole(block, VARIABLE, report);
  const name = reader.name(0, "variable name");
  if (RESERVED_VARIABLE_NAMES.includes(name)) {
    const detail = `"${name}" has a meaning of its own in module blocks, so no variable can have that name.`;
    report(error("Invalid variable name", detail, block.labelRanges[0]));
  }
  const declaredType = reader.read("type", decodeType);
  const variable = {
    name,
    ...decodeShared(reader),
    constraint: declaredType ?? { type: dynamicType },
    textIsLiteral: !declaredType || ["string", "number", "bool"].includes(declaredType.type.kind),
    nullable: reader.flag("nullable", true),
    isConst: reader.read("const", constantBool),
    validations: decodeRules(reader.blocks("validation"), report),
  };
  if (variable.isConst && (variable.sensitive || variable.ephemeral)) {
    const detail = "A const variable's value may be stored and shown, so it cannot be sensitive or ephemeral.";
    report(error("Invalid const variable", detail, block.range));
  }
  for (const rule of variable.validations) checkValidation(rule, name, report);
  return { ...variable, default: reader.read("default", (expression) => decodeDefault(expression, variable, reader)) };
}

function decodeDefault(expression: Expression, variable: Variable, { report }: BlockReader): Value {
  const value = conformDefault(constantValue(expression), variable, expression);
  warnOfIgnoredAttributes(expression, variable.constraint.type, report);
  return value;
}

/** Without an expression, errors point at `variable.range`. */
function conformDefault(given: Value, variable: Variable, expression?: Expression): Value {
  const summary = "Invalid default value for variable";
  const value = conformValue(given, variable.constraint, expression, ({ path, reason, range, context }) => {
    const detail = `The default does not fit the type: var.${variable.name}${path}: ${reason}.${context}`;
    fail(summary, detail, range ?? variable.range);
  });
  if (value.kind !== "null" || variable.nullable) return value;
  fail(summary, "The default cannot be null when nullable is false.", expression?.range ?? variable.range);
}

/**
 * Unlike other blocks, each is decoded by itself first, so a default passes through every type that it meets.
 * The defaults of `optional()` stay those of the original type, as in OpenTofu.
 */
export function overrideVariable(base: Variable, block: Block, report: Report): Variable {
  const { attributes, blocks } = block.body.partialContent(VARIABLE, ignoreProblems);
  for (const validation of blocks) refuseInOverride(validation, report);
  const override = decodeVariable(block, report);
  const setting = (name: string): Variable => (attributes.has(name) ? override : base);
  const merged = {
    ...base,
    description: setting("description").description,
    sensitive: setting("sensitive").sensitive,
    ephemeral: setting("ephemeral").ephemeral,
    deprecated: setting("deprecated").deprecated,
    nullable: setting("nullable").nullable,
    isConst: setting("const").isConst,
    textIsLiteral: setting("type").textIsLiteral,
    constraint: { ...base.constraint, type: setting("type").constraint.type },
  };
  const given = setting("default").default;
  return { ...merged, default: given && conformDefault(given, { ...merged, range: block.range }) };
}

function checkValidation({ condition }: CheckRule, name: string, report: Report): void {
  if (references(condition).some(({ root, steps }) => root === "var" && steps[0] === name)) return;
  const detail = `The condition must refer to var.${name}, the value that it checks.`;
  report(error("Invalid variable validation condition", detail, condition.range));
}

export function decodeOutput(block: Block, report: Report): Output | undefined {
  const reader = BlockReader.whole(block, OUTPUT, report);
  for (const { typeRange } of reader.blocks("postcondition")) {
    report(error("Postconditions are not allowed", "An output can have only preconditions.", typeRange));
  }
  const output = {
    name: reader.name(0, "output name"),
    ...decodeShared(reader),
    constraint: reader.read("type", decodeType),
    dependsOn: decodeDependsOn(reader),
    preconditions: decodeRules(reader.blocks("precondition"), report),
  };
  const expression = reader.expression("value");
  return expression && { ...output, expression };
}

export function decodeLocals(block: Block, report: Report): Local[] {
  return [...block.body.attributes(report).values()].map(({ name, expression, nameRange, range }) => {
    if (!isIdentifier(name)) report(error("Invalid local value name", NAME_RULE, nameRange));
    return { name, expression, range };
  });
}

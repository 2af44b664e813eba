import { quoteKey } from "../../addresses/resource.ts";
import { type Diagnostic, throwOrReport } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../expressions/evaluate.ts";
import type { ValueFunction } from "../../expressions/function.ts";
import { declare, param, reject } from "../../expressions/functions/declare.ts";
import { rejectNested } from "../../expressions/functions/nested-errors.ts";
import { TextBuilder } from "../../expressions/functions/text-builder.ts";
import { constantScope } from "../../expressions/scope.ts";
import { isIdentifier } from "../../hcl/characters.ts";
import { layOut } from "../../hcl/format-layout.ts";
import { parseNativeFile } from "../../hcl/parse.ts";
import { isInfinite } from "../../values/number.ts";
import { primitiveText } from "../../values/primitive-text.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { isMapping, isSequence, type MappingValue, objectValue, type Value } from "../../values/value.ts";

function writeValue(output: TextBuilder, value: Value): void {
  if (isSequence(value)) {
    output.add("[");
    for (const [index, item] of value.items.entries()) {
      if (index > 0) output.add(", ");
      writeValue(output, item);
    }
    output.add("]");
  } else if (isMapping(value)) {
    output.add(value.entries.size > 0 ? "{\n" : "{");
    writeEntries(output, value);
    output.add("}");
  } else {
    output.add(scalarText(value));
  }
}

function scalarText(value: Value): string {
  if (value.kind === "unknown") reject("every part of the value must be known", 0);
  if (value.kind === "number" && isInfinite(value.value)) reject("infinity has no literal", 0);
  return primitiveText(value, quoteKey) ?? "null";
}

function writeEntries(output: TextBuilder, { entries }: MappingValue): void {
  for (const [key, value] of entries) {
    output.add(`${isIdentifier(key) ? key : quoteKey(key)} = `);
    writeValue(output, value);
    output.add("\n");
  }
}

function formatted<T>(write: (output: TextBuilder, value: T) => void, value: T): string {
  const output = new TextBuilder();
  write(output, value);
  return layOut({ name: "tfvars", text: output.text });
}

function decodeTfvars(text: string): Value {
  try {
    const problems: Diagnostic[] = [];
    const attributes = parseNativeFile({ name: "tfvars", text }).attributes((problem) => problems.push(problem));
    throwOrReport(problems, () => undefined);
    return objectValue(
      Array.from(attributes, ([name, { expression }]) => [name, evaluate(expression, constantScope())]),
    );
  } catch (cause) {
    return rejectNested(cause);
  }
}

export const tfvarsFunctions: Readonly<Record<string, ValueFunction>> = {
  decode_tfvars: declare({
    description: "Reads the text of a `.tfvars` file into an object.",
    parameters: [param.string("content")],
    returns: dynamicType,
    call: ([text]) => decodeTfvars(text),
  }),
  encode_expr: declare({
    description: "Writes a value as an expression of the configuration language.",
    parameters: [param.value("expr")],
    returns: stringType,
    call: ([value]) => formatted(writeValue, value),
  }),
  encode_tfvars: declare({
    description: "Writes an object as the text of a `.tfvars` file.",
    parameters: [param.value("input")],
    returns: stringType,
    call([value]) {
      if (value.kind !== "object") reject("an object is required", 0);
      if (![...value.entries.keys()].every(isIdentifier)) reject("every key must be a valid name for a variable", 0);
      return formatted(writeEntries, value);
    },
  }),
};

import { typeToJson } from "../../values/json.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { sortedMap } from "../../values/order.ts";
import type { Type } from "../../values/type.ts";
import { unknownValue } from "../../values/value.ts";
import { callFunction, type FunctionDefinition, type Parameter } from "../function.ts";
import { type FunctionOptions, functionTopics } from "./index.ts";

/** For functions that are only described, and so read no file and no clock. */
export const DESCRIBING: FunctionOptions = { baseDir: "", homeDir: "", pure: true };

/** What can be said of the result when nothing is known of the arguments. */
export function generalResultType(definition: FunctionDefinition): Type {
  if (!("call" in definition)) return definition.returns;
  const { parameters, variadic } = definition;
  const args = [...parameters, ...(variadic ? [variadic] : [])].map(({ type }) => unknownValue(type));
  return callFunction(definition, args).type;
}

function parameterJson({ name, type, allowNull }: Parameter): JsonInput {
  return { name, is_nullable: allowNull || undefined, type: typeToJson(type) };
}

function signatureJson(definition: FunctionDefinition): JsonInput {
  const { description, parameters, variadic } = definition;
  return {
    description,
    return_type: typeToJson(generalResultType(definition)),
    parameters: parameters.length > 0 ? parameters.map(parameterJson) : undefined,
    variadic_parameter: variadic && parameterJson(variadic),
  };
}

/** The document of `metadata functions -json`. Every function is listed under `core::` too. */
export function signaturesJson(): JsonInput {
  const functions = Object.values(functionTopics(DESCRIBING, new Map())).flatMap((table) => Object.entries(table));
  const signatures = functions.flatMap(([name, definition]) =>
    [name, `core::${name}`].map((listed) => [listed, signatureJson(definition)] as const),
  );
  return { format_version: "1.0", function_signatures: Object.fromEntries(sortedMap(signatures)) };
}

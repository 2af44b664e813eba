import type { ResourceMode } from "../../addresses/resource.ts";
import type { FunctionSchema, ParameterSchema, ProviderSchema } from "../../providers/schema.ts";
import { schemaToJson } from "../../providers/schema-json.ts";
import { typeToJson } from "../../values/json.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { listIfAny, mapIfAny } from "./value.ts";

/** The document of `providers schema -json`, on one line. */
export function providerSchemasJson(schemas: ReadonlyMap<string, ProviderSchema>): string {
  return stringifyJson({ format_version: "1.0", provider_schemas: mapIfAny(schemas, providerJson) });
}

function tableOf<T>(
  names: readonly string[],
  find: (name: string) => T | undefined,
  convert: (found: T) => JsonInput,
): JsonInput | undefined {
  const entries = names.toSorted().flatMap((name) => {
    const found = find(name);
    return found ? [[name, found] as const] : [];
  });
  return mapIfAny(entries, convert);
}

function providerJson(schema: ProviderSchema): JsonInput {
  const resources = (mode: ResourceMode): JsonInput | undefined =>
    tableOf(schema.resourceTypes(mode), (type) => schema.resource(mode, type), schemaToJson);
  return {
    provider: schemaToJson({ version: 0, block: schema.config }),
    resource_schemas: resources("managed"),
    data_source_schemas: resources("data"),
    ephemeral_resource_schemas: resources("ephemeral"),
    functions: tableOf(schema.functionNames(), (name) => schema.function(name), functionJson),
  };
}

function functionJson({ description = "", summary = "", returnType, parameters, variadic }: FunctionSchema): JsonInput {
  return {
    description,
    summary,
    return_type: typeToJson(returnType),
    parameters: listIfAny(parameters.map(parameterJson)),
    variadic_parameter: variadic && parameterJson(variadic),
  };
}

function parameterJson({ name, description = "", type, allowNull }: ParameterSchema): JsonInput {
  return { name, description, type: typeToJson(type), is_nullable: allowNull || undefined };
}

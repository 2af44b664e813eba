import type { Dialect } from "../../addresses/dialect.ts";
import type { ResourceMode } from "../../addresses/resource.ts";
import type {
  BlockSchema,
  FunctionSchema,
  IdentitySchema,
  ParameterSchema,
  ProviderSchema,
  ResourceSchema,
} from "../../providers/schema.ts";
import { blockToJson, schemaToJson } from "../../providers/schema-json.ts";
import { typeToJson } from "../../values/json.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { listIfAny, mapIfAny } from "./value.ts";

export interface DescribedProvider {
  readonly schema: ProviderSchema;
  /** By resource type. */
  readonly identities: ReadonlyMap<string, IdentitySchema>;
}

/** The document of `providers schema -json`, on one line. */
export function providerSchemasJson(providers: ReadonlyMap<string, DescribedProvider>, dialect: Dialect): string {
  const schemas = mapIfAny(providers, (provider) => providerJson(provider, dialect));
  return stringifyJson({ format_version: "1.0", provider_schemas: schemas });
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

function providerJson({ schema, identities }: DescribedProvider, { jsonHasTerraformAdditions }: Dialect): JsonInput {
  const toJson = (each: ResourceSchema): JsonInput => schemaToJson(each, jsonHasTerraformAdditions);
  const resources = (mode: ResourceMode): JsonInput | undefined =>
    tableOf(schema.resourceTypes(mode), (type) => schema.resource(mode, type), toJson);
  const common = {
    provider: toJson({ version: 0, block: schema.config }),
    resource_schemas: resources("managed"),
    data_source_schemas: resources("data"),
    ephemeral_resource_schemas: resources("ephemeral"),
    functions: tableOf(schema.functionNames(), (name) => schema.function(name), functionJson),
  };
  if (!jsonHasTerraformAdditions) return common;
  return {
    ...common,
    list_resource_schemas: tableOf(schema.listTypes?.() ?? [], (type) => schema.list?.(type), toJson),
    resource_identity_schemas: mapIfAny(identities, identitySchemaJson),
    action_schemas: tableOf(schema.actionTypes?.() ?? [], (type) => schema.action?.(type), actionJson),
  };
}

function identitySchemaJson({ version, attributes }: IdentitySchema): JsonInput {
  return {
    version,
    attributes: mapIfAny(attributes, ({ type, description, required, optional }) => ({
      type: typeToJson(type),
      description,
      required_for_import: required,
      optional_for_import: optional,
    })),
  };
}

function actionJson(block: BlockSchema): JsonInput {
  return { block: blockToJson(block, true) };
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

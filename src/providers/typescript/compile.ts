import { DefinitionReader, type Handler } from "../../loader/definition-reader.ts";
import { staticSchema } from "../in-process.ts";
import type { FunctionSchema, ProviderSchema, ResourceSchema } from "../schema.ts";
import { type ObjectLayout, readLayout, readType } from "./layout.ts";

export interface CompiledDataSource {
  readonly layout: ObjectLayout;
  readonly validate?: Handler;
  readonly read: Handler;
}

export interface CompiledResource {
  readonly layout: ObjectLayout;
  readonly version: number;
  readonly validate?: Handler;
  readonly create: Handler;
  readonly read?: Handler;
  readonly update?: Handler;
  readonly delete: Handler;
  readonly import?: Handler;
  readonly upgrade?: Handler;
}

export interface ProviderFunction extends FunctionSchema {
  readonly call: Handler;
}

/** A provider's definition, checked. */
export interface CompiledProvider {
  readonly name: string;
  readonly config: ObjectLayout;
  readonly resources: ReadonlyMap<string, CompiledResource>;
  readonly dataSources: ReadonlyMap<string, CompiledDataSource>;
  readonly functions: ReadonlyMap<string, ProviderFunction>;
  readonly parameterize?: Handler;
  readonly schema: ProviderSchema;
}

/** Throws a TufaError that names the first member at fault. */
export function compileProvider(file: string, value: unknown): CompiledProvider {
  const definition = new DefinitionReader(file, "", value);
  definition.allowOnly(["name", "config", "resources", "dataSources", "functions", "parameterize"]);
  const name = definition.text("name") ?? "";
  if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name))
    definition.refuse('needs a "name" of lower-case letters, digits and dashes');
  const config = readLayout(definition, "config");
  const resources = definition.table("resources", readResource);
  const dataSources = definition.table("dataSources", readDataSource);
  const functions = definition.table("functions", readFunction);
  const schema = staticSchema({
    config: config.schema,
    managed: schemasOf(resources),
    data: schemasOf(dataSources),
    functions,
  });
  return { name, config, resources, dataSources, functions, schema, parameterize: definition.handler("parameterize") };
}

function schemasOf(
  types: ReadonlyMap<string, { layout: ObjectLayout; version?: number }>,
): Map<string, ResourceSchema> {
  return new Map([...types].map(([type, { layout, version = 0 }]) => [type, { version, block: layout.schema }]));
}

function readResource(definition: DefinitionReader): CompiledResource {
  const handlers = ["validate", "create", "read", "update", "delete", "import", "upgrade"];
  definition.allowOnly(["description", "attributes", "version", ...handlers]);
  return {
    layout: readLayout(definition, "attributes"),
    version: definition.count("version"),
    validate: definition.handler("validate"),
    create: definition.requiredHandler("create"),
    read: definition.handler("read"),
    update: definition.handler("update"),
    delete: definition.requiredHandler("delete"),
    import: definition.handler("import"),
    upgrade: definition.handler("upgrade"),
  };
}

function readDataSource(definition: DefinitionReader): CompiledDataSource {
  definition.allowOnly(["description", "attributes", "validate", "read"]);
  return {
    layout: readLayout(definition, "attributes"),
    validate: definition.handler("validate"),
    read: definition.requiredHandler("read"),
  };
}

function readFunction(definition: DefinitionReader): ProviderFunction {
  definition.allowOnly(["description", "parameters", "returns", "call"]);
  const parameters = definition.child("parameters");
  return {
    description: definition.text("description"),
    parameters: parameters.names().map((name) => ({ name, type: readType(parameters, name) })),
    returnType: readType(definition, "returns"),
    call: definition.requiredHandler("call"),
  };
}

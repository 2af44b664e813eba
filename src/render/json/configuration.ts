import { formatLocalResource, type ResourceMode } from "../../addresses/resource.ts";
import {
  type ModuleCall,
  type OpaqueBlock,
  type Output,
  type ProviderAction,
  providerKey,
  type Repetition,
  type Resource,
  type Variable,
} from "../../config/declarations.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import type { Reference } from "../../expressions/scope.ts";
import type { Expression } from "../../hcl/ast.ts";
import type { BlockSchema, ResourceSchema } from "../../providers/schema.ts";
import { typeToJson } from "../../values/json.ts";
import type { JsonInput } from "../../values/json-text.ts";
import { compareStrings, sortedMap } from "../../values/order.ts";
import { bodyJson, constantJson, expressionJson, referenceSubject } from "./expressions.ts";
import { configKey, providerConfigsJson } from "./provider-configs.ts";
import { type JsonMembers, listIfAny, mapIfAny, valueJson } from "./value.ts";

export interface ConfigSchemas {
  /** The schema of each provider's configuration, by source. */
  readonly providerSchemas: ReadonlyMap<string, BlockSchema>;
  /** Keyed `SOURCE MODE TYPE`. */
  readonly resourceSchemas: ReadonlyMap<string, ResourceSchema>;
}

const MODE_ORDER: readonly ResourceMode[] = ["managed", "data", "ephemeral"];

/**
 * The `configuration` section of a plan: declarations, with the constants and references of their expressions.
 * Without schemas it describes the one module, and no expressions.
 */
export function configurationJson(root: ModuleNode, schemas: ConfigSchemas | undefined): JsonInput {
  return {
    provider_config: providerConfigsJson(root, schemas?.providerSchemas),
    root_module: declarationsJson(root, schemas),
  };
}

function declarationsJson(node: ModuleNode, schemas: ConfigSchemas | undefined): JsonInput {
  const { actions, calls, dialect, outputs, resources, variables } = node.module;
  const sorted = [...resources]
    .filter(([, { mode }]) => mode !== "ephemeral" || dialect.plansListEphemerals)
    .sort(
      ([a, left], [b, right]) => MODE_ORDER.indexOf(left.mode) - MODE_ORDER.indexOf(right.mode) || compareStrings(a, b),
    )
    .map(([, resource]) => resource);
  return {
    outputs: mapIfAny(sortedMap(outputs), (output) => outputJson(output, schemas !== undefined)),
    resources: listIfAny(sorted.map((resource) => resourceJson(resource, node, schemas))),
    module_calls: mapIfAny(sortedMap(calls), (call) => callJson(call, node, schemas)),
    variables: mapIfAny(sortedMap(variables), variableJson),
    actions: listIfAny([...sortedMap(actions).values()].map((action) => actionJson(action, node))),
  };
}

function actionJson(action: ProviderAction, node: ModuleNode): JsonInput {
  const { type, name, provider, providerSource } = action;
  const key = configKey(node, providerKey(provider), providerSource);
  return { address: `action.${type}.${name}`, type, name, provider_config_key: key, ...repetitionFields(action) };
}

function outputJson(output: Output, withExpression: boolean): JsonInput {
  return {
    sensitive: output.sensitive || undefined,
    ephemeral: output.ephemeral || undefined,
    deprecated: output.deprecated,
    expression: withExpression ? expressionJson(output.expression) : undefined,
    depends_on: dependsOnJson(output.dependsOn),
    description: output.description || undefined,
  };
}

function resourceJson(resource: Resource, node: ModuleNode, schemas: ConfigSchemas | undefined): JsonInput {
  const { mode, type, name, providerSource } = resource;
  const schema = schemas?.resourceSchemas.get(`${providerSource} ${mode} ${type}`);
  const provisioners = resource.provisioners.map((provisioner) => {
    return { type: provisioner.type, expressions: schemas && argumentsJson(provisioner) };
  });
  return {
    address: formatLocalResource(resource),
    mode,
    type,
    name,
    provider_config_key: configKey(node, providerKey(resource.provider), providerSource),
    provisioners: listIfAny(provisioners),
    expressions: schemas && argumentsJson(resource, schema?.block),
    schema_version: schemas && (schema?.version ?? 0),
    ...(schemas && repetitionFields(resource)),
    depends_on: dependsOnJson(resource.dependsOn),
  };
}

function callJson(call: ModuleCall, parent: ModuleNode, schemas: ConfigSchemas | undefined): JsonInput {
  const child = parent.children.get(call.name);
  return {
    source: child?.caller?.sourceText ?? constantJson(call.source, parent.staticScope),
    expressions: schemas && argumentsJson(call),
    ...(schemas && repetitionFields(call)),
    module: schemas && child && declarationsJson(child, schemas),
    version_constraint: call.version && (constantJson(call.version, parent.staticScope) ?? undefined),
    depends_on: dependsOnJson(call.dependsOn),
  };
}

function variableJson(variable: Variable): JsonInput {
  const { type } = variable.constraint;
  return {
    type: type.kind === "dynamic" ? undefined : typeToJson(type),
    default: variable.default && valueJson(variable.default),
    description: variable.description || undefined,
    required: !variable.default || undefined,
    sensitive: variable.sensitive || undefined,
    ephemeral: variable.ephemeral || undefined,
    deprecated: variable.deprecated,
  };
}

function argumentsJson({ body }: OpaqueBlock, schema?: BlockSchema): JsonInput | undefined {
  return mapIfAny(bodyJson(body, schema), (json) => json);
}

function repetitionFields({ count, forEach }: Repetition): JsonMembers {
  return {
    count_expression: count && informativeJson(count),
    for_each_expression: forEach && informativeJson(forEach),
  };
}

function informativeJson(expression: Expression): JsonInput | undefined {
  const json = expressionJson(expression);
  return json.constant_value === undefined && json.references === undefined ? undefined : json;
}

function dependsOnJson(references: readonly Reference[]): JsonInput | undefined {
  return listIfAny(references.map(referenceSubject));
}

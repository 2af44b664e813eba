import { type Dialect, OPENTOFU } from "../../addresses/dialect.ts";
import { formatInstance, formatModule } from "../../addresses/resource.ts";
import type { ModuleNode } from "../../config/module-node.ts";
import { actionSteps } from "../../engine/actions.ts";
import { hasChanges, isComplete, type OutputChange, type Plan, type ResourceChange } from "../../engine/plan.ts";
import { type JsonInput, stringifyJson } from "../../values/json-text.ts";
import { compareStrings, sortedMap } from "../../values/order.ts";
import { EPHEMERAL, isMapping, type Value } from "../../values/value.ts";
import { deferredJson } from "../deferred.ts";
import { invocationJson } from "../invocations.ts";
import { groupByModule } from "../module-groups.ts";
import { isSensitiveOutput, reportedDrift } from "../plan-parts.ts";
import { checksJson } from "./checks.ts";
import { type ConfigSchemas, configurationJson } from "./configuration.ts";
import { identityFields, identityJson } from "./identity.ts";
import { instanceFields, moduleJson } from "./modules.ts";
import { outputJson } from "./outputs.ts";
import { stateDocument } from "./state.ts";
import type { JsonMembers } from "./value.ts";
import { importingJson, listIfAny, mapIfAny, sensitiveMask, unknownMask, valueJson } from "./value.ts";

export interface PlanDocumentInput extends Partial<ConfigSchemas> {
  readonly plan: Plan;
  /** Absent for a program. */
  readonly config?: ModuleNode;
  readonly variables: ReadonlyMap<string, Value>;
}

/** The document of `show -json` for a plan, on one line. It holds sensitive values, and says which they are. */
export function planJson(input: PlanDocumentInput): string {
  const { plan, config } = input;
  const dialect = config?.module.dialect ?? OPENTOFU;
  const changes = plan.changes.filter(({ address }) => address.mode !== "ephemeral" || dialect.plansListEphemerals);
  const withIdentities = (change: ResourceChange): JsonInput =>
    changeJson(change, {
      before_identity: identityJson(plan.priorState.get(change)?.identity, dialect),
      after_identity: change.after.kind === "null" ? undefined : identityJson(change.identity, dialect),
    });
  const relevant = plan.relevantAttributes.toSorted((a, b) => compareStrings(a.resource, b.resource));
  const outputs = plan.outputs.map((output) => [output.name, output] as const);
  const document = {
    format_version: "1.2",
    terraform_version: dialect.release,
    variables: variablesJson(input),
    planned_values: plannedValues({ ...plan, changes }, dialect),
    resource_drift: listIfAny(reportedDrift(plan).map((change) => changeJson(change))),
    resource_changes: listIfAny(changes.filter(isReported).map(withIdentities)),
    output_changes: mapIfAny(outputs, outputChangeJson),
    action_invocations: listIfAny(plan.invocations?.map(invocationJson) ?? []),
    prior_state: stateDocument(plan.priorState, plan.schemas, [], dialect),
    configuration: config ? configurationJson(config, schemasOf(input)) : { root_module: {} },
    relevant_attributes: listIfAny(relevant.map(({ resource, path }) => ({ resource, attribute: path }))),
    checks: checksJson(plan.checks),
    timestamp: plan.timestamp,
    unread_objects: plan.unread,
    deferred_changes: listIfAny(deferredJson(plan)),
    ...verdictsJson(plan, dialect),
    errored: plan.errored,
  };
  return stringifyJson(document);
}

function verdictsJson(plan: Plan, dialect: Dialect): JsonMembers {
  if (!dialect.planJsonHasVerdicts) return { complete: plan.deferred?.length ? false : undefined };
  return { applyable: !plan.errored && hasChanges(plan), complete: !plan.errored && isComplete(plan) };
}

function isReported({ address, action }: ResourceChange): boolean {
  return address.mode !== "data" || action !== "delete";
}

function schemasOf({
  plan,
  providerSchemas = new Map(),
  resourceSchemas = new Map(),
}: PlanDocumentInput): ConfigSchemas {
  const all = new Map(resourceSchemas);
  for (const object of [...plan.changes, ...plan.priorState.objects()]) {
    const schema = plan.schemas.get(object);
    if (schema) all.set(`${object.provider.source} ${object.address.mode} ${object.address.type}`, schema);
  }
  return { providerSchemas, resourceSchemas: all };
}

function variablesJson({ variables, config }: PlanDocumentInput): JsonInput | undefined {
  const values = new Map(variables);
  for (const { name, default: fallback, ephemeral } of config?.module.variables.values() ?? []) {
    if (ephemeral) values.delete(name);
    if (fallback && !values.has(name)) values.set(name, fallback);
  }
  const lasting = [...values].filter(([, value]) => (value.deepMarks & EPHEMERAL) === 0);
  return mapIfAny(sortedMap(lasting), (value) => ({ value: valueJson(value) }));
}

function plannedValues(plan: Plan, dialect: Dialect): JsonInput {
  const outputs = plan.outputs
    .filter(({ action }) => action !== "delete")
    .map((output) => [output.name, output] as const);
  const remaining = plan.changes
    .filter(({ action, deposed }) => action !== "delete" && deposed === undefined)
    .map((change) => ({ change, text: formatInstance(change.address) }))
    .sort((a, b) => compareStrings(a.text, b.text))
    .map(({ change }) => change);
  return {
    outputs: mapIfAny(outputs, plannedOutput),
    root_module: moduleJson(groupByModule(remaining), (change) => plannedResource(change, dialect)),
  };
}

function plannedOutput(output: OutputChange): JsonInput {
  const sensitive = isSensitiveOutput(output);
  return output.after.hasUnknown ? { sensitive } : outputJson({ value: output.after, sensitive });
}

function plannedResource({ address, provider, schema, after, identity }: ResourceChange, dialect: Dialect): JsonInput {
  const hasKnownAttribute = isMapping(after) && [...after.entries.values()].some(({ kind }) => kind !== "unknown");
  return {
    ...instanceFields(address, provider),
    schema_version: schema.version,
    values: hasKnownAttribute ? valueJson(after) : undefined,
    sensitive_values: sensitiveMask(after),
    ...identityFields(identity, dialect),
  };
}

function changeJson(change: ResourceChange, identities: JsonMembers = {}): JsonInput {
  const { address, previousAddress, before, after, importing } = change;
  return {
    ...instanceFields(address, change.provider),
    previous_address: previousAddress && formatInstance(previousAddress),
    module_address: formatModule(address.module) || undefined,
    deposed: change.deposed,
    change: {
      actions: change.action === "no-op" ? ["no-op"] : actionSteps(change.action),
      before: valueJson(before),
      after: after.kind === "unknown" ? undefined : valueJson(after),
      after_unknown: after.hasUnknown ? unknownMask(after) : {},
      before_sensitive: sensitiveMask(before),
      after_sensitive: sensitiveMask(after),
      replace_paths: listIfAny(change.replacePaths),
      importing: importing && importingJson(importing),
      generated_config: importing?.generatedConfig,
      ...identities,
    },
    action_reason: change.reason,
  };
}

function outputChangeJson(output: OutputChange): JsonInput {
  const { action, before, after } = output;
  return {
    actions: [action],
    before: valueJson(before),
    after: after.kind === "unknown" ? undefined : valueJson(after),
    after_unknown: after.hasUnknown && unknownMask(after),
    before_sensitive: isSensitiveOutput(output),
    after_sensitive: isSensitiveOutput(output),
  };
}

import { displayProviderSource } from "../../../addresses/provider-source.ts";
import { type InstanceKey, pathWithoutKeys } from "../../../addresses/resource.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { Host, ProviderGoal } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { AttributeSchema, BlockSchema } from "../../../providers/schema.ts";
import { emptyValue } from "../../../providers/schema-values.ts";
import { cached } from "../../../support/memoize.ts";
import { convert, Mismatch, tryConvert } from "../../../values/convert.ts";
import { stringType } from "../../../values/type.ts";
import { isPrimitiveType } from "../../../values/type-relations.ts";
import { isMapping, objectValue, stringValue, type Value } from "../../../values/value.ts";
import { type Invocation, localProviderName } from "../../tree/module.ts";
import { withDependencies } from "../../tree/providers.ts";
import { shapesRemovals } from "../../tree/removals.ts";
import { isPlaceholder } from "../graph/dependencies.ts";
import type { ModuleGraph, ProviderBinding, ProviderVertex } from "../graph/vertex.ts";
import { locatorOf } from "../locator.ts";
import type { GraphEvaluation } from "./evaluation.ts";
import { instanceScope } from "./expand.ts";
import type { ModuleInstance } from "./module-instance.ts";

// The provider configurations of HCL modules.

/** The configuration that serves one resource instance, whose own scope this is. */
export function boundProvider(instance: ModuleInstance, binding: ProviderBinding, scope: Scope): Promise<ProviderGoal> {
  const { vertex, request, key } = binding;
  if (!key) return providerGoal(instance, vertex, request);
  return chosenKey(instance, vertex, key, scope).then((chosen) => providerGoal(instance, vertex, request, chosen));
}

async function chosenKey(
  instance: ModuleInstance,
  vertex: ProviderVertex,
  { expression, depth }: NonNullable<ProviderBinding["key"]>,
  scope: Scope,
): Promise<InstanceKey> {
  const { range } = expression;
  const holder = depth === undefined ? scope : instance.at(depth).origin?.scope;
  const value = tryConvert(await instance.evaluate(expression, holder), stringType);
  if (!(value instanceof Mismatch) && value.kind === "unknown" && instance.evaluation.host.purpose === "validate") {
    return [...(vertex.instances?.keys() ?? [])][0];
  }
  if (value instanceof Mismatch || value.kind !== "string" || value.marks !== 0) {
    const detail = "The key must be a known string that is neither sensitive nor ephemeral.";
    return fail("Invalid provider instance key", detail, range);
  }
  if (vertex.instances?.has(value.value)) return value.value;
  return fail("Provider instance not present", `${vertex.name} has no instance "${value.value}".`, range);
}

/** `instance` is any of the same evaluation. */
export async function providerGoal(
  instance: ModuleInstance,
  vertex: ProviderVertex,
  request: ProviderRequest,
  key?: InstanceKey,
): Promise<ProviderGoal> {
  const { evaluation } = instance;
  const { caller, graph, providers, meetsPrograms } = evaluation;
  if (caller && !vertex.declaration) return inherited(evaluation, caller, vertex, request);
  // What is behind a program's value is known only once that has been evaluated.
  if (meetsPrograms && graph.dependencies.of(vertex).some(isPlaceholder)) await holderOf(instance.at(0), vertex);
  const goals = cached(providers, vertex, () => new Map());
  const goal = cached(goals, `${request.version} ${key}`, () => create(instance.at(0), vertex, request, key));
  return caller ? afterCallers(caller, goal) : goal;
}

/** Those that some resource uses, and that somebody has written arguments for. */
export function writtenGoals({ evaluation }: ModuleInstance): ProviderGoal[] {
  return [...evaluation.providers].flatMap(([vertex, goals]) => (hasArguments(vertex) ? [...goals.values()] : []));
}

/** The module's `provider_meta` block for a provider. */
export async function providerMeta(
  host: Host,
  { node }: ModuleGraph,
  request: ProviderRequest,
): Promise<Value | undefined> {
  const block = node.module.providerMetas.get(request.source);
  if (!block) return undefined;
  const { meta } = await host.schema(request);
  if (meta) return decodeBlock(block.body, meta, node.staticScope);
  const detail = `${displayProviderSource(request.source)} takes no provider_meta block.`;
  return fail("Unsupported provider_meta", detail, block.range);
}

/** The configuration is the calling program's to give. */
async function inherited(
  evaluation: GraphEvaluation,
  caller: Invocation,
  vertex: ProviderVertex,
  request: ProviderRequest,
): Promise<ProviderGoal> {
  const name = localProviderName(caller.node, vertex.source);
  const goal = evaluation.tree.provider(request, await caller.provider({ name, request, alias: vertex.alias }));
  evaluation.note(vertex, goal.dependencies);
  return shapesRemovals(caller.node) ? afterCallers(caller, goal) : goal;
}

/** A removal that needs this module cannot start before the programs above it have their variables. */
async function afterCallers(caller: Invocation, goal: ProviderGoal): Promise<ProviderGoal> {
  const { dependencies, waitFor } = await caller.prelude();
  return withDependencies(
    goal,
    dependencies.filter((name) => !waitFor.includes(name)),
  );
}

function create(
  root: ModuleInstance,
  vertex: ProviderVertex,
  request: ProviderRequest,
  key: InstanceKey,
): ProviderGoal {
  const { evaluation } = root;
  const { declaration, source, alias, module } = vertex;
  const isOnlyExpected = !declaration && alias !== undefined && module.node.path.length === 0;
  if (isOnlyExpected && evaluation.host.purpose !== "validate") {
    const detail = `${vertex.name} is in configuration_aliases, but nothing calls the root module. Add a provider block.`;
    fail("Provider configuration not present", detail);
  }
  const config = async (): Promise<Value> => {
    const { config: schema } = await evaluation.host.schema(request);
    if (!declaration) return complete(evaluation, vertex, schema, emptyValue(schema));
    const holder = await holderOf(root, vertex);
    const scope = instanceScope(declaration.scope ?? holder.scope, key, vertex.instances?.get(key));
    const written = await evaluation.functions.withAnswers(() => decodeBlock(declaration.body, lenient(schema), scope));
    return complete(evaluation, vertex, schema, written);
  };
  return {
    address: { module: module.node.path, source, alias, key },
    request,
    dependencies: evaluation.fillIn(evaluation.behind(vertex)),
    isRecorded: evaluation.caller !== undefined,
    config,
    locate: declaration && locatorOf(declaration),
  };
}

/** The module instance that has the configuration, once all that it refers to has been evaluated. */
async function holderOf(root: ModuleInstance, vertex: ProviderVertex): Promise<ModuleInstance> {
  // A module that configures a provider cannot be repeated.
  const instance = await root.descendant(pathWithoutKeys(vertex.module.node.path));
  if (!instance) return fail("Provider configuration not present", `${vertex.name} is in a disabled module.`);
  await instance.follow(vertex.links);
  return instance;
}

/** Asks for the required arguments that the configuration leaves out. */
async function complete(
  { options, host }: GraphEvaluation,
  vertex: ProviderVertex,
  schema: BlockSchema,
  config: Value,
): Promise<Value> {
  const askProvider = host.purpose === "survey" ? undefined : options.askProvider;
  const entries = new Map(isMapping(config) ? config.entries : []);
  for (const [name, { required, type, description = "", sensitive = false }] of schema.attributes) {
    if (!required || entries.get(name)?.kind !== "null") continue;
    if (!askProvider || vertex.module.entry || !isPrimitiveType(type)) {
      const remedy = vertex.declaration ? "" : " Add a provider block that sets it.";
      fail("Missing required argument", `${vertex.name} needs the argument "${name}".${remedy}`, vertex.range);
    }
    entries.set(name, convert(stringValue(await askProvider(vertex.name, name, description, sensitive)), type));
  }
  return objectValue(entries);
}

function hasArguments({ declaration }: ProviderVertex): boolean {
  let found = false;
  declaration?.body.content({}, () => {
    found = true;
  });
  return found;
}

function lenient(schema: BlockSchema): BlockSchema {
  const relax = (attribute: AttributeSchema): AttributeSchema =>
    attribute.required ? { ...attribute, required: false, optional: true } : attribute;
  return {
    ...schema,
    attributes: new Map([...schema.attributes].map(([name, attribute]) => [name, relax(attribute)])),
  };
}

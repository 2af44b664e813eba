import { formatProvider } from "../../../addresses/provider.ts";
import { displayProviderSource } from "../../../addresses/provider-source.ts";
import type { InstanceKey } from "../../../addresses/resource.ts";
import { rangeOfPath } from "../../../config/block-references.ts";
import { decodeBlock } from "../../../config/decode-block.ts";
import { fail } from "../../../diagnostics/diagnostic.ts";
import type { ProviderGoal } from "../../../engine/source.ts";
import type { Scope } from "../../../expressions/scope.ts";
import type { ProviderRequest } from "../../../providers/provider.ts";
import type { AttributeSchema, BlockSchema } from "../../../providers/schema.ts";
import { emptyValue } from "../../../providers/schema-values.ts";
import { convert, Mismatch, tryConvert } from "../../../values/convert.ts";
import { stringType } from "../../../values/type.ts";
import { isPrimitiveType } from "../../../values/type-relations.ts";
import { isMapping, objectValue, stringValue, type Value } from "../../../values/value.ts";
import { isPlaceholder } from "../graph/dependencies.ts";
import type { ModuleGraph, ProviderBinding, ProviderVertex } from "../graph/vertex.ts";
import { instanceAt } from "./calls.ts";
import type { Evaluation } from "./evaluation.ts";
import { instanceScope } from "./expand.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** The provider configurations of one phase. */
export class ProviderGoals {
  private readonly goals = new Map<ProviderVertex, Map<string, ProviderGoal>>();

  constructor(private readonly evaluation: Evaluation) {}

  /** The configuration that serves one resource instance, whose own scope this is. */
  bound(instance: ModuleInstance, { vertex, request, key }: ProviderBinding, scope: Scope): Promise<ProviderGoal> {
    return key ? this.keyed(instance, { vertex, request, key }, scope) : this.get(vertex, request, undefined);
  }

  private async keyed(
    instance: ModuleInstance,
    { vertex, request, key }: Required<ProviderBinding>,
    scope: Scope,
  ): Promise<ProviderGoal> {
    const { range } = key.expression;
    const holder = key.depth === undefined ? scope : instance.at(key.depth).origin?.scope;
    const value = tryConvert(await instance.evaluate(key.expression, holder), stringType);
    if (!(value instanceof Mismatch) && value.kind === "unknown" && this.evaluation.host.purpose === "validate") {
      return this.get(vertex, request, [...(vertex.instances?.keys() ?? [])][0]);
    }
    if (value instanceof Mismatch || value.kind !== "string" || value.marks !== 0) {
      return fail(
        "Invalid provider instance key",
        "The key must be a known string that is neither sensitive nor ephemeral.",
        range,
      );
    }
    if (vertex.instances?.has(value.value)) return this.get(vertex, request, value.value);
    return fail("Provider instance not present", `${vertex.name} has no instance "${value.value}".`, range);
  }

  async get(vertex: ProviderVertex, request: ProviderRequest, key: InstanceKey): Promise<ProviderGoal> {
    const { bridge, graph } = this.evaluation;
    if (bridge) {
      const inherited = await bridge.inherited(vertex, request);
      if (inherited) return inherited;
      // What is behind a program's value is known only once that has been evaluated.
      if (graph.dependencies.of(vertex).some(isPlaceholder)) await this.instanceOf(vertex);
    }
    const goals = this.goals.get(vertex) ?? new Map<string, ProviderGoal>();
    const name = `${request.version} ${key}`;
    const goal = goals.get(name) ?? this.create(vertex, request, key);
    this.goals.set(vertex, goals.set(name, goal));
    return bridge ? bridge.afterCallers(goal) : goal;
  }

  /** Those that some resource uses, and that somebody has written arguments for. */
  written(): ProviderGoal[] {
    return [...this.goals].flatMap(([vertex, goals]) => (hasArguments(vertex) ? [...goals.values()] : []));
  }

  /** The module's `provider_meta` block for a provider. */
  async meta({ node }: ModuleGraph, request: ProviderRequest): Promise<Value | undefined> {
    const block = node.module.providerMetas.get(request.source);
    if (!block) return undefined;
    const { meta } = await this.evaluation.host.schema(request);
    if (meta) return decodeBlock(block.body, meta, node.staticScope);
    return fail(
      "Unsupported provider_meta",
      `${displayProviderSource(request.source)} takes no provider_meta block.`,
      block.range,
    );
  }

  private create(vertex: ProviderVertex, request: ProviderRequest, key: InstanceKey): ProviderGoal {
    const { declaration, source, alias, module } = vertex;
    const isOnlyExpected = !declaration && alias !== undefined && module.node.path.length === 0;
    if (isOnlyExpected && this.evaluation.host.purpose !== "validate") {
      const detail = `${vertex.name} is in configuration_aliases, but nothing calls the root module. Add a provider block.`;
      fail("Provider configuration not present", detail);
    }
    const { graph, bridge } = this.evaluation;
    const dependencies = graph.dependencies.of(vertex);
    return {
      address: { module: module.node.path, source, alias, key },
      request,
      dependencies: bridge?.fillIn(dependencies) ?? dependencies,
      isRecorded: bridge?.caller !== undefined,
      config: () => this.config(vertex, request, key),
      locate: (path) => declaration && (path.length > 0 ? rangeOfPath(declaration.body, path) : declaration.range),
    };
  }

  private async config(vertex: ProviderVertex, request: ProviderRequest, key: InstanceKey): Promise<Value> {
    const { host, functions } = this.evaluation;
    const { config: schema } = await host.schema(request);
    const { declaration } = vertex;
    if (!declaration) return this.complete(vertex, schema, emptyValue(schema));
    const instance = await this.instanceOf(vertex);
    const scope = instanceScope(declaration.scope ?? instance.scope, key, vertex.instances?.get(key));
    return this.complete(
      vertex,
      schema,
      await functions.withAnswers(() => decodeBlock(declaration.body, lenient(schema), scope)),
    );
  }

  /** The module instance that has the configuration, once all that it refers to has been evaluated. */
  private async instanceOf(vertex: ProviderVertex): Promise<ModuleInstance> {
    // A module that configures a provider cannot be repeated.
    const path = vertex.module.node.path.map((name) => ({ name, key: undefined }));
    const instance = await instanceAt(this.evaluation.root, path);
    if (!instance) return fail("Provider configuration not present", `${vertex.name} is in a disabled module.`);
    await instance.follow(vertex.links);
    return instance;
  }

  /** Asks for the required arguments that the configuration leaves out. */
  private async complete(vertex: ProviderVertex, schema: BlockSchema, config: Value): Promise<Value> {
    const entries = new Map(isMapping(config) ? config.entries : []);
    const { askProvider } = this.evaluation.options;
    const provider = formatProvider({ module: vertex.module.node.path, source: vertex.source, alias: vertex.alias });
    for (const [name, { required, type, description = "", sensitive = false }] of schema.attributes) {
      if (!required || entries.get(name)?.kind !== "null") continue;
      if (!askProvider || vertex.module.entry || !isPrimitiveType(type)) {
        const remedy = vertex.declaration ? "" : " Add a provider block that sets it.";
        fail("Missing required argument", `${provider} needs the argument "${name}".${remedy}`, vertex.range);
      }
      entries.set(name, convert(stringValue(await askProvider(provider, name, description, sensitive)), type));
    }
    return objectValue(entries);
  }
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

import { fail } from "../../diagnostics/diagnostic.ts";
import type { ProviderGoal } from "../../engine/source.ts";
import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { refuseFeature } from "../project/project.ts";
import { withoutOutputValues } from "../properties/output-values.ts";
import { type Bag, filterBag, hasUnknown, UNKNOWN, withSecrets } from "../properties/properties.ts";
import { STASH_TYPE } from "../provider/builtin.ts";
import { pluginOf } from "../provider/provider.ts";
import { BUILTIN_PLUGIN } from "../provider/request.ts";
import { formatUrn, PROVIDER_ID, PROVIDER_TYPE_PREFIX, packageOf, STACK_TYPE } from "../urn.ts";
import { withHashes } from "./assets.ts";
import type { Components } from "./components.ts";
import { type DeploymentContext, unlessFailed } from "./context.ts";
import { hasHooks } from "./hooks.ts";
import { stackReferenceProperties } from "./invokes.ts";
import { ManagedResources } from "./managed.ts";
import { type READ_RESOURCE, type Registered, type Registration, SKIPPED } from "./messages.ts";
import { normalized, refuseUnsupportedOptions } from "./options.ts";
import { type ResourceNode, union } from "./resource-tree.ts";

const STACK_REFERENCE = "pulumi:pulumi:StackReference";

/** Answers what one run of a program declares and reads. */
export class Deployment {
  /** Undefined until the program has given them. */
  stackOutputs: Bag | undefined;
  private readonly managed: ManagedResources;
  /** The closing hooks of components, which wait for their outputs. */
  private readonly onOutputs = new Map<ResourceNode, (outputs: Bag) => Promise<void>>();

  constructor(
    private readonly context: DeploymentContext,
    private readonly components: Components,
  ) {
    this.managed = new ManagedResources(context);
  }

  async register(given: Registration): Promise<Registered> {
    const { host, tree, transforms } = this.context;
    const chain = [...transforms.ownOf(given), ...(tree.parentOf(given)?.transforms ?? [])];
    const transformed = await unlessFailed(host, transforms.apply(tree.inherit(normalized(given)), chain));
    const request = tree.inherit(transformed);
    refuseUnsupportedOptions(request);
    const answer = await (request.remote ? this.components.construct(request) : this.declare(request, chain));
    if (request.supportsPartialValues) return answer;
    return { ...answer, outputs: filterBag(answer.outputs ?? {}, (_, output) => !hasUnknown(output)) };
  }

  async registerOutputs(urn: string, given: Bag): Promise<void> {
    const resource = this.context.tree.get(urn);
    const outputs = withoutOutputValues(given);
    if (resource.urn.type === STACK_TYPE) this.stackOutputs = outputs;
    if (resource.id === undefined) resource.outputs = outputs;
    const finish = this.onOutputs.get(resource);
    this.onOutputs.delete(resource);
    await finish?.(outputs);
  }

  async read(given: Decoded<typeof READ_RESOURCE.request>): Promise<Registered> {
    const { host, tree, places } = this.context;
    const request = tree.inherit({ ...given, custom: true });
    const resource = tree.declare(request, tree.parentOf(request)?.transforms);
    const urn = formatUrn(resource.urn);
    const { id = "", inputs = {} } = given;
    resource.id = id;
    if (resource.urn.type === STACK_REFERENCE) {
      resource.outputs = await stackReferenceProperties(this.context, inputs);
      return { urn, outputs: resource.outputs };
    }
    const provider = this.providerOf(resource, request);
    resource.dependencies = union([resource.dependencies, provider.dependencies]);
    if (id !== UNKNOWN) {
      const found =
        (await (await pluginOf(host, provider)).get(urn, id, await withHashes(inputs, places))) ??
        fail("Resource not found", `The plugin found no object with the ID "${id}" for ${urn}.`);
      resource.id = found.id;
      resource.outputs = withSecrets(found.outputs, request.secretOutputs ?? []);
    }
    return { urn, outputs: resource.outputs };
  }

  private async declare(request: Registration, transforms: ResourceNode["transforms"]): Promise<Registered> {
    const { tree, providers, places } = this.context;
    const resource = tree.declare(request, transforms);
    const urn = formatUrn(resource.urn);
    // A component gets an object in the state only where that must tell which hooks are due, or that a trigger has changed.
    const isRemembered = hasHooks(request.hooks) || (request.replacementTrigger ?? null) !== null;
    if (!request.custom && !isRemembered) return { urn, outputs: {} };

    resource.inputs = await withHashes(withoutOutputValues(request.inputs ?? {}), places);
    if (!request.custom) return this.markComponent(resource, request);
    if (!resource.urn.type.startsWith(PROVIDER_TYPE_PREFIX)) return this.manage(resource, request);
    resource.provider = providers.addExplicit(resource.urn, request, resource.inputs, resource.dependencies);
    resource.id = PROVIDER_ID;
    resource.outputs = resource.inputs;
    return { urn, id: PROVIDER_ID, outputs: resource.outputs };
  }

  private async manage(resource: ResourceNode, request: Registration): Promise<Registered> {
    const result = await this.managed.register(resource, request, this.providerOf(resource, request));
    const { id, outputs, isUnmade, operation } = result;
    resource.id = id;
    resource.outputs = outputs;
    if (operation) await this.context.hooks.run("after", request.hooks ?? {}, operation);
    const urn = formatUrn(resource.urn);
    return { urn, id: id === UNKNOWN ? "" : id, outputs, result: isUnmade ? SKIPPED : undefined };
  }

  private async markComponent(resource: ResourceNode, request: Registration): Promise<Registered> {
    const { providers, hooks } = this.context;
    const { type, name, hooks: binding = {}, replacementTrigger } = request;
    const mark = { type, name, hooks: binding, replacementTrigger };
    const { operation } = await this.managed.register(resource, mark, providers.builtin);
    if (operation)
      this.onOutputs.set(resource, (newOutputs) => hooks.run("after", binding, { ...operation, newOutputs }));
    return { urn: formatUrn(resource.urn), outputs: {} };
  }

  private providerOf(resource: ResourceNode, request: Registration): ProviderGoal {
    const { providers } = this.context;
    const { type } = resource.urn;
    if (packageOf(type) === BUILTIN_PLUGIN && type !== STASH_TYPE) refuseFeature(type, formatUrn(resource.urn));
    resource.provider = type === STASH_TYPE ? providers.builtin : providers.choose(type, request);
    return resource.provider;
  }
}

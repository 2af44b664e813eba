import { PLANNING } from "../../engine/purpose.ts";
import type { ProviderGoal } from "../../engine/source.ts";
import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { ORGANIZATION } from "../project/project.ts";
import { revealedConfig } from "../project/stack-config.ts";
import { dependenciesIn } from "../properties/output-values.ts";
import { bagOf, textOf } from "../properties/properties.ts";
import type { CallResult } from "../provider/messages.ts";
import { pluginOf } from "../provider/provider.ts";
import { formatUrn, PROVIDER_TYPE_PREFIX } from "../urn.ts";
import { withHashes } from "./assets.ts";
import { type DeploymentContext, unlessFailed } from "./context.ts";
import { type CALL_METHOD, type Registered, type Registration, UNLIMITED } from "./messages.ts";
import { descendantsOf, union } from "./resource-tree.ts";

type MethodCall = Decoded<typeof CALL_METHOD.request>;

/** Remote components and methods. For these a plugin acts as a program, and declares resources to the same monitor. */
export class Components {
  constructor(
    private readonly context: DeploymentContext,
    private readonly monitorAddress: () => string,
  ) {}

  async construct(request: Registration): Promise<Registered> {
    const { host, tree, providers, places } = this.context;
    const provider = providers.choose(request.type ?? "", request);
    const plugin = await pluginOf(host, provider);
    const dependencies = [...new Set([...(request.dependencies ?? []), ...dependenciesIn(request.inputs ?? {})])];
    // Until its provider's configuration is known, so is nothing that it holds.
    if (!plugin.isConfigured) {
      const resource = tree.declare({ ...request, dependencies });
      resource.provider = provider;
      return { urn: formatUrn(resource.urn), outputs: {} };
    }
    const inputs = await withHashes(request.inputs ?? {}, places);
    const answer = await unlessFailed(host, plugin.construct({ ...request, ...this.settings(), inputs, dependencies }));
    // A component without children need not register itself.
    const resource = tree.find(answer.urn) ?? tree.declare({ ...request, dependencies });
    resource.provider = provider;
    // The SDK takes a dependency on a component to mean its children, but cannot see these.
    resource.dependencies = union([resource, ...descendantsOf(resource)].map((each) => each.dependencies));
    return { ...answer, urn: formatUrn(resource.urn) };
  }

  async call(request: MethodCall): Promise<Decoded<typeof CallResult>> {
    const { host, places } = this.context;
    const plugin = await pluginOf(host, this.providerOf(request));
    const args = await withHashes(request.args ?? {}, places);
    return unlessFailed(host, plugin.callMethod({ ...request, ...this.settings(), args }));
  }

  /** What an SDK needs to know of the run. */
  settings() {
    const { host, stack, config } = this.context;
    const { values, secretKeys } = revealedConfig(config);
    return {
      ...stack,
      organization: ORGANIZATION,
      config: Object.entries(values).map(([key, value]) => ({ key, value: String(value) })),
      secretKeys,
      isPreview: PLANNING.has(host.purpose),
      parallel: UNLIMITED,
      monitor: this.monitorAddress(),
    };
  }

  /** A provider answers its own methods, and the provider of any other resource that resource's. */
  private providerOf(request: MethodCall): ProviderGoal {
    const { tree, providers } = this.context;
    const { token = "", args = {} } = request;
    const receiver = tree.find(textOf(bagOf(args.__self__).urn));
    const isOwn = token.startsWith(PROVIDER_TYPE_PREFIX) || !request.provider;
    return (isOwn && receiver?.provider) || providers.choose(token, request);
  }
}

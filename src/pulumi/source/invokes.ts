import type { Decoded } from "../../providers/rpc/protobuf.ts";
import { refuseFeature } from "../project/project.ts";
import { type Bag, hasUnknown, reveal, UNKNOWN } from "../properties/properties.ts";
import { type Objection, onlyObjection } from "../provider/errors.ts";
import { pluginOf } from "../provider/provider.ts";
import { BUILTIN_PLUGIN } from "../provider/request.ts";
import { formatUrn, PROVIDER_ID, packageOf } from "../urn.ts";
import { withHashes } from "./assets.ts";
import { type DeploymentContext, unlessFailed } from "./context.ts";
import type { EXISTS, INVOKE_FUNCTION } from "./messages.ts";

const READ_STACK_OUTPUTS = "pulumi:pulumi:readStackOutputs";
const GET_RESOURCE = "pulumi:pulumi:getResource";

/** Answers the questions of a program that declare nothing. */
export class Invokes {
  constructor(private readonly context: DeploymentContext) {}

  async exists(given: Decoded<typeof EXISTS.request>): Promise<Decoded<typeof EXISTS.response>> {
    const { host, stack, tree, providers, places } = this.context;
    const { type = "", id = "", inputs = {} } = given;
    const plugin = await pluginOf(host, providers.choose(type, tree.inherit({ ...given, custom: true })));
    if (id === "" || id === UNKNOWN || !plugin.isConfigured) return { isUnknown: true };
    const urn = formatUrn({ ...stack, parents: [], type, name: id });
    return { exists: (await plugin.get(urn, id, await withHashes(inputs, places))) !== undefined };
  }

  /** A plugin's objection is returned, since the program may want to catch it. Nothing means an unknown result. */
  async invoke(given: Decoded<typeof INVOKE_FUNCTION.request>): Promise<Bag | Objection | undefined> {
    const { host, tree, providers, transforms, places } = this.context;
    if (given.token === GET_RESOURCE) return this.describe(String(given.args?.urn));
    if (given.dependencies?.some((urn) => tree.isUnmade(urn))) return undefined;
    const request = await unlessFailed(host, transforms.applyToInvoke(given));
    const { token = "", args = {} } = request;
    if (token === READ_STACK_OUTPUTS) return stackReferenceProperties(this.context, args);
    if (packageOf(token) === BUILTIN_PLUGIN) refuseFeature(token, "the program");
    const plugin = await pluginOf(host, providers.choose(token, request));
    return plugin.invoke(token, await withHashes(args, places)).catch(onlyObjection);
  }

  /** Answers a reference to a resource. A default provider is one too, although no program declares it. */
  private describe(urn: string): Bag {
    const { tree, providers } = this.context;
    const settings = providers.settingsAt(urn);
    if (settings && !tree.find(urn)) return { urn, id: PROVIDER_ID, provider: "", state: settings };
    const { id = "", outputs, provider } = tree.get(urn);
    return { urn, id: id === UNKNOWN ? "" : id, provider: providers.referenceTo(provider), state: outputs };
  }
}

export async function stackReferenceProperties(context: DeploymentContext, { name = UNKNOWN }: Bag): Promise<Bag> {
  return hasUnknown(name) ? {} : context.readStack(String(reveal(name)));
}
